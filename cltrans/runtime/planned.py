"""A `pyopencl.Program` whose kernels launch plans."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import pyopencl as cl
from pyopencl import Kernel as PlainKernel
from pyopencl import Program as PlainProgram

from cltrans.plan.variants import LaunchPlan
from cltrans.runtime.driver_input import build_with_retries
from cltrans.runtime.kernel import Kernel
from cltrans.runtime.planner import Planner
from cltrans.runtime.scratch import Scratch

_OWN_INFO = ("kernel_names", "num_kernels")


class PlannedProgram(PlainProgram):
    """A program built from transformed text, which shows only the user's kernels.

    `_adopt` gives it the plans, after the build.
    """

    _plans: Mapping[str, LaunchPlan] = {}

    def build(self, options: Any = None, devices: Any = None, cache_dir: Any = None) -> Self:
        build_with_retries(partial(super().build, options, devices, cache_dir))
        return self

    def _adopt(self, plans: Mapping[str, LaunchPlan], scratch: Scratch | None = None) -> None:
        self._plans, self._scratch = plans, scratch or Scratch()
        self._planners: dict[str, Planner | None] = {}

    def _home_of(self, name: str) -> "PlannedProgram":
        """The program that holds a kernel's entries."""
        return self

    def _planner_of(self, name: str) -> Planner | None:
        if name not in self._plans:
            return None
        if name not in self._planners:
            plan = self._plans[name]
            last = plan.variants[-1]
            # The driver may have read an untouched kernel under macros that cltrans did not know.
            count = PlainKernel(self, last.entry).num_args - len(last.hidden)
            planner = Planner(plan, self._scratch) if count == len(plan.parameters) else None
            self._planners.setdefault(name, planner)
        return self._planners[name]

    def __getattr__(self, name: str) -> Kernel:
        if name.endswith("__") or name == "_source" or "_prg" not in vars(self):
            raise AttributeError(name)
        try:
            return Kernel(self, name)
        except cl.LogicError as error:
            raise AttributeError(f"the program has no attribute or kernel '{name}'") from error

    def all_kernels(self) -> list[cl.Kernel]:
        return [Kernel(self, name) for name in self._kernel_names()]

    def get_info(self, arg: Any) -> Any:
        names = {getattr(cl.program_info, name.upper()): name for name in _OWN_INFO}
        return getattr(self, names[arg]) if arg in names else super().get_info(arg)

    @property
    def kernel_names(self) -> str:  # type: ignore[override]
        return ";".join(self._kernel_names())

    @property
    def num_kernels(self) -> int:  # type: ignore[override]
        return len(self._kernel_names())

    def _kernel_names(self) -> list[str]:
        """The driver's list, with the user's name in the place of each new entry."""
        owners = {v.entry: plan.kernel for plan in self._plans.values() for v in plan.variants}
        listed = str(super().get_info(cl.program_info.KERNEL_NAMES)).split(";")
        return list(dict.fromkeys(owners.get(name, name) for name in listed if name))

"""A `pyopencl.Program` that transforms its source as it builds."""

import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

import pyopencl as cl

from cltrans.core.target import Target
from cltrans.errors import FallbackWarning, UsageError
from cltrans.frontend.options import Options
from cltrans.frontend.unit import Source, load
from cltrans.pipeline import Passes, Result, baseline_of, pipelines, transform, undone
from cltrans.runtime.devices import described
from cltrans.runtime.driver_input import driver_options, driver_text
from cltrans.runtime.kernel import Kernel, kernel_for
from cltrans.runtime.macros import with_driver_macros
from cltrans.runtime.planner import Planner
from cltrans.runtime.scratch import Scratch


class Program(cl.Program):
    """`program.name(...)` takes the original's arguments and grid, and launches the plan.

    `target` steers the passes' choices. The device's own limits and macros always hold.
    """

    def __init__(
        self, context: cl.Context, source: Source, passes: Passes = (), *, target: Any = None
    ) -> None:
        self._result: Result | None = None
        self._owner, self._passes, self._target = context, pipelines(passes), target
        self._original, self._file = source, load(source)
        self._scratch = Scratch()
        self._planners: dict[str, Planner] = {}
        super().__init__(context, driver_text(self._file.text))

    @property
    def result(self) -> Result:
        """What the passes made of the source."""
        if self._result is None:
            raise UsageError("the program has no result until it is built")
        return self._result

    def build(
        self,
        options: Options = None,
        devices: Sequence[cl.Device] | None = None,
        cache_dir: str | None = None,
    ) -> Self:
        self._planners = {}
        chosen = list(devices or self._owner.devices)
        given = described(self._target) if isinstance(self._target, cl.Device) else self._target
        limits = [described(device) for device in chosen]
        target = reduce(Target.limited_by, limits[::-1], Target.of(given or limits[0]))
        target = with_driver_macros(target, self._file, options, self._owner, chosen[0])
        result = transform(self._original, self._passes, options=options, target=target)
        try:
            self._build(result.source, options, devices, cache_dir)
        except cl.Error as error:
            rejection = error
        else:
            self._result = result
            return self
        plain = undone(result, "the driver rejected the transformed source")
        try:
            self._build(plain.source, options, devices, cache_dir)
        except cl.Error as error:
            if plain.source == self._file.text:
                error.add_note(f"The log's line numbers are those of {self._file.name}.")
            raise
        self._result = plain
        specs = {plan.baseline for plan in plain.plans.values() if plan.baseline}
        runs = " and ".join(sorted(specs)) or "the original"
        message = f"the driver rejected the transformed source, so {runs} runs:\n{rejection}"
        warnings.warn(message, FallbackWarning, stacklevel=2)
        return self

    def _build(
        self,
        text: str,
        options: Options,
        devices: Sequence[cl.Device] | None,
        cache_dir: str | None,
    ) -> None:
        super().__init__(self._owner, driver_text(text))
        with driver_options(self._file, options) as words:
            super().build(words, devices, cache_dir)

    def __getattr__(self, name: str) -> cl.Kernel:
        result: Result | None = self.__dict__.get("_result")
        if result and name in result.plans and result.plans[name].variants[0].stages:
            return planned_kernel(self, name)
        return super().__getattr__(name)

    def all_kernels(self) -> list[cl.Kernel]:
        """The user's kernels, without the entries that passes added."""
        plans = self.result.plans.values()
        added = {variant.entry for plan in plans for variant in plan.variants if variant.stages}
        kept = [kernel for kernel in super().all_kernels() if kernel.function_name not in added]
        return kept + [planned_kernel(self, plan.kernel) for plan in plans if plan.baseline]

    @property
    def kernel_names(self) -> str:  # type: ignore[override]
        return ";".join(kernel.function_name for kernel in self.all_kernels())

    @property
    def num_kernels(self) -> int:  # type: ignore[override]
        return len(self.all_kernels())


def planned_kernel(program: Program, name: str) -> Kernel:
    """Unlike `getattr`, this also finds a kernel called `source` or `build`."""
    planner = program._planners.setdefault(name, Planner(program.result.plans[name]))
    return kernel_for(program, planner, program._scratch)


def baseline_kernel(program: Program, name: str, options: Options) -> cl.Kernel:
    """What the kernel is compared with, from a program that holds as little new code as can be."""
    result = baseline_of(program.result)
    plain = cl.Program(program.context, driver_text(result.source))
    with driver_options(program._file, options) as words:
        plain.build(words)
    plan = result.plans[name]
    return kernel_for(plain, Planner(plan), Scratch()) if plan.baseline else cl.Kernel(plain, name)

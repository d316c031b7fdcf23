"""The base class of passes, and what a running pass is given."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import MISSING, dataclass, fields, replace
from functools import cached_property
from typing import ClassVar

from cltrans.analysis import Analyses
from cltrans.core.plan import LaunchPlan, Stage, Variant
from cltrans.core.remark import Remark
from cltrans.core.target import Target
from cltrans.errors import PassError, UsageError
from cltrans.frontend.output import Output
from cltrans.syntax.tree import Function, Module, Node


@dataclass(frozen=True)
class Transformation(ABC):
    """A pass: a frozen dataclass whose fields are its options, in Python and in spec strings."""

    name: ClassVar[str]

    @abstractmethod
    def apply(self, module: Module, context: "PassContext") -> Module:
        """The rewritten module, or `module` itself if there is nothing to do."""

    def __str__(self) -> str:
        """The spec string."""
        values = ((f, getattr(self, f.name)) for f in fields(self))
        given = [
            f"{f.name}={_spelled(v)}" for f, v in values if f.default is MISSING or v != f.default
        ]
        return self.name + (":" + ",".join(given) if given else "")


def names_option(option: str, value: object) -> tuple[str, ...]:
    """An option that takes one name or several."""
    names = tuple(value) if isinstance(value, list | tuple) else (value,) if value else ()
    if not all(isinstance(name, str) and name.isidentifier() for name in names):
        raise UsageError(f"{option} takes names, as in {option}=a+b, not {value!r}")
    return tuple(map(str, names))


def _spelled(value: object) -> str:
    return "+".join(map(str, value)) if isinstance(value, tuple) else str(value)


@dataclass
class PassContext:
    """One pass's view of the pipeline."""

    target: Target
    analyses: Analyses  # of the module that the pass was given
    _name: str
    _selected: Collection[str]  # the user's names of the kernels that the pass is meant for
    _plans: dict[str, LaunchPlan]
    _remarks: list[Remark]
    _output: Output

    def check(self, module: Module) -> None:
        """Raise a `SourceError` if the pipeline would reject `module`."""
        self._output.checked(module)

    @property
    def kernels(self) -> list[Function]:
        """What to work on: for each selected kernel, the entry that earlier passes left first."""
        functions = self.analyses.module.functions
        entries = (self._plans[name].variants[0].entry for name in self._selected)
        return [functions[entry] for entry in entries if entry in functions]

    def fallbacks(self, kernel: Function) -> list[Function]:
        """The entries behind one of `kernels`, which run where its requirements do not hold."""
        plan, at = self._place(kernel)
        return [self.analyses.module.functions[each.entry] for each in plan.variants[at + 1 :]]

    def is_original(self, kernel: Function) -> bool:
        return kernel.name in self._plans

    def remark(
        self,
        kernel: Function,
        message: str,
        *,
        applied: bool,
        at: Node | None = None,
        details: object = None,
    ) -> None:
        plan = self._plan(kernel)
        location = (at and at.location) or kernel.location
        name = plan.kernel if plan else kernel.name
        self._remarks.append(Remark(self._name, name, applied, location, message, details))

    def add_variant(self, kernel: Function, entry: str, stage: Stage, *more: Stage) -> None:
        """Have `entry` launched in place of `kernel` whenever the stages' requirements hold."""
        plan, at = self._place(kernel)
        new = Variant(entry, (*plan.variants[at].stages, stage, *more))
        variants = (*plan.variants[:at], new, *plan.variants[at:])
        self._plans[plan.kernel] = replace(plan, variants=variants)
        self._owners.setdefault(entry, plan.kernel)

    def retire(self, kernel: Function, baseline: str) -> None:
        """Take a kernel that no driver can build out of its plan. The pass removes it.

        `baseline` is the spec that gives its plainest buildable form.
        """
        plan, at = self._place(kernel)
        variants = (*plan.variants[:at], *plan.variants[at + 1 :])
        self._plans[plan.kernel] = LaunchPlan(plan.kernel, variants, baseline)

    def _place(self, kernel: Function) -> tuple[LaunchPlan, int]:
        plan = self._plan(kernel)
        if plan is None:
            raise PassError(f"the pass '{self._name}' added a variant to a function with no plan")
        return plan, [variant.entry for variant in plan.variants].index(kernel.name)

    def _plan(self, kernel: Function) -> LaunchPlan | None:
        plan = self._plans.get(self._owners.get(kernel.name, ""))
        return plan if plan and any(v.entry == kernel.name for v in plan.variants) else None

    @cached_property
    def _owners(self) -> dict[str, str]:
        """For each entry, the user's kernel whose plan has it."""
        plans = reversed(self._plans.values())
        return {variant.entry: plan.kernel for plan in plans for variant in plan.variants}

"""What a running pass is given."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from cltrans.analysis import Analyses
from cltrans.emit.output import Output
from cltrans.errors import PassError
from cltrans.passes.remark import Remark
from cltrans.plan.variants import LaunchPlan, Stage, Variant
from cltrans.syntax.names import Names
from cltrans.syntax.tree import Function, Module, Node
from cltrans.target.properties import Target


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
    _latest: dict[str, Function] = field(default_factory=dict)
    _edits: list[LaunchPlan] = field(default_factory=list)  # each plan as it was before a change

    def check(self, module: Module) -> None:
        """Raise a `SourceError` if the pipeline would reject `module`."""
        self._output.checked(module)

    @property
    def kernels(self) -> list[Function]:
        """What to work on: for each selected kernel, the entry that earlier passes left first."""
        functions = self.analyses.module.functions
        entries = (self._plans[name].variants[0].entry for name in self._selected)
        return [functions[entry] for entry in entries if entry in functions]

    @cached_property
    def names(self) -> Names:
        """`names.fresh("wanted")` collides with nothing in the source, nor with an earlier one."""
        return Names.of(self.analyses.module)

    def definition(self, name: str) -> Function | None:
        """A function as the hooks have left it so far. None for a built-in."""
        return self._latest.get(name) or self.analyses.module.functions.get(name)

    def fallbacks(self, kernel: Function) -> list[Function]:
        """The entries behind one of `kernels`, which run where its requirements do not hold."""
        plan, at = self._place(kernel)
        return [self.analyses.module.functions[each.entry] for each in plan.variants[at + 1 :]]

    def is_original(self, kernel: Function) -> bool:
        return kernel.name in self._plans

    def remark(
        self,
        function: Function,
        message: str,
        *,
        applied: bool,
        at: Node | None = None,
        details: object = None,
    ) -> None:
        """One about a helper goes to each of `kernels` that reaches it."""
        location = (at and at.location) or function.location
        for name in self._served_by(function) or [function.name]:
            self._remarks.append(Remark(self._name, name, applied, location, message, details))

    def add_variant(self, kernel: Function, entry: str, stage: Stage, *more: Stage) -> None:
        """Have `entry` launched in place of `kernel` whenever the stages' requirements hold."""
        plan, at = self._place(kernel)
        new = Variant(entry, (*plan.variants[at].stages, stage, *more))
        variants = (*plan.variants[:at], new, *plan.variants[at:])
        self._edits.append(plan)
        self._plans[plan.kernel] = replace(plan, variants=variants)
        self._owners.setdefault(entry, plan.kernel)

    def _retire(self, kernel: Function, baseline: str) -> None:
        """Take a kernel that no driver can build out of its plan. The pass removes it.

        `baseline` is the spec that gives its plainest buildable form.
        """
        plan, at = self._place(kernel)
        variants = (*plan.variants[:at], *plan.variants[at + 1 :])
        self._plans[plan.kernel] = LaunchPlan(plan.kernel, variants, baseline)

    @contextmanager
    def _undone_on_error(self) -> Iterator[None]:
        """A hook that declines leaves neither remarks nor variants."""
        remarks, edits = len(self._remarks), len(self._edits)
        try:
            yield
        except BaseException:
            self._plans |= {plan.kernel: plan for plan in reversed(self._edits[edits:])}
            del self._remarks[remarks:], self._edits[edits:]
            raise

    def _account_for(self, kernels: Iterable[Function], changed: Iterable[Function]) -> None:
        """A remark for each kernel whose fate the pass has not told."""
        affected = self.analyses.call_graph.callers_of(each.name for each in changed)
        told = {
            (each.kernel, applied) for each in self._remarks for applied in (False, each.applied)
        }
        for kernel in kernels:
            applied = kernel.name in affected
            if (self._owners[kernel.name], applied) not in told:
                self.remark(
                    kernel, "rewritten" if applied else "nothing to change", applied=applied
                )

    @cached_property
    def _spared(self) -> set[str]:
        """The functions that serve a kernel which the pass is not meant for."""
        selected = set(self._selected)
        others = (plan for name, plan in self._plans.items() if name not in selected)
        return self.analyses.call_graph.callees_of(v.entry for p in others for v in p.variants)

    def _served_by(self, function: Function) -> list[str]:
        graph = self.analyses.call_graph
        if (plan := self._plan(function)) and plan.kernel in self._selected:
            return [plan.kernel]
        callers = graph.callers_of([function.name]) if function.name in graph.graph else set()
        return [self._owners[kernel.name] for kernel in self.kernels if kernel.name in callers]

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

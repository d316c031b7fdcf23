"""What a running pass is given."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from cltrans.analysis import Analyses
from cltrans.emit.output import Output
from cltrans.errors import PassError
from cltrans.frontend.unit import Unit
from cltrans.passes.plan_editor import PlanEditor
from cltrans.passes.remark import Remark
from cltrans.passes.remark_log import LoggedRemark, merged
from cltrans.plan.variants import Stage, Variant
from cltrans.syntax.names import Names
from cltrans.syntax.tree import Function, Module, Node
from cltrans.target.properties import Target


@dataclass
class PassContext:
    """A pass's view of the pipeline: its kernels, the target, and where to report its work."""

    target: Target
    analyses: Analyses  # of the module that the pass was given
    plan_editor: PlanEditor
    _name: str
    _selected: Collection[str]  # the user's names of the kernels that the pass is meant for
    _output: Output
    _log: list[LoggedRemark] = field(default_factory=list)
    _latest: dict[str, Function] = field(default_factory=dict)

    def check(self, module: Module) -> None:
        """Raise a `SourceError` if the pipeline would reject `module`."""
        self._output.checked(module)

    @property
    def unit(self) -> Unit:
        """The source as it was read, before any pass."""
        return self._output.unit

    @property
    def kernels(self) -> list[Function]:
        """What to work on: each selected kernel, or the entries that earlier passes made of it."""
        functions = self.analyses.module.functions
        return [functions[entry] for entries in self._siblings.values() for entry in entries]

    @cached_property
    def names(self) -> Names:
        """`names.fresh("wanted")` collides with nothing in the source, nor with an earlier one."""
        return Names.of(self.analyses.module)

    def definition(self, name: str) -> Function | None:
        """A function as the hooks have left it so far. None for a built-in."""
        return self._latest.get(name) or self.analyses.module.functions.get(name)

    def fallbacks(self, kernel: Function) -> list[Function]:
        """The entries behind one of `kernels`, which run where its requirements do not hold."""
        functions = self.analyses.module.functions
        behind = self.plan_editor.entries_behind(self._entry_name(kernel))
        return [functions[entry] for entry in behind if entry in functions]

    def stages(self, kernel: Function) -> tuple[Stage, ...]:
        """What earlier passes do to the user's launch before it reaches this entry."""
        plan = self.plan_editor.plans[self.plan_editor.owners[self._entry_name(kernel)]]
        return next(each.stages for each in plan.variants if each.entry == kernel.name)

    def is_original(self, kernel: Function) -> bool:
        """Whether the user wrote this kernel, rather than an earlier pass."""
        return kernel.name in self.plan_editor.plans

    def remark(
        self,
        function: Function,
        message: str,
        *,
        applied: bool,
        at: Node | None = None,
        details: object = None,
        is_routine: bool = False,
    ) -> None:
        """Tell the user what was done, or why not. A helper's remark goes to its kernels."""
        location = (at and at.location) or function.location
        for name in self._served_by(function) or [function.name]:
            remark = Remark(self._name, name, applied, location, message, details, is_routine)
            self._log.append(LoggedRemark(remark, function.name))

    def add_variant(
        self,
        kernel: Function,
        entry: str,
        stage: Stage,
        *more: Stage,
        keep_general: bool | None = None,
    ) -> None:
        """Have `entry` launched in place of `kernel` whenever the stages' requirements hold.

        `keep_general` says whether later passes should still work on `kernel` as well. By default
        they do if a requirement reads an argument's value or asks for buffers apart.
        """
        self.plan_editor.add(self._entry_name(kernel), Variant(entry, (stage, *more)), keep_general)

    # The rest serves `Transformation` and the pipeline.

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        """Take back the remarks and variants of a block that raises."""
        remarks, edits = len(self._log), len(self.plan_editor.edits)
        try:
            yield
        except BaseException:
            self.plan_editor.undo_since(edits)
            del self._log[remarks:]
            raise

    def record_definitions(self, functions: Iterable[Function]) -> None:
        """Have `definition` give these from now on."""
        self._latest |= {each.name: each for each in functions if each.body}

    def add_default_remarks(self, changed: Iterable[Function]) -> None:
        """Give a remark to each kernel whose outcome the pass has not reported."""
        affected = self.analyses.call_graph.callers_of(each.name for each in changed)
        told = {(r.kernel, applied) for r, _ in self._log for applied in (False, r.applied)}
        for kernel in self.kernels:
            applied = kernel.name in affected
            if (self.plan_editor.owners[kernel.name], applied) not in told:
                message = "rewritten" if applied else "nothing to change"
                self.remark(kernel, message, applied=applied, is_routine=not applied)

    def finish(self) -> tuple[list[Remark], set[str]]:
        """The remarks for the user, and the entries that no launch can reach any more."""
        unused, in_vain = self.plan_editor.finish()
        return merged(self._log, self._siblings, in_vain), unused

    @cached_property
    def protected_functions(self) -> set[str]:
        """The functions that serve a kernel which the pass is not meant for. None may change."""
        others = (p for name, p in self.plan_editor.plans.items() if name not in self._siblings)
        return self.analyses.call_graph.callees_of(v.entry for p in others for v in p.variants)

    @cached_property
    def _siblings(self) -> dict[str, list[str]]:
        return {name: self.plan_editor.siblings(name) for name in self._selected}

    def _served_by(self, function: Function) -> list[str]:
        """The selected kernels that run a function, by the user's names."""
        if (owner := self.plan_editor.owners.get(function.name)) in self._siblings:
            return [owner]
        graph = self.analyses.call_graph
        callers = graph.callers_of([function.name]) if function.name in graph.graph else set()
        return [name for name, entries in self._siblings.items() if callers.intersection(entries)]

    def _entry_name(self, kernel: Function) -> str:
        if kernel.name not in self.plan_editor.owners:
            raise PassError(f"the pass '{self._name}' added a variant to a function with no plan")
        return kernel.name

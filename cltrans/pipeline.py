"""`transform()`: read the source, run the passes, check and print the result."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from cltrans.analysis import Analyses
from cltrans.analysis.call_graph import CallGraph
from cltrans.analysis.obstacle import Obstacle
from cltrans.emit import output
from cltrans.emit.diff import unified_diff
from cltrans.errors import PassError, SourceError
from cltrans.frontend.options import BuildOptions, Options
from cltrans.frontend.unit import Source, Unit, collector_paused, load, parse
from cltrans.location import SourceFile
from cltrans.passes.context import PassContext
from cltrans.passes.plan_editor import PlanEditor
from cltrans.passes.remark import BankPictures, HasBankPictures, Remark
from cltrans.passes.specs import as_transformation
from cltrans.passes.transformation import Transformation
from cltrans.plan.formula import Value
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan, Stage, Variant
from cltrans.rewrite.clone import copy_of
from cltrans.rewrite.hints import with_quiet_hints
from cltrans.rewrite.placement import placed
from cltrans.rewrite.tidy import tidied
from cltrans.suggest import unknown
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.names import Names
from cltrans.syntax.tree import Function, Module
from cltrans.target.faults import in_any_version
from cltrans.target.properties import Target
from cltrans.workarounds.step import Work, Workarounds

_EXPANDED = "; the whole file is printed expanded, since a macro would change the new code"

Pass = Transformation | str
Passes = Pass | Iterable[Pass] | Mapping[str, Pass | Iterable[Pass]]
Pipelines = dict[str, list[Transformation]]  # by kernel name pattern


class Alternative(NamedTuple):
    """Other passes for a kernel, for the launches that meet a condition."""

    condition: Value
    passes: list[Transformation]


class Trees(NamedTuple):
    """The syntax trees behind a `Result`."""

    unit: Unit  # the source as it was read
    module: Module  # what the passes made of it
    target: Target


@dataclass(frozen=True, eq=False)
class Result:
    """The transformed source, how to launch its kernels, and what each pass did.

    Users rely on `source`, `plans`, `remarks`, `expanded_source` and `diff`. The other fields
    serve the rest of cltrans, and may change between releases.
    """

    source: str = field(repr=False)  # builds with the options that the original does
    plans: Mapping[str, LaunchPlan] = field(repr=False)  # for every kernel, by the user's name
    remarks: list[Remark]
    original: SourceFile = field(repr=False)
    # Each path that an `#include` tried, with its text, or None where there was no file.
    headers: Mapping[Path, str | None] = field(repr=False)
    # A function, since a result from the cache must run the passes again to have trees.
    trees: Callable[[], Trees] = field(repr=False)
    tuning_warnings: tuple[str, ...] = field(default=(), repr=False)  # the tuning file is stale

    @cached_property
    def expanded_source(self) -> str:
        """Printed wholly from the tree, with macros and includes expanded. It builds alone."""
        module = self.trees().module
        with deep_recursion():
            return output.expanded(module)

    def diff(self) -> str:
        """A unified diff against the input."""
        file = self.original
        return unified_diff(file.text, self.source, file.name, f"{file.name} (transformed)")


def for_another_process(result: Result, with_pictures: bool = False) -> Result:
    """Without its trees, and the details of its remarks, which cannot be pickled."""

    def pictures(remark: Remark) -> BankPictures | None:
        if with_pictures and isinstance(details := remark.details, HasBankPictures):
            return BankPictures(tuple(details.bank_pictures()))
        return None

    remarks = [replace(each, details=pictures(each)) for each in result.remarks]
    return replace(result, remarks=remarks, trees=_no_trees)


def _no_trees() -> NoReturn:
    raise LookupError("the trees stayed in the process that made them")


def transform(
    source: Source, passes: Passes = (), *, options: Options = None, target: Any = "gpu"
) -> Result:
    """Rewrite OpenCL C. No driver is needed.

    `source` is text or a `Path`. `passes` are objects or spec strings, run in order; a mapping
    gives each kernel the list of the first name pattern that it matches. `options` are the build
    options, as pyopencl takes them. `target` is a name, a `Target` or a `pyopencl.Device`.
    """
    by_pattern, target = pipelines(passes), Target.of(target)
    return run(read(load(source), options, target), by_pattern, target)


def read(file: SourceFile, options: Options, target: Target) -> Unit:
    return parse(file, BuildOptions.read(options), dict(target.macros))


def run(
    unit: Unit,
    by_pattern: Pipelines,
    target: Target,
    alternatives: Mapping[str, list[Alternative]] | None = None,
) -> Result:
    with collector_paused():
        state = _State(unit, target)
    with deep_recursion():
        waiting = list(state.plans)
        others = {k: [state.variants(k, x) for x in own] for k, own in (alternatives or {}).items()}
        for pattern, pipeline in by_pattern.items():
            selected = [name for name in waiting if fnmatchcase(name, pattern)]
            waiting = [name for name in waiting if not fnmatchcase(name, pattern)]
            is_stray = pattern != "*" and not any(fnmatchcase(n, pattern) for n in state.plans)
            for each in steps_of(pipeline, target):
                if is_stray:
                    message = "no kernel has such a name"
                    state.remarks.append(Remark(each.name, pattern, False, None, message))
                elif selected or pattern == "*":
                    state.run(each, selected)
        for kernel, found in others.items():
            state.prefer(kernel, [variant for each in found for variant in each])
    return state.result()


def plan_of(result: Result, kernel: str) -> LaunchPlan:
    if kernel not in result.plans:
        raise unknown("kernel", kernel, result.plans)
    return result.plans[kernel]


def baseline_of(result: Result) -> Result:
    """The source as it was, but for the kernels that no driver could build that way."""
    unit, _, target = result.trees()
    state = _State(unit, target)
    with deep_recursion():
        for spec in dict.fromkeys(plan.baseline for plan in result.plans.values() if plan.baseline):
            selected = [name for name, plan in result.plans.items() if plan.baseline == spec]
            state.run(as_transformation(spec), selected)
    return state.result()


def undone(result: Result, reason: str) -> Result:
    """The baseline, with the remarks of what it replaces."""
    plain = baseline_of(result)
    remarks = [
        replace(r, applied=False, message=reason) if r.applied else r for r in result.remarks
    ]
    return replace(plain, remarks=remarks + plain.remarks)


def for_any_driver(result: Result) -> tuple[str, Work]:
    """The source and the plans for a host that meets its device only at run time.

    An entry that another driver than the target's may get wrong is marked, and has a safe fallback.
    """
    unit, module, target = result.trees()
    printer, work = output.Output(unit, tidied), Work(module, dict(result.plans), result.remarks)
    # A mark names a platform, so it cannot tell the versions of the target's own driver apart.
    workarounds, own = Workarounds(unit.module, printer), in_any_version(target.faults)
    with deep_recursion():
        work = workarounds.marked(~own, workarounds.clear_of(own & ~target.faults, work))
        return result.source if work.module is module else printer.checked(work.module)[1], work


def _unchanged(module: Module) -> dict[str, LaunchPlan]:
    """Plans that launch each kernel as it is."""
    return {
        kernel.name: LaunchPlan(
            kernel.name,
            (Variant(kernel.name),),
            parameters=tuple(Parameter.of(each.symbol) for each in kernel.parameters),
        )
        for kernel in module.kernels
    }


def pipelines(passes: Passes) -> Pipelines:
    """The passes as objects, by kernel name pattern."""
    by_pattern = passes if isinstance(passes, Mapping) else {"*": passes or ()}
    return {
        pattern: [
            as_transformation(spec)
            for spec in (
                [specs] if isinstance(specs, str) or not isinstance(specs, Iterable) else specs
            )
        ]
        for pattern, specs in by_pattern.items()
    }


def steps_of(pipeline: Iterable[Transformation], target: Target) -> list[Transformation]:
    """With the passes that `standard` and its like stand for."""
    found = []
    for each in pipeline:
        for step in map(as_transformation, each.stands_for(target)):
            found += [step] if step is each else steps_of([step], target)
    return found


class _State:
    """What the passes so far have made of a unit."""

    def __init__(self, unit: Unit, target: Target) -> None:
        self.text, self.plans = unit.file.text, _unchanged(unit.module)
        self.remarks: list[Remark] = []
        self.analyses = Analyses(unit.module)
        self._unit, self._target, self._output = unit, target, output.Output(unit, tidied)
        _ = self.analyses.call_graph  # reports recursion

    def result(self) -> Result:
        with deep_recursion():
            self._keep_clear_of_faults()
        unit, plans = self._unit, dict(self.plans)
        trees, headers = Trees(unit, self.analyses.module, self._target), unit.files[1]
        return Result(self.text, plans, self.remarks, unit.file, headers, lambda: trees)

    def variants(self, kernel: str, alternative: Alternative) -> list[Variant]:
        """The passes work on a copy of the kernel, which has a plan of its own until `prefer`."""
        module, stage = self.analyses.module, Stage((alternative.condition,))
        if not alternative.passes:
            return [Variant(kernel, (stage,))]
        original, name = module.functions[kernel], Names.of(module).fresh(f"{kernel}_other")
        try:
            module = placed(module, [original], [copy_of(original, name)])
        except Obstacle:
            return []
        module, self.text = self._output.checked(module)
        self.analyses, known = Analyses(module), len(self.remarks)
        self.plans[name] = replace(self.plans[kernel], kernel=name, variants=(Variant(name),))
        for each in steps_of(alternative.passes, self._target):
            self.run(each, [name])
        self.remarks[known:] = [replace(each, kernel=kernel) for each in self.remarks[known:]]
        return [Variant(each.entry, (stage, *each.stages)) for each in self.plans[name].variants]

    def prefer(self, kernel: str, variants: list[Variant]) -> None:
        for each in variants:
            if each.entry != kernel:
                self.plans.pop(each.entry, None)
        plan = self.plans[kernel]
        self.plans[kernel] = replace(plan, variants=(*variants, *plan.variants))

    def _keep_clear_of_faults(self) -> None:
        work = Work(self.analyses.module, self.plans, self.remarks)
        safe = Workarounds(self._unit.module, self._output).clear_of(self._target.faults, work)
        if safe is not work:
            module, self.text = self._output.checked(safe.module)
            self.analyses, self.plans, self.remarks = Analyses(module), safe.plans, safe.remarks

    def run(self, each: Transformation, selected: list[str]) -> None:
        """Run a pass, and check its module."""
        editor = PlanEditor(self.plans)
        context = PassContext(
            self._target, self.analyses, editor, each.name, selected, self._output
        )
        try:
            module = each.apply(self.analyses.module, context)
            if not isinstance(module, Module):
                raise PassError(f"the pass '{each.name}' returned {module!r} instead of a Module")
            remarks, unused = context.finish()
            module = self._without(unused, _sparing_others(module, context))
            if module.items != self.analyses.module.items:
                module = with_quiet_hints(module, self.analyses.module)
                module, self.text = self._output.checked(module)
                self.analyses = Analyses(module)
                _ = self.analyses.call_graph
        except Obstacle as obstacle:
            message = str(obstacle)
            raise (obstacle.at.error(message) if obstacle.at else SourceError(message)) from None
        except SourceError as error:
            raise PassError(f"the pass '{each.name}' produced invalid code:\n{error}") from error
        entries = {variant.entry for plan in self.plans.values() for variant in plan.variants}
        if lost := entries - {kernel.name for kernel in module.kernels}:
            raise PassError(f"the pass '{each.name}' left no kernel called '{min(lost)}'")
        note = _EXPANDED * self._output.is_expanded
        self.remarks += [replace(r, message=r.message + note * r.applied) for r in remarks]

    def _without(self, entries: set[str], module: Module) -> Module:
        """Remove unused entries, and the helpers that passes made for them alone."""
        entries = entries & module.functions.keys()
        if not entries:
            return module
        graph, functions = CallGraph(module), module.functions
        gone = graph.callees_of(entries) - self._unit.module.functions.keys()
        gone -= {variant.entry for plan in self.plans.values() for variant in plan.variants}
        gone -= graph.callees_of(functions.keys() - gone)
        items = (i for i in module.items if not (isinstance(i, Function) and i.name in gone))
        return replace(module, items=tuple(items))


def _sparing_others(module: Module, context: PassContext) -> Module:
    """Undo what a pass did to kernels that it was not selected for, and to their helpers."""
    before = context.analyses.module.functions
    spared = {name: before[name] for name in context.protected_functions}
    items = (
        spared.get(item.name, item) if isinstance(item, Function) and item.body else item
        for item in module.items
    )
    return replace(module, items=tuple(items))

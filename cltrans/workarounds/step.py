"""Applying the workarounds to each entry that needs them."""

from dataclasses import dataclass, field, replace

from cltrans.analysis import Analyses
from cltrans.analysis.obstacle import Obstacle
from cltrans.emit.output import Output
from cltrans.errors import SourceError
from cltrans.passes.remark import Remark
from cltrans.plan.variants import LaunchPlan, Stage, Variant
from cltrans.rewrite.placement import placed
from cltrans.syntax import tree
from cltrans.syntax.names import Names
from cltrans.target.faults import Fault, platforms_with
from cltrans.workarounds.originals import is_changed, with_originals, without_unused
from cltrans.workarounds.table import WORKAROUNDS
from cltrans.workarounds.workaround import Cured, Setting, Workaround

_Entries = dict[str, list[str]]  # by the user's kernel


@dataclass(frozen=True)
class Work:
    """What the passes have made."""

    module: tree.Module
    plans: dict[str, LaunchPlan]
    remarks: list[Remark]
    # For each entry that some drivers must not run, words from the names of their platforms.
    unfit_for: dict[str, set[str]] = field(default_factory=dict)


class Workarounds:
    """For the output of one source. A kernel that no pass changed is never touched."""

    def __init__(self, original: tree.Module, output: Output) -> None:
        self._original, self._output = Analyses(original), output

    def clear_of(self, faults: Fault, work: Work) -> Work:
        """No entry has the shape of one of these faults. An error if a kernel has no safe form."""
        for each in WORKAROUNDS:
            is_due = each.fault in faults and not each.is_up_to_passes
            if is_due and (risky := self._risky(each, work)):
                work = self._cured(each, *self._beside_originals(work, risky), keeps_risky=False)
        return work

    def marked(self, faults: Fault, work: Work) -> Work:
        """The entries with these shapes stay, marked as unfit, and safe variants follow them."""
        for each in (each for each in WORKAROUNDS if each.fault in faults):
            if risky := self._risky(each, work):
                work, risky = self._beside_originals(work, risky)
                stranded = {
                    name: found for name, found in risky.items() if work.plans[name].baseline
                }
                if stranded:
                    work = self._cured(each, work, stranded, keeps_risky=True)
        unfit: dict[str, set[str]] = {}
        for each in (each for each in WORKAROUNDS if each.fault in faults):
            for name, entries in self._risky(each, work).items():
                if not (each.is_up_to_passes and work.plans[name].variants[-1].entry in entries):
                    for entry in entries:
                        unfit.setdefault(entry, set()).update(platforms_with(each.fault))
        return replace(work, unfit_for=unfit)

    def _risky(self, workaround: Workaround, work: Work) -> _Entries:
        if work.module.items == self._original.module.items:
            return {}
        now = Analyses(work.module)

        def is_risky(entry: str) -> bool:
            functions = now.call_graph.reachable(now.module.functions[entry])
            return is_changed(entry, now, self._original) and workaround.has_shape(functions, now)

        return {
            name: found
            for name, plan in work.plans.items()
            if (found := [*filter(is_risky, dict.fromkeys(each.entry for each in plan.variants))])
        }

    def _beside_originals(self, work: Work, risky: _Entries) -> tuple[Work, _Entries]:
        """A kernel that was changed in place gets another name, and its original comes back."""
        if not (in_place := [name for name, entries in risky.items() if name in entries]):
            return work, risky
        now, names = Analyses(work.module), Names.of(work.module)
        module, renamed = with_originals(in_place, now, self._original, names, "changed")
        plans = work.plans | {name: _led_to(work.plans[name], renamed[name]) for name in in_place}
        risky = {name: [renamed.get(e, e) for e in found] for name, found in risky.items()}
        return Work(self._output.checked(module)[0], plans, work.remarks), risky

    def _cured(
        self, workaround: Workaround, work: Work, risky: _Entries, keeps_risky: bool
    ) -> Work:
        analyses = Analyses(work.module)
        needed = work.module.functions.keys() - analyses.call_graph.callees_of(_entries(work))
        needed |= self._original.module.functions.keys()

        def attempt(output: Output | None) -> Work:
            new, cure = work, _Cure(workaround, analyses, keeps_risky, output)
            for name, entries in risky.items():
                new = cure.kernel(new, name, entries)
            module = without_unused(new.module, needed | _entries(new), self._original.module)
            return replace(new, module=self._output.checked(module)[0])

        try:
            return attempt(None)
        except SourceError:  # checking each kernel is slow, so it comes second
            return attempt(self._output)


class _Cure:
    """Cures one kernel after another. With an `output`, each one's new code is checked at once."""

    def __init__(
        self, workaround: Workaround, analyses: Analyses, keeps_risky: bool, output: Output | None
    ) -> None:
        self._workaround, self._analyses, self._output = workaround, analyses, output
        self._keeps_risky, self._names = keeps_risky, Names.of(analyses.module)

    def kernel(self, work: Work, name: str, entries: list[str]) -> Work:
        plan, module = work.plans[name], work.module
        try:
            cured = {entry: self._entry(entry, plan) for entry in entries}
            for entry, new in cured.items():
                module = self._with(module, entry, new)
            if self._output:
                self._output.checked(module)
        except Obstacle as obstacle:
            return self._declined(work, name, entries, obstacle)
        except SourceError as error:
            obstacle_ = Obstacle(f"its new code would not be valid: {error.message}")
            return self._declined(work, name, entries, obstacle_)
        except RecursionError:
            return self._declined(work, name, entries, Obstacle("its code nests too deeply"))
        variants = [_following(each, cured.get(each.entry)) for each in plan.variants]
        variants = [*plan.variants, *variants] if self._keeps_risky else variants
        plan = replace(plan, variants=tuple(dict.fromkeys(variants)))
        remarks = _with_note(work.remarks, name, cured[entries[0]].note)
        return Work(module, work.plans | {name: plan}, remarks)

    def _entry(self, entry: str, plan: LaunchPlan) -> Cured:
        if not self._workaround.cure:
            raise Obstacle("")
        function = self._analyses.module.functions[entry]
        setting = Setting(self._analyses, self._names, not plan.baseline, self._keeps_risky)
        return self._workaround.cure(function, setting)

    def _with(self, module: tree.Module, entry: str, cured: Cured) -> tree.Module:
        old, now = self._analyses.module.functions[entry], module.functions
        # A kernel that this one calls may have been replaced by its own cure.
        involved = [now[each.name] for each in self._analyses.call_graph.reachable(old)]
        module = placed(module, involved, cured.functions)
        if cured.functions[-1].name != entry:
            return module
        return replace(module, items=tuple(each for each in module.items if each is not old))

    def _declined(self, work: Work, name: str, entries: list[str], obstacle: Obstacle) -> Work:
        plan, reason = work.plans[name], f"the driver may {self._workaround.risk}"
        reason += f", and {obstacle}" if str(obstacle) else ""
        if plan.baseline and self._keeps_risky:  # the entries will be marked as unfit
            return work
        if plan.baseline and plan.variants[-1].entry in entries:
            message = f"'{name}' has no safe form: {reason}; give its arrays a fixed size"
            raise obstacle.at.error(message) if obstacle.at else SourceError(message)
        plan = replace(plan, variants=tuple(v for v in plan.variants if v.entry not in entries))
        if len(plan.variants) > 1 or plan.baseline:
            remarks = _with_note(work.remarks, name, f"not in {', '.join(entries)}, as {reason}")
        else:
            place = obstacle.at.location if obstacle.at else None
            remarks = [
                replace(each, applied=False, message=reason, location=place or each.location)
                if each.kernel == name and each.applied
                else each
                for each in work.remarks
            ]
        return Work(work.module, work.plans | {name: plan}, remarks)


def _entries(work: Work) -> set[str]:
    return {variant.entry for plan in work.plans.values() for variant in plan.variants}


def _led_to(plan: LaunchPlan, changed: str) -> LaunchPlan:
    """The kernel's changed version takes its place, and the original comes last."""
    # Hosts take a variant with no stage for the original.
    variants = [
        Variant(changed, v.stages or (Stage(),)) if v.entry == plan.kernel else v
        for v in plan.variants
    ]
    return replace(plan, variants=(*variants, Variant(plan.kernel)))


def _following(variant: Variant, cured: Cured | None) -> Variant:
    if cured and cured.stage:
        return Variant(cured.functions[-1].name, (*variant.stages, cured.stage))
    return variant


def _with_note(remarks: list[Remark], kernel: str, note: str) -> list[Remark]:
    """On the last remark about a change to the kernel."""
    last = [each for each in remarks if each.kernel == kernel and each.applied and note][-1:]
    return [replace(r, message=f"{r.message}; {note}") if r in last else r for r in remarks]

"""One pass's changes to the launch plans."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cltrans.plan.formula import parts
from cltrans.plan.reachability import reachable
from cltrans.plan.variants import LaunchPlan, Stage, Variant

_MOST_SIBLINGS = 8  # each pass may double their number


class _Edit(NamedTuple):
    plan: LaunchPlan  # as it was before
    base: Variant
    added: Variant
    keeps_base: bool


class PlanEditor:
    """It changes `plans` in place. Entries are named by their function's name."""

    def __init__(self, plans: dict[str, LaunchPlan]) -> None:
        self.plans, self._before = plans, dict(plans)
        self.edits: list[_Edit] = []
        # For each entry, the user's kernel whose plan has it.
        self.owners = {v.entry: p.kernel for p in reversed(plans.values()) for v in p.variants}

    def siblings(self, kernel: str) -> list[str]:
        """The entries of a user's kernel that were worth a pass when this one began."""
        first, *rest = (each for each in self._before[kernel].variants if not each.is_final)
        worthwhile = [first, *(each for each in rest if not each.is_backstop)]
        *special, general = dict.fromkeys(each.entry for each in worthwhile)
        return [*special[: _MOST_SIBLINGS - 1], general]

    def entries_behind(self, entry: str) -> list[str]:
        entries = list(dict.fromkeys(v.entry for v in self.plans[self.owners[entry]].variants))
        return entries[entries.index(entry) + 1 :]

    def add(self, entry: str, new: Variant, keep_general: bool | None) -> None:
        """Put a variant before each one of `entry`. `new` has only this pass's stages."""
        kernel = self.owners[entry]
        keeps = _leaves_common_launches(new.stages) if keep_general is None else keep_general
        bases = [each for each in self._before[kernel].variants if each.entry == entry]
        for base in bases or [each for each in self.plans[kernel].variants if each.entry == entry]:
            plan = self.plans[kernel]
            at = plan.variants.index(base)
            is_backstop = base.is_backstop or new.is_backstop
            added = Variant(new.entry, (*base.stages, *new.stages), is_backstop, new.is_final)
            self.edits.append(_Edit(plan, base, added, keeps))
            variants = (*plan.variants[:at], added, *plan.variants[at:])
            self.plans[kernel] = replace(plan, variants=variants)
        self.owners.setdefault(new.entry, kernel)

    def remove_unbuildable(self, entry: str, baseline: str) -> None:
        """Take out an entry that no driver can build. See `LaunchPlan` for `baseline`."""
        plan = self.plans[self.owners[entry]]
        variants = tuple(each for each in plan.variants if each.entry != entry)
        self.plans[plan.kernel] = replace(plan, variants=variants, baseline=baseline)

    def undo_since(self, edit_count: int) -> None:
        self.plans |= {each.plan.kernel: each.plan for each in reversed(self.edits[edit_count:])}
        del self.edits[edit_count:]

    def finish(self) -> tuple[set[str], set[str]]:
        """Drop the variants that no launch can reach, and mark the backstops.

        Gives the entries that this left unused, and those that were rewritten in vain.
        """
        listed, kept = set[Variant](), set[Variant]()
        edited = dict.fromkeys(each.plan.kernel for each in self.edits)
        for kernel in edited:
            plan = self.plans[kernel]
            listed.update(plan.variants)
            kept.update(variants := reachable(plan.variants, len(plan.parameters)))
            self.plans[kernel] = replace(plan, variants=variants)
        useful = [each for each in self.edits if each.added in kept]
        backstops = {each.base for each in useful if not each.keeps_base}
        for kernel in edited:
            marked = (
                replace(each, is_backstop=True) if each in backstops else each
                for each in self.plans[kernel].variants
            )
            self.plans[kernel] = replace(self.plans[kernel], variants=tuple(marked))
        return (
            {each.entry for each in listed} - {each.entry for each in kept} - self.plans.keys(),
            {each.base.entry for each in self.edits} - {each.base.entry for each in useful},
        )


def _leaves_common_launches(stages: Sequence[Stage]) -> bool:
    """Other argument values and shared buffers are common. Other misses are rare or small."""
    requirements = (each for stage in stages for each in stage.requires)
    return any(each.op in ("argument", "apart") for each in parts(*requirements))

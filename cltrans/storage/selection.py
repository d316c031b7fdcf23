"""Which passes each kernel gets: a tuned winner, what was asked for, or the standard ones."""

from dataclasses import dataclass, replace

from cltrans.frontend.unit import Unit
from cltrans.pipeline import Pipelines, Result, pipelines, run
from cltrans.presets import ONLY_WHAT_IS_NEEDED, standard_passes
from cltrans.storage.tuning_file import Key, Tuning
from cltrans.target.properties import Target


@dataclass(frozen=True)
class Selection:
    """The passes by kernel pattern, and a tuning file whose winners take precedence."""

    passes: Pipelines
    tuning: Tuning | None = None
    device: str = ""  # the one whose tuning results apply

    def apply(self, unit: Unit, target: Target) -> Result:
        if self.tuning is None:
            return run(unit, self.passes, target)
        key = Key.of(unit, self.device)
        winners = pipelines(self.tuning.winners(key))
        others = {pattern: each for pattern, each in self.passes.items() if pattern not in winners}
        result = run(unit, winners | others, target)
        stale = self.tuning.staleness(key, result.plans)
        message = f"the tuning file is stale, so tune again: {'; '.join(stale)}"
        return replace(result, tuning_warnings=(message,) if stale else ())


def select(
    asked: Pipelines | None, tuning: Tuning | None, device: str, target: Target | None
) -> Selection:
    """Choose between the passes that were `asked` for, a tuning file and the standard passes.

    The standard passes need a `target`, and apply only without the other two. A kernel that a
    tuning file leaves out stays as it is, since only what was measured is sure not to be slower.
    """
    if asked is not None:
        return Selection(asked, tuning, device)
    if tuning:
        return Selection(pipelines(ONLY_WHAT_IS_NEEDED), tuning, device)
    return Selection(standard_passes(target) if target else {})

"""Which passes each kernel gets: a tuned winner, what was asked for, or the standard ones."""

from dataclasses import dataclass, replace

from cltrans.frontend.unit import Unit
from cltrans.pipeline import Pipelines, Result, pipelines, run
from cltrans.presets import ONLY_WHAT_IS_NEEDED, standard_passes
from cltrans.storage.tuning_file import Key, Tuning
from cltrans.target.properties import Target


@dataclass(frozen=True)
class Selection:
    passes: Pipelines
    tuning: Tuning | None = None
    device: str = ""  # whose results count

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
    """With a `target`, kernels that nothing speaks of get its standard passes.

    Beside a tuning file they stay as they are, since only what was measured is sure not to lose.
    """
    if asked is not None:
        return Selection(asked, tuning, device)
    if tuning:
        return Selection(pipelines(ONLY_WHAT_IS_NEEDED), tuning, device)
    return Selection(standard_passes(target) if target else {})

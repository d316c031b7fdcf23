"""Verifying contenders, and timing them in turns with their baseline."""

from collections.abc import Sequence
from functools import partial

from cltrans.reports.comparison import Report
from cltrans.reports.progress import Progress
from cltrans.reports.timing import Timing
from cltrans.tuning.bench.bench import Outcome
from cltrans.tuning.bench.process import WorkerLostError
from cltrans.tuning.contender import Contender
from cltrans.tuning.session import Session
from cltrans.tuning.timing import time_in_turns


def verify_and_time(
    session: Session, contenders: Sequence[Contender], budget: float, progress: Progress
) -> list[Report]:
    """A report for each contender. `budget` is the seconds of timing for each."""
    outcomes: dict[Contender, Outcome | str] = {}
    for each in contenders:
        progress(0, f"verifying {each.label}")
        outcomes[each] = session.verify(each)
    wrong = [c for c, found in outcomes.items() if not isinstance(found, str) and found.mismatches]
    timings = _timed(session, [c for c in contenders if c not in wrong], outcomes, budget, progress)
    for each in wrong:  # alone, since it may spoil the inputs of the others
        timings |= _timed(session, [each], outcomes, budget, progress)
        session.worker.stop()
    return [session.report(each, outcomes[each], timings.get(each)) for each in contenders]


def _timed(
    session: Session,
    contenders: Sequence[Contender],
    outcomes: dict[Contender, Outcome | str],
    budget: float,
    progress: Progress,
) -> dict[Contender, Timing]:
    """Time those that run. If one crashes, record that in `outcomes` and start again without it."""
    running: list[Contender] = []  # the one whose launch is under way

    def seconds(each: Contender) -> float:
        running[:] = [each]
        return session.worker.seconds(each.version)

    while sound := [each for each in contenders if not isinstance(outcomes[each], str)]:
        first, *timers = (partial(seconds, each) for each in (session.baseline, *sound))
        try:
            found = time_in_turns(first, timers, budget * len(sound), progress)
        except WorkerLostError as error:
            if running[0] is session.baseline:
                raise WorkerLostError(f"while it was timed, the original {error}") from None
            outcomes[running[0]] = f"while it was timed, it {error}"
        else:
            return dict(zip(sound, found, strict=True))
    return {}

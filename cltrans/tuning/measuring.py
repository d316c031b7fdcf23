"""Verifying contenders, and timing them in turns with their baseline."""

from collections.abc import Sequence
from functools import partial

from cltrans.reports.comparison import Report
from cltrans.reports.progress import Progress
from cltrans.reports.timing import Timing
from cltrans.tuning.bench.bench import Outcome
from cltrans.tuning.bench.process import WorkerLostError
from cltrans.tuning.session import Contender, Session
from cltrans.tuning.timing import time_in_turns


def measured(
    session: Session, contenders: Sequence[Contender], budget: float, progress: Progress
) -> list[Report]:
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
    """One that crashes meanwhile gets that as its outcome, and the rest start again."""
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

"""`compare()`: verify transformed kernels against their original, then time them all."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pyopencl as cl

from cltrans.errors import UsageError
from cltrans.frontend.options import Options, option_words
from cltrans.frontend.unit import Source, load
from cltrans.pipeline import ONLY_WHAT_IS_NEEDED, Passes, pipelines
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.selection import Selection
from cltrans.tuning.bench.bench import Outcome
from cltrans.tuning.bench.process import Worker, WorkerLostError
from cltrans.tuning.reports.comparison import Comparison, Report
from cltrans.tuning.reports.progress import Progress, progress_bar
from cltrans.tuning.session import (
    FAST_MATH,
    Contender,
    Session,
    check_amounts,
    host_launch,
    queue_or_default,
)
from cltrans.tuning.timing import Timing, time_in_turns


def compare(
    source: Source,
    kernel: str,
    passes: Passes | Sequence[Passes] = (),
    *,
    global_size: Sequence[int],
    local_size: Sequence[int] | None = None,
    args: Sequence[Any],
    global_offset: Sequence[int] | None = None,
    queue: cl.CommandQueue | None = None,
    options: Options = None,
    target: Any = None,
    tolerance: float | None = None,
    other: Source | None = None,
    fast_math: bool = False,
    budget: float = 3.0,
    timeout: float = 120.0,
    progress: bool | None = None,
) -> Any:
    """Run each version on the same inputs, compare every buffer and image, and time them.

    Gives a `Report`, or a `Comparison` of several where `passes` is a list of lists. With `other`,
    the passes run on that source instead, and `source` is its original. `args` are not changed.
    Integers must be equal. A float may be off by `tolerance` times the sum of its own and its
    array's typical magnitude. `budget` is the seconds of timing for each version, and `timeout`
    those that one build or launch may take.
    """
    check_amounts(tolerance=tolerance, budget=budget, timeout=timeout)
    queue, several = queue_or_default(queue), _as_several(passes)
    on_device = partial(
        SourceOnDevices, context=queue.context, devices=[queue.device], target=target
    )
    original = on_device(load(source), options)
    new_options = [*option_words(options), *FAST_MATH * fast_math]
    new = on_device(load(other or source), new_options) if other or fast_math else original
    contenders = []
    for each in several or [passes]:
        given: Any = each
        chosen = pipelines(given)
        specs = " ".join(str(p) for pipeline in chosen.values() for p in pipeline)
        label = " ".join(filter(None, [new.file.name if other else "", specs])) or "no pass"
        result = new.transformed(Selection(chosen))
        contenders.append(Contender.of(label, result, kernel, new_options))
    baseline = baseline_for(original, contenders, kernel)
    for contender in contenders:
        _require_same_parameters(baseline, contender)
    launch = host_launch(queue, baseline.version, (global_size, local_size, global_offset), args)
    with (
        Worker(queue.device, launch, tolerance, timeout) as worker,
        progress_bar(kernel, progress) as show,
    ):
        reports = measured(Session(worker, queue.device, baseline), contenders, budget, show)
    return Comparison(tuple(reports)) if several else reports[0]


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


def _as_several(passes: object) -> list[Any]:
    """Empty for a single pipeline."""
    if isinstance(passes, list | tuple) and any(
        isinstance(p, list | tuple | Mapping) for p in passes
    ):
        return list(passes)
    return []


def baseline_for(original: SourceOnDevices, contenders: list[Contender], kernel: str) -> Contender:
    """With as little new code as can be. The contenders show which kernels need some."""
    plans = (plan for each in contenders for plan in each.result.plans.values())
    needed = {plan.kernel: plan.baseline for plan in plans if plan.baseline}
    if any(each.result._file.text != original.file.text for each in contenders):
        first = original.transformed(Selection(pipelines(ONLY_WHAT_IS_NEEDED)))
        needed = {plan.kernel: plan.baseline for plan in first.plans.values() if plan.baseline}
    result = original.transformed(Selection(pipelines(needed)))
    return Contender.of(needed.get(kernel, "original"), result, kernel, original.options)


def _require_same_parameters(baseline: Contender, contender: Contender) -> None:
    old, new = (each.version.plan.parameters for each in (baseline, contender))
    if [(p.kind, p.kind == "value" and p.size) for p in old] != [
        (p.kind, p.kind == "value" and p.size) for p in new
    ]:
        listed = " and ".join(f"({', '.join(map(str, each))})" for each in (old, new))
        raise UsageError(f"the two kernels take different arguments: {listed}")

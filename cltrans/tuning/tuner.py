"""`tune()`: search for the fastest pipeline, and keep it only if it wins a fresh comparison."""

import os
import time
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pyopencl as cl

from cltrans.errors import UsageError
from cltrans.frontend.options import Options
from cltrans.frontend.unit import Source, load
from cltrans.passes.registry import is_installed
from cltrans.pipeline import Passes, pipelines
from cltrans.presets import made_exact
from cltrans.reports.progress import progress_bar
from cltrans.reports.tuned import Tuned
from cltrans.runtime.devices import device_name
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.tuning_file import Key, Tuning, existing_tuning
from cltrans.tuning.bench.process import Worker
from cltrans.tuning.inputs import check_amounts, host_launch, queue_or_default
from cltrans.tuning.problem import TuningProblem
from cltrans.tuning.races import Pipeline, Races
from cltrans.tuning.search import search

_SEARCH_SHARE, _FINAL_SECONDS = 0.85, 1.5


class NotSavedError(UsageError):
    """The search is over, but the tuning file could not be written. `tuned` is its result."""

    def __init__(self, cause: UsageError, tuned: Tuned) -> None:
        super().__init__(f"{cause}; the winner for '{tuned.kernel}' is: {tuned.report.label}")
        self.tuned = tuned


def tune(
    source: Source,
    kernel: str,
    *,
    global_size: Sequence[int],
    local_size: Sequence[int] | None = None,
    args: Sequence[Any],
    global_offset: Sequence[int] | None = None,
    queue: cl.CommandQueue | None = None,
    options: Options = None,
    tolerance: float | None = None,
    candidates: Sequence[Passes] | None = None,
    vary: Mapping[str, Sequence[int]] | None = None,
    budget: float = 60.0,
    timeout: float = 20.0,
    tuning: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> Tuned:
    """Find the passes that make this launch fastest, within about `budget` seconds.

    `candidates` are pipelines to choose from in place of a search. `vary` adds values of your own
    macros to the search. `timeout` is the seconds that
    one may take beyond ten launches of the original. The result is added to the file `tuning`.
    Ctrl-C ends the search and gives the best so far. The rest is as for `compare`.
    """
    check_amounts(tolerance=tolerance, budget=budget, timeout=timeout)
    if vary and candidates is not None:
        raise UsageError(
            "with candidates there is no search to vary; name macros:NAME=VALUE in them"
        )
    began, queue = time.monotonic(), queue_or_default(queue)
    stored = existing_tuning(Path(tuning)) if tuning else Tuning()
    given = None if candidates is None else [_candidate(each, kernel) for each in candidates]
    problem = TuningProblem(
        SourceOnDevices(load(source), options, queue.context, [queue.device]), kernel
    )
    key = Key.of(problem.source.unit, kernel, device_name(queue.device))
    sizes = global_size, local_size, global_offset
    launch = host_launch(queue, problem.contender(problem.start).version, sizes, args)
    shape, winners = problem.shape_of(launch), stored.winners(kernel, key)
    earlier = next((each for each in winners if each.shape.is_like(shape)), None)
    with (
        Worker(queue.device, launch, tolerance, max(timeout, budget / 3)) as worker,
        progress_bar(kernel, progress) as show,
    ):
        session = problem.start_session(worker)
        worker.patience = timeout + 10 * session.reference.seconds
        seconds = budget * _SEARCH_SHARE - (time.monotonic() - began)
        races = Races(session, problem.contender, problem.start, max(seconds, budget / 3), show)
        untried: list[str] = []
        try:
            if not session.doubts:
                seeds, space = (
                    problem.plan_search(launch, vary or {}) if given is None else (given, {})
                )
                stored_winners = [_candidate(each.passes, kernel) for each in winners]
                seeds = [*stored_winners, *seeds]
                if tolerance == 0:  # on other data, an inexact built-in may differ
                    seeds = [tuple(map(made_exact, each)) for each in seeds]
                    space = {made_exact(each): options for each, options in space.items()}
                untried = search(races, seeds, space)
            winner, report, notes = problem.confirm(worker, races.leaders[1:], _FINAL_SECONDS, show)
            is_interrupted = False
        except KeyboardInterrupt:
            winner, report, notes = problem.confirm(worker, races.leaders[1:], 1.0, show)
            is_interrupted = True
    tuned = Tuned(
        kernel=kernel,
        passes=[str(x) if is_installed(type(x)) else x for x in problem.with_needed_passes(winner)],
        report=report,
        trials=races.trials,
        notes=(*problem.notes, *session.doubts.values(), *notes),
        untried=tuple(untried),
        interrupted=is_interrupted,
        launch=str(launch),
        baseline=session.baseline.label,
        _is_exact=tolerance == 0,
        _key=key,
        _shape=shape,
        _target=problem.source.target,
        _path=problem.source.file.path,
    )
    # A search that was cut short with nothing to show must not erase an earlier winner.
    if tuning and not (
        earlier and winner == problem.start and (is_interrupted or not races.trials)
    ):
        try:
            tuned.save(tuning)
        except UsageError as error:
            raise NotSavedError(error, tuned) from None
    return tuned


def _candidate(passes: Passes, kernel: str) -> Pipeline:
    matching = (each for pattern, each in pipelines(passes).items() if fnmatchcase(kernel, pattern))
    if (pipeline := next(matching, None)) is None:
        raise UsageError(f"the candidate {passes!r} has no passes for '{kernel}'")
    return tuple(pipeline)

"""`tune()`: search for the fastest pipeline, and keep it only if it wins a fresh comparison."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pyopencl as cl

from cltrans.analysis import Analyses
from cltrans.core.formula import Launch
from cltrans.core.obstacle import Obstacle
from cltrans.core.readable import require_readable
from cltrans.core.specs import as_transformation, registered
from cltrans.core.transformation import Transformation
from cltrans.errors import SourceError, UsageError
from cltrans.frontend.options import Options
from cltrans.frontend.output import expanded
from cltrans.frontend.unit import Source, Unit, load
from cltrans.pipeline import (
    ONLY_WHAT_IS_NEEDED,
    STURDY,
    Passes,
    pipelines,
    plan_of,
    run,
    standard_passes,
)
from cltrans.runtime.devices import device_name
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.tuning_file import Key, Tuning, existing_tuning
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.tree import Function
from cltrans.tuning.bench.process import Worker, WorkerLostError
from cltrans.tuning.comparison import measured
from cltrans.tuning.launches.host import HostLaunch
from cltrans.tuning.races import Pipeline, Races
from cltrans.tuning.reports.comparison import Report
from cltrans.tuning.reports.progress import Progress, progress_bar
from cltrans.tuning.reports.tuned import Tuned
from cltrans.tuning.search import Space, search, search_space
from cltrans.tuning.session import Contender, Session, check_amounts, host_launch, queue_or_default

_SEARCH_SHARE, _FINAL_SECONDS = 0.85, 3.0
_WORTH_KEEPING = 1.02
_FINALISTS = 2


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
    budget: float = 60.0,
    timeout: float = 20.0,
    tuning: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> Tuned:
    """Find the passes that make this launch fastest, within about `budget` seconds.

    `candidates` are pipelines to choose from in place of a search. `timeout` is the seconds that
    one may take beyond ten launches of the original. The result is added to the file `tuning`.
    Ctrl-C ends the search and gives the best so far. The rest is as for `compare`.
    """
    check_amounts(tolerance=tolerance, budget=budget, timeout=timeout)
    began, queue = time.monotonic(), queue_or_default(queue)
    stored = existing_tuning(Path(tuning)) if tuning else Tuning()
    given = None if candidates is None else [_candidate(each, kernel) for each in candidates]
    subject = _Subject(
        SourceOnDevices(load(source), options, queue.context, [queue.device]), kernel
    )
    key = Key.of(subject.source.unit, device_name(queue.device))
    earlier = stored.entry(kernel, key)
    sizes = global_size, local_size, global_offset
    launch = host_launch(queue, subject.contender(subject.start).version, sizes, args)
    with (
        Worker(queue.device, launch, tolerance, max(timeout, budget / 3)) as worker,
        progress_bar(kernel, progress) as show,
    ):
        session = subject.open(worker)
        worker.patience = timeout + 10 * session.reference.seconds
        seconds = budget * _SEARCH_SHARE - (time.monotonic() - began)
        races = Races(session, subject.contender, subject.start, max(seconds, budget / 3), show)
        try:
            if not session.doubts:
                seeds, space = subject.plan_search(launch) if given is None else (given, {})
                search(
                    races, [_candidate(earlier.passes, kernel), *seeds] if earlier else seeds, space
                )
            winner, report, notes = subject.confirm(worker, races.leaders[1:], _FINAL_SECONDS, show)
            is_interrupted = False
        except KeyboardInterrupt:
            winner, report, notes = subject.confirm(worker, races.leaders[1:], 1.0, show)
            is_interrupted = True
    if earlier and earlier.launch != str(launch):
        notes.append(f"the tuning file holds one launch a kernel, and had {earlier.launch}")
    tuned = Tuned(
        kernel=kernel,
        passes=[str(each) if _has_spec(each) else each for each in subject.complete(winner)],
        report=report,
        trials=races.trials,
        notes=(*subject.notes, *session.doubts, *notes),
        interrupted=is_interrupted,
        launch=str(launch),
        baseline=session.baseline.label,
        _key=key,
        _target=subject.source.target,
        _path=subject.source.file.path,
    )
    # A search that was cut short with nothing to show must not erase an earlier winner.
    if tuning and not (
        earlier and winner == subject.start and (is_interrupted or not races.trials)
    ):
        tuned.save(tuning)
    return tuned


class _Subject:
    """One kernel of a source. The search works on a copy without the other kernels."""

    def __init__(self, source: SourceOnDevices, kernel: str) -> None:
        self.source, self._kernel, self.notes = source, kernel, list[str]()
        self._needed = pipelines(ONLY_WHAT_IS_NEEDED)
        whole = run(source.unit, self._needed, source.target)
        spec = plan_of(whole, kernel).baseline
        self.start: Pipeline = (as_transformation(spec),) if spec else ()
        self._others_need = any(p.baseline for p in whole.plans.values() if p.kernel != kernel)
        self._alone = _alone(source.unit, kernel)

    def contender(self, pipeline: Pipeline, unit: Unit | None = None) -> Contender:
        by_pattern = {self._kernel: list(pipeline)} | (self._needed if self._others_need else {})
        result = run(unit or self._alone, by_pattern, self.source.target)
        label = " ".join(map(str, pipeline)) or "original"
        return Contender.of(label, result, self._kernel, self.source.options)

    def open(self, worker: Worker) -> Session:
        try:
            return Session(worker, self.source.device, self.contender(self.start))
        except WorkerLostError as error:
            # Large private arrays overflow a CPU driver's stack, and need not.
            start = tuple(pipelines(STURDY)["*"])
            sturdy = self.contender(start)
            if self.start or not sturdy.version.plan.variants[0].stages:
                raise
            try:
                session = Session(worker, self.source.device, sturdy)
            except WorkerLostError:
                raise error from None
            self.start = start
            self.notes.append(f"{str(error).partition(';')[0]}, so the baseline is {sturdy.label}")
            return session

    def plan_search(self, launch: HostLaunch) -> tuple[list[Pipeline], Space]:
        target = self.source.target
        space = search_space(target, Launch(launch.global_size, launch.local_size))
        standard = standard_passes(target)["*"]
        remarks = self.contender(tuple(standard)).result.remarks
        used = {r.transformation for r in remarks if r.applied and r.kernel == self._kernel}
        seed = tuple(each for each in standard if each.name in used)
        alone = [(each,) for each in seed if not self.start]
        return [*alone, seed], space

    def confirm(
        self, worker: Worker, leaders: list[Pipeline], seconds: float, show: Progress
    ) -> tuple[Pipeline, Report, list[str]]:
        """In a new process and from the whole source, so that the search's luck does not count."""
        notes, unit = list[str](), self.source.unit
        worker.forget()
        session = Session(worker, self.source.device, self.contender(self.start, unit))
        for pipeline in list(dict.fromkeys(reversed(leaders)))[:_FINALISTS]:
            (report,) = measured(session, [self.contender(pipeline, unit)], seconds, show)
            if report.matches and report.interval[0] > 1 and report.speedup >= _WORTH_KEEPING:
                return pipeline, report, notes
            notes.append(f"{report.label} led the search, but measured afresh: {report.verdict}")
        return self.start, session.unchanged(), notes

    def complete(self, pipeline: Pipeline) -> Pipeline:
        """With what the source's other kernels need to build."""
        (needed,) = self._needed["*"]
        has_it = any(each.name == needed.name for each in pipeline)
        return (needed, *pipeline) if self._others_need and not has_it else pipeline


def _candidate(passes: Passes, kernel: str) -> Pipeline:
    matching = (each for pattern, each in pipelines(passes).items() if fnmatchcase(kernel, pattern))
    if (pipeline := next(matching, None)) is None:
        raise UsageError(f"the candidate {passes!r} has no passes for '{kernel}'")
    return tuple(pipeline)


def _has_spec(each: Transformation) -> bool:
    return each.name in registered() and registered()[each.name].load() is type(each)


def _alone(unit: Unit, kernel: str) -> Unit:
    """Printing, parsing and building a hundred other kernels would eat the budget."""
    module, analyses = unit.module, Analyses(unit.module)
    with suppress(Obstacle, SourceError), deep_recursion():
        require_readable(module.functions[kernel], analyses)
        needed = {each.name for each in analyses.call_graph.reachable(module.functions[kernel])}
        if module.functions.keys() - needed:
            items = (i for i in module.items if not isinstance(i, Function) or i.name in needed)
            return unit.reread(expanded(replace(module, items=tuple(items))))
    return unit

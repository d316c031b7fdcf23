"""Searching for the fastest pipeline, one option at a time."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import pyopencl as cl

from cltrans.core.transformation import Transformation
from cltrans.errors import Error, LaunchError
from cltrans.tuning.reports.progress import Progress
from cltrans.tuning.reports.tuned import Trial
from cltrans.tuning.session import Contender, Session
from cltrans.tuning.timing import one_round

Pipeline = tuple[Transformation, ...]
# For each pass, in the order in which they run: its options, and the values worth trying.
Space = Mapping[Transformation, Mapping[str, Sequence[object]]]

_GAIN = 1.015  # a smaller one is not worth a longer pipeline, and may be noise
_HOPELESS = 1.6  # times the best time: such a candidate is not timed further
_FEWEST_ROUNDS, _MOST_ROUNDS, _RACE_SECONDS = 5, 40, 0.4
_SWEEPS, _BEAM = 3, 2
_DUDS = 2  # a pass that declines this many values of an option would decline the rest


class OutOfTimeError(Exception):
    pass


class Search:
    """`leaders` are the pipelines that led at some time, the best last. They hold at any moment."""

    def __init__(
        self,
        session: Session,
        make: Callable[[Pipeline], Contender],
        start: Pipeline,
        seconds: float,
        progress: Progress,
    ) -> None:
        self.leaders = [start]
        self.trials: dict[Pipeline, Trial] = {}
        self._session, self._make, self._progress = session, make, progress
        self._began, self._seconds = time.monotonic(), seconds
        self._sound = {start: session.baseline}
        self._times = {start: session.reference.seconds}
        self._speedups = {start: 1.0}
        # The same code as an automatic choice, with that choice as options that can be varied.
        self._spelled_out: dict[Pipeline, Pipeline] = {}
        self._twins: dict[Pipeline, Pipeline] = {start: start}
        version, reference = session.baseline.version, session.reference
        self._seen: dict[object, Pipeline] = {
            (version.file.text, version.plan.variants): start,
            (version.file.text, reference.entry, reference.real): start,
        }

    def run(self, seeds: Sequence[Pipeline], space: Space) -> None:
        with suppress(OutOfTimeError):
            self._race([], seeds)
            for _ in range(_SWEEPS):
                before = self.leaders[-1]
                for default in space:
                    self._vary(default, space)
                best = self.leaders[-1]
                self._race([], [*_shorter(best, self.leaders[0]), *_reordered(best)])
                if self.leaders[-1] == before:
                    break

    def _vary(self, default: Transformation, space: Space) -> None:
        """A value that loses alone may win beside the next option, so runners-up go on too."""
        order, pivots = [each.name for each in space], [self.leaders[-1]]
        for option, values in space[default].items():
            found: list[Pipeline] = []
            for pivot in (self._spelled_out.get(each, each) for each in pivots):
                own = next((each for each in pivot if each.name == default.name), None)
                changes: list[dict[str, Any]] = [{option: value} for value in values]
                candidates = [_with(pivot, replace(own or default, **c), order) for c in changes]
                found += self._race([pivot] * bool(own), candidates, stop_at_duds=True)
            pivots = self._ranked(found)[:_BEAM] or pivots

    def _ranked(self, field: Sequence[Pipeline]) -> list[Pipeline]:
        sound = [each for each in dict.fromkeys(field) if each in self._sound]
        return sorted(sound, key=self._speedups.__getitem__, reverse=True)

    def _race(
        self, known: Sequence[Pipeline], candidates: Sequence[Pipeline], stop_at_duds: bool = False
    ) -> list[Pipeline]:
        """Updates the leader, and gives the pipelines that took part."""
        field, duds = dict.fromkeys(known), 0
        try:
            for candidate in candidates:
                twin, trial = self._try(candidate), self.trials.get(candidate)
                if trial and trial.status == "declined":
                    duds += 1
                    if stop_at_duds and duds == _DUDS and len(field) == len(known):
                        break
                else:
                    field[twin] = None
        except (OutOfTimeError, KeyboardInterrupt):
            self._time(list(field))
            raise
        self._time(list(field))
        return list(field)

    def _try(self, pipeline: Pipeline) -> Pipeline:
        """Build and verify it, unless an earlier pipeline gave the same. That one is returned."""
        if pipeline in self._twins:
            return self._twins[pipeline]
        spent = time.monotonic() - self._began
        if spent >= self._seconds:
            raise OutOfTimeError
        label = " ".join(map(str, pipeline))
        self._progress(
            spent / self._seconds, f"{self._speedups[self.leaders[-1]]:.2f}x, trying {label}"
        )
        status, detail, self._twins[pipeline] = self._examine(pipeline)
        twin = self._twins[pipeline]
        if status == "same" and len(pipeline) == len(twin):
            self._spelled_out[twin] = max(
                pipeline, self._spelled_out.get(twin, twin), key=_settings
            )
        if status != "same":
            self.trials[pipeline] = Trial(label, status, self._speedups.get(pipeline), detail)
        return self._twins[pipeline]

    def _examine(self, pipeline: Pipeline) -> tuple[str, str, Pipeline]:
        try:
            contender = self._make(pipeline)
        except Error as error:
            return "failed", str(error), pipeline
        version, remarks = contender.version, contender.result.remarks
        twin = self._seen.setdefault((version.file.text, version.plan.variants), pipeline)
        if twin != pipeline:
            reasons = [
                r.message for r in remarks if not r.applied and r.kernel == version.plan.kernel
            ]
            return ("declined", reasons[-1], twin) if reasons else ("same", "", twin)
        outcome = self._session.verify(contender)
        if isinstance(outcome, str):
            return "failed", outcome, pipeline
        if outcome.mismatches:
            self._session.worker.stop()  # it may have written anywhere
            return "wrong", str(outcome.mismatches[0]), pipeline
        twin = self._seen.setdefault((version.file.text, outcome.entry, outcome.real), pipeline)
        if twin != pipeline:
            self._session.worker.drop(version)
            return "same", "", twin
        self._sound[pipeline] = contender
        # A first launch may pay for what later ones find ready.
        seconds, leader = min(outcome.seconds, self._launch(pipeline)), self.leaders[-1]
        self._times[pipeline] = seconds
        self._speedups[pipeline] = self._speedups[leader] * self._times[leader] / seconds
        return "verified" if pipeline in self._sound else "failed", "", pipeline

    def _launch(self, pipeline: Pipeline) -> float:
        try:
            if pipeline in self._sound:
                return self._session.worker.seconds(self._sound[pipeline].version)
        except (LaunchError, cl.Error) as error:
            if pipeline == self.leaders[0]:
                raise
            del self._sound[pipeline]
            self.leaders = [each for each in self.leaders if each != pipeline]
            self.trials[pipeline] = Trial(
                " ".join(map(str, pipeline)), "failed", None, f"it {error}"
            )
        return float("inf")

    def _time(self, field: Sequence[Pipeline]) -> None:
        """In turns with the leader, since the machine's speed drifts."""
        leader = self.leaders[-1]
        limit = self._times[leader] * _HOPELESS
        rivals = [p for p in field if p != leader and p in self._sound and self._times[p] <= limit]
        timers = [partial(self._launch, each) for each in (leader, *rivals)]
        rounds: list[list[float]] = []
        deadline = time.monotonic() + _RACE_SECONDS * len(rivals)
        while rivals and len(rounds) < _MOST_ROUNDS:
            rounds.append(one_round(timers, len(rounds)))
            if len(rounds) >= _FEWEST_ROUNDS and time.monotonic() > deadline:
                break
        if rounds and leader in self._sound:
            self._times[leader] = median(each[0] for each in rounds)
            for at, rival in enumerate(rivals, 1):
                if rival in self._sound:
                    gain = median(each[0] / each[at] for each in rounds)
                    self._times[rival] = self._times[leader] / gain
                    self._speedups[rival] = self._speedups[leader] * gain
                    if rival in self.trials:
                        self.trials[rival] = replace(
                            self.trials[rival], speedup=self._speedups[rival]
                        )
            sound = (each for each in rivals if each in self._sound)
            best = max(sound, key=self._speedups.__getitem__, default=leader)
            is_simpler = len(best) < len(leader)
            if self._speedups[best] > self._speedups[leader] * (1 if is_simpler else _GAIN):
                self.leaders.append(best)
        for each in field:
            if each in self._sound and each != self.leaders[-1] and each not in rivals:
                self._session.worker.drop(self._sound[each].version)


def _with(pipeline: Pipeline, new: Transformation, order: list[str]) -> Pipeline:
    """In the place of its namesake, or else before the first pass that usually follows it."""
    if any(each.name == new.name for each in pipeline):
        return tuple(new if each.name == new.name else each for each in pipeline)
    later = order[order.index(new.name) :]
    at = next((n for n, each in enumerate(pipeline) if each.name in later), len(pipeline))
    return (*pipeline[:at], new, *pipeline[at:])


def _settings(pipeline: Pipeline) -> int:
    return sum(str(each).count("=") for each in pipeline)


def _shorter(pipeline: Pipeline, baseline: Pipeline) -> Iterator[Pipeline]:
    """A pass that the baseline needs is needed."""
    for at, each in enumerate(pipeline):
        if len(pipeline) > 1 and all(each.name != needed.name for needed in baseline):
            yield (*pipeline[:at], *pipeline[at + 1 :])


def _reordered(pipeline: Pipeline) -> Iterator[Pipeline]:
    for at in range(len(pipeline) - 1):
        yield (*pipeline[:at], pipeline[at + 1], pipeline[at], *pipeline[at + 2 :])

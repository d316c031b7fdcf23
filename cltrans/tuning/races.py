"""Verifying the search's candidates, and timing them against its leader."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from statistics import median

import pyopencl as cl

from cltrans.errors import Error, LaunchError
from cltrans.passes.transformation import Transformation
from cltrans.reports.progress import Progress
from cltrans.reports.tuned import Trial
from cltrans.tuning.bench.bench import Outcome
from cltrans.tuning.contender import Contender, code_of
from cltrans.tuning.session import Session
from cltrans.tuning.timing import one_round

Pipeline = tuple[Transformation, ...]

_LEAST_GAIN = 1.015  # a smaller one is not worth a longer pipeline, and may be noise
_TOO_SLOW = 1.2  # times the best time: such a candidate is not timed further
_FEWEST_ROUNDS, _MOST_ROUNDS, _RACE_SECONDS = 3, 12, 0.1


class OutOfTimeError(Exception):
    """The search has spent its budget."""


@dataclass(eq=False)
class _Candidate:
    pipeline: Pipeline
    status: str  # as a `Trial`'s, or "same"
    detail: str = ""
    duplicate_of: "_Candidate | None" = None  # an earlier one with the same code and launch
    contender: Contender | None = None  # None unless it runs, and is not known to be wrong
    seconds: float = inf
    speedup: float = 0.0
    explicit: Pipeline = ()  # with the options that a pass chose: `widen:width=8` for `widen`


class Races:
    """Keeps every candidate of a search, and which of them is the fastest so far: the leader.

    In one race, new candidates are built and launched. Those that come near the leader are timed
    in turns with it, and one must be verified to take its place.
    `make` turns a pipeline into a version of the kernel, and `start` is the baseline's.
    """

    def __init__(
        self,
        session: Session,
        make: Callable[[Pipeline], Contender],
        start: Pipeline,
        seconds: float,
        progress: Progress,
    ) -> None:
        self._session, self._make, self._progress = session, make, progress
        self._began, self._seconds = time.monotonic(), seconds
        version, reference = session.baseline.version, session.reference
        first = _Candidate(start, "same", "", None, session.baseline, reference.seconds, 1.0)
        self._candidates, self._leaders = {start: first}, [first]
        self._by_code: dict[object, _Candidate] = {
            (version.file.text, version.plan.variants): first,
            _ran(session.baseline, reference): first,
        }

    @property
    def leaders(self) -> list[Pipeline]:
        """The pipelines that led at some time: the baseline first, and the best last."""
        return [each.pipeline for each in self._leaders]

    @property
    def trials(self) -> tuple[Trial, ...]:
        return tuple(
            Trial(_label(c.pipeline), c.status, c.speedup if c.contender else None, c.detail)
            for c in self._candidates.values()
            if c.status not in ("same", "untried")
        )

    def has_tried(self, pipeline: Pipeline) -> bool:
        return pipeline in self._candidates

    def was_declined(self, pipeline: Pipeline) -> bool:
        return self._candidates[pipeline].status == "declined"

    def speedup(self, pipeline: Pipeline) -> float:
        """0 if it failed."""
        candidate = self._candidates[pipeline].duplicate_of or self._candidates[pipeline]
        return candidate.speedup if candidate.contender else 0.0

    def fastest(self, count: int) -> dict[Pipeline, float]:
        """The leader, the baseline, and the best of other sets of passes, with their speed-ups."""
        sound = sorted(
            (c for c in self._candidates.values() if c.contender), key=lambda c: c.speedup
        )
        by_names = {tuple(x.name for x in c.pipeline): c for c in [*sound, self._leaders[-1]]}
        best = sorted(by_names.values(), key=lambda c: -c.speedup)[:count]
        found = {c.explicit or c.pipeline: c.speedup for c in (self._leaders[-1], *best)}
        return {self._leaders[0].pipeline: 1.0} | found

    def run(self, pipelines: Sequence[Pipeline], verifies_all: bool = False) -> None:
        """Race those that are new."""
        entrants: list[_Candidate] = []
        try:
            for pipeline in pipelines:
                if pipeline not in self._candidates:
                    entrants.append(self._made(pipeline))
                    if entrants[-1].contender and verifies_all:
                        self._examine(entrants[-1], verifies=True)
                    elif contender := entrants[-1].contender:
                        self._session.worker.build_ahead(contender.version)
        except OutOfTimeError:
            self._race(entrants)
            raise
        except KeyboardInterrupt:
            self._time([each for each in entrants if each.status == "verified"])
            raise
        self._race(entrants)

    @property
    def _spent(self) -> float:
        return (time.monotonic() - self._began) / self._seconds if self._seconds else 1.0

    def _made(self, pipeline: Pipeline) -> _Candidate:
        """Transformed, with a contender unless an earlier one gave the same."""
        if self._spent >= 1:
            raise OutOfTimeError
        self._progress(self._spent, f"{self._leaders[-1].speedup:.2f}x, trying {_label(pipeline)}")
        self._candidates[pipeline] = own = _Candidate(pipeline, "failed")
        try:
            contender = self._make(pipeline)
        except Exception as error:  # any installed pass may be tried, and may have a bug
            own.detail = str(error) if isinstance(error, Error) else repr(error)
            return own
        version = contender.version
        earlier = self._by_code.setdefault((version.file.text, version.plan.variants), own)
        if earlier is own:
            own.status, own.contender = "untried", contender
            return own
        remarks = (r for r in contender.result.remarks if r.kernel == version.plan.kernel)
        own.detail = next((r.message for r in reversed(list(remarks)) if not r.applied), "")
        self._note_duplicate(own, earlier.duplicate_of or earlier)
        return own

    def _note_duplicate(self, own: _Candidate, earlier: _Candidate) -> None:
        own.status, own.duplicate_of = "declined" if own.detail else "same", earlier
        own.contender = None
        if not own.detail and len(own.pipeline) == len(earlier.pipeline):
            earlier.explicit = max(
                own.pipeline, earlier.explicit or earlier.pipeline, key=_settings
            )
            self._candidates.setdefault(earlier.explicit, own)

    def _race(self, entrants: list[_Candidate]) -> None:
        for each in entrants:
            if each.status == "untried":
                self._examine(each, verifies=False)
        self._time(entrants)

    def _examine(self, own: _Candidate, verifies: bool) -> None:
        """Launch it. Comparing large buffers takes long, so a loser is spared that."""
        assert own.contender
        contender, own.contender, is_first = own.contender, None, own.status == "untried"
        own.status = "failed"
        outcome = (self._session.verify if verifies else self._session.attempt)(contender)
        if isinstance(outcome, str):
            own.detail = outcome
        elif outcome.mismatches:
            own.status, own.detail = "wrong", str(outcome.mismatches[0])
        elif (alike := self._by_code.setdefault(_ran(contender, outcome), own)) is not own:
            self._session.worker.drop(contender.version)
            self._note_duplicate(own, alike)
        else:
            own.status, own.contender = "verified" if verifies else "timed", contender
            if is_first:  # whose launch may pay for what later ones find ready
                own.seconds, leader = min(outcome.seconds, self._launch(own)), self._leaders[-1]
                own.speedup = leader.speedup * leader.seconds / own.seconds

    def _launch(self, candidate: _Candidate) -> float:
        try:
            if candidate.contender:
                return self._session.worker.seconds(candidate.contender.version)
        except (LaunchError, cl.Error) as error:
            if candidate is self._leaders[0]:
                raise LaunchError(f"while it was timed, the original {error}") from None
            candidate.contender, candidate.status, candidate.detail = None, "failed", f"it {error}"
            self._leaders = [each for each in self._leaders if each is not candidate]
        return inf

    def _time(self, entrants: Sequence[_Candidate]) -> None:
        """Time them in turns with the leader, as the machine's speed drifts, and pick the next."""
        leader = self._leaders[-1]
        others = [each for each in entrants if each is not leader and each.contender]
        rivals = [each for each in others if each.seconds <= leader.seconds * _TOO_SLOW]
        rounds = self._rounds([leader, *rivals]) if rivals else []
        if rounds and leader.contender:
            leader.seconds = median(each[0] for each in rounds)
            for at, rival in enumerate(rivals, 1):
                if rival.contender:
                    gain = median(each[0] / each[at] for each in rounds)
                    rival.seconds, rival.speedup = leader.seconds / gain, leader.speedup * gain
            for best in sorted(rivals, key=lambda each: -each.speedup):
                is_simpler = len(best.pipeline) < len(leader.pipeline)
                if best.speedup > leader.speedup * (1 if is_simpler else _LEAST_GAIN):
                    if best.contender and best.status != "verified":
                        self._examine(best, verifies=True)
                    if best.contender:
                        self._leaders.append(best)
                        break
        for each in others:
            if each.contender and each is not self._leaders[-1]:
                self._session.worker.drop(each.contender.version)

    def _rounds(self, runners: Sequence[_Candidate]) -> list[list[float]]:
        timers, rounds = [partial(self._launch, each) for each in runners], list[list[float]]()
        deadline = time.monotonic() + _RACE_SECONDS * (len(runners) - 1)
        while len(rounds) < _MOST_ROUNDS:
            rounds.append(one_round(timers, len(rounds)))
            is_enough = len(rounds) >= _FEWEST_ROUNDS or self._spent >= 1
            if is_enough and time.monotonic() > deadline:
                break
        return rounds


def _ran(contender: Contender, outcome: Outcome) -> object:
    """The same for two versions if this launch cannot tell them apart."""
    return frozenset(code_of(contender, outcome.entry)), outcome.entry, outcome.real


def _label(pipeline: Pipeline) -> str:
    return " ".join(map(str, pipeline))


def _settings(pipeline: Pipeline) -> int:
    return _label(pipeline).count("=")

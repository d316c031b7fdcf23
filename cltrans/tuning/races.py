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
from cltrans.tuning.contender import Contender
from cltrans.tuning.session import Session
from cltrans.tuning.timing import one_round

Pipeline = tuple[Transformation, ...]

_LEAST_GAIN = 1.015  # a smaller one is not worth a longer pipeline, and may be noise
_TOO_SLOW = 1.6  # times the best time: such a candidate is not timed further
_FEWEST_ROUNDS, _MOST_ROUNDS, _RACE_SECONDS = 5, 40, 0.4
_MOST_DECLINES = 2  # a pass that declines this many values of an option would decline the rest


class OutOfTimeError(Exception):
    """The search has spent its budget."""


@dataclass(eq=False)
class _Candidate:
    pipeline: Pipeline
    status: str  # as a `Trial`'s, or "same"
    detail: str = ""
    duplicate_of: "_Candidate | None" = None  # an earlier one with the same code and launch
    contender: Contender | None = None  # None unless it runs and is right
    seconds: float = inf
    speedup: float = 0.0
    explicit: Pipeline = ()  # see `Races.explicit`


class Races:
    """Keeps every candidate of a search, and which of them is the fastest so far: the leader.

    In one race, new candidates are built, verified and then timed in turns with the leader.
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
            (version.file.text, reference.entry, reference.real): first,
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
            if c.status != "same"
        )

    def explicit(self, pipeline: Pipeline) -> Pipeline:
        """With the options that a pass chose by itself, if known: `widen:width=8` for `widen`."""
        return self._candidates[pipeline].explicit or pipeline

    def ranked(self, pipelines: Sequence[Pipeline]) -> list[Pipeline]:
        """Those that gave the right results, the fastest first."""
        sound = [c for each in dict.fromkeys(pipelines) if (c := self._candidates[each]).contender]
        return [each.pipeline for each in sorted(sound, key=lambda each: -each.speedup)]

    def run(
        self, known: Sequence[Pipeline], new: Sequence[Pipeline], stop_if_declined: bool = False
    ) -> list[Pipeline]:
        """Race the `new` pipelines and some `known` ones. Gives those that took part."""
        entrants = dict.fromkeys(
            c.duplicate_of or c for c in map(self._candidates.__getitem__, known)
        )
        declines = 0
        try:
            for candidate in map(self._tried, new):
                if candidate.status != "declined":
                    entrants[candidate.duplicate_of or candidate] = None
                elif (
                    (declines := declines + 1) == _MOST_DECLINES
                    and stop_if_declined
                    and len(entrants) == len(known)
                ):
                    break
        except (OutOfTimeError, KeyboardInterrupt):
            self._time(list(entrants))
            raise
        self._time(list(entrants))
        return [each.pipeline for each in entrants]

    @property
    def _spent(self) -> float:
        return (time.monotonic() - self._began) / self._seconds if self._seconds else 1.0

    def _tried(self, pipeline: Pipeline) -> _Candidate:
        if pipeline not in self._candidates:
            if self._spent >= 1:
                raise OutOfTimeError
            doing = f"{self._leaders[-1].speedup:.2f}x, trying {_label(pipeline)}"
            self._progress(self._spent, doing)
            self._candidates[pipeline] = candidate = self._examined(pipeline)
            earlier = candidate.duplicate_of
            if earlier and candidate.status == "same" and len(pipeline) == len(earlier.pipeline):
                earlier.explicit = max(
                    pipeline, earlier.explicit or earlier.pipeline, key=_settings
                )
        return self._candidates[pipeline]

    def _examined(self, pipeline: Pipeline) -> _Candidate:
        """Build and verify it, unless an earlier one gave the same."""
        try:
            contender = self._make(pipeline)
        except Error as error:
            return _Candidate(pipeline, "failed", str(error))
        version, own = contender.version, _Candidate(pipeline, "failed")
        earlier = self._by_code.setdefault((version.file.text, version.plan.variants), own)
        if earlier is not own:
            remarks = (r for r in contender.result.remarks if r.kernel == version.plan.kernel)
            reason = next((r.message for r in reversed(list(remarks)) if not r.applied), "")
            return _Candidate(
                pipeline, "declined" if reason else "same", reason, earlier.duplicate_of or earlier
            )
        outcome = self._session.verify(contender)
        if isinstance(outcome, str):
            own.detail = outcome
        elif outcome.mismatches:
            own.status, own.detail = "wrong", str(outcome.mismatches[0])
        elif alike := self._by_code.get((version.file.text, outcome.entry, outcome.real)):
            self._session.worker.drop(version)
            own.status, own.duplicate_of = "same", alike
        else:
            self._by_code[version.file.text, outcome.entry, outcome.real] = own
            own.status, own.contender, leader = "verified", contender, self._leaders[-1]
            # A first launch may pay for what later ones find ready.
            own.seconds = min(outcome.seconds, self._launch(own))
            own.speedup = leader.speedup * leader.seconds / own.seconds
        return own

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
            best = max((c for c in rivals if c.contender), key=lambda c: c.speedup, default=leader)
            is_simpler = len(best.pipeline) < len(leader.pipeline)
            if best.speedup > leader.speedup * (1 if is_simpler else _LEAST_GAIN):
                self._leaders.append(best)
        for each in others:
            if each.contender and each not in rivals:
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


def _label(pipeline: Pipeline) -> str:
    return " ".join(map(str, pipeline))


def _settings(pipeline: Pipeline) -> int:
    return _label(pipeline).count("=")

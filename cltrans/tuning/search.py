"""Searching for the fastest pipeline: always the change that promises most, to one of the best."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, fields, replace
from math import sqrt
from statistics import geometric_mean
from typing import NamedTuple

from cltrans.passes.registry import registered
from cltrans.passes.transformation import SearchSpace, Transformation
from cltrans.plan.formula import Launch
from cltrans.target.properties import Target
from cltrans.tuning.races import OutOfTimeError, Pipeline, Races

Space = Mapping[Transformation, SearchSpace]  # each pass with no option set, in the order they run

_AT_ONCE = 3  # candidates, which are built side by side
_PIVOTS = 4
_UNTRIED_BONUS = 0.6  # what a pass that was never tried is hoped to gain
_LATER_VALUE = 0.98  # the hope in a value, beside that in the one before it
_DROPPING_PLACE, _SWAPPING_PLACE = 2, 16  # they promise as little as a value so far down its list
_HOPELESS = 0.7  # of the leader's speed
_MOST_DECLINES = 2  # a pass that declines this many changes to a pipeline would decline the rest


class _Change(NamedTuple):
    name: str  # of a pass
    option: str
    value: object = None


def search_space(target: Target, launch: Launch) -> Space:
    """The options that each installed pass offers to the search, for this launch."""
    kinds: list[type[Transformation]] = [point.load() for point in registered().values()]
    space = {}
    for kind in sorted(kinds, key=lambda each: (each.search_rank, each.name)):
        is_complete = not any(f.default is f.default_factory is MISSING for f in fields(kind))
        if is_complete and (options := kind.search_space(target, launch)) is not None:
            space[kind()] = options
    return space


def search(races: Races, seeds: Sequence[Pipeline], space: Space) -> list[str]:
    """Race the `seeds`, and then changes. Gives what there was no time for.

    The best so far is always `races.leaders[-1]`, so the search may be interrupted.
    """
    hopes = _ExpectedGains(races, space)
    with suppress(OutOfTimeError):
        races.run(seeds, verifies_all=not space)
        while chosen := hopes.best():
            races.run(list(chosen))
            hopes.learn(chosen)
        return []
    untried = [" ".join(map(str, each)) for each in seeds if not races.has_tried(each)]
    return list(dict.fromkeys([*untried, *hopes.untried()]))


class _ExpectedGains:
    """What each change is likely to gain, by what it and its siblings did to other pipelines."""

    def __init__(self, races: Races, space: Space) -> None:
        self._races, self._space = races, space
        self._gains: dict[_Change, float] = {}
        self._tries: Counter[str] = Counter()
        self._declines: Counter[tuple[tuple[str, ...], str]] = Counter()

    def best(self) -> dict[Pipeline, tuple[Pipeline, _Change]]:
        """A few untried pipelines, each with the one that it comes from."""
        pivots = self._races.fastest(_PIVOTS)
        hopes = [
            (speedup * self._hope(change) * _LATER_VALUE**place, new, pivot, change)
            for pivot, speedup in pivots.items()
            for new, change, place in self._neighbours(pivot)
            if not self._races.has_tried(new)
            and self._declines[_names(pivot), change.name] < _MOST_DECLINES
        ]
        least = _HOPELESS * max(pivots.values())
        chosen: dict[Pipeline, tuple[Pipeline, _Change]] = {}
        for hope, new, pivot, change in sorted(hopes, key=lambda each: -each[0]):
            is_new_kind = all(change[:2] != other[:2] for _, other in chosen.values())
            if hope >= least and is_new_kind and len(chosen) < _AT_ONCE:
                chosen.setdefault(new, (pivot, change))
        return chosen

    def learn(self, chosen: dict[Pipeline, tuple[Pipeline, _Change]]) -> None:
        for new, (pivot, change) in chosen.items():
            if self._races.was_declined(new):
                self._declines[_names(pivot), change.name] += 1
                self._gains.setdefault(change, 1)
            else:
                self._gains[change] = self._races.speedup(new) / (self._races.speedup(pivot) or 1)
            self._tries[change.name] += 1

    def untried(self) -> list[str]:
        left: dict[str, dict[str, None]] = defaultdict(dict)
        for new, change, _ in self._neighbours(self._races.leaders[-1]):
            if (
                not (self._races.has_tried(new) or change in self._gains)
                and change.name in self._order
            ):
                left[change.name][change.option] = None
        return [
            f"more values of {name}'s {' and '.join(options)}" if self._tries[name] else name
            for name, options in left.items()
            if self._declines[_names(self._races.leaders[-1]), name] < _MOST_DECLINES
        ]

    @property
    def _order(self) -> list[str]:
        return [each.name for each in self._space]

    def _hope(self, change: _Change) -> float:
        curiosity = 1 + _UNTRIED_BONUS / (1 + self._tries[change.name])
        if change in self._gains:
            return self._gains[change] * sqrt(sqrt(curiosity))
        siblings = [max(gain, 0.5) for x, gain in self._gains.items() if x[:2] == change[:2]]
        return sqrt(geometric_mean([1, *siblings])) * curiosity

    def _neighbours(self, pivot: Pipeline) -> Iterator[tuple[Pipeline, _Change, int]]:
        """Each with the change that makes it, and that value's place in its list."""
        for default, options in self._space.items():
            own = next((each for each in pivot if each.name == default.name), default)
            if not options:
                yield self._with(pivot, own), _Change(default.name, ""), 0
            for option, values in options.items():
                for place, value in enumerate(values):
                    new = self._with(pivot, _set(own, option, value))
                    yield new, _Change(default.name, option, value), place
        needed = _names(self._races.leaders[0])
        for at, each in enumerate(pivot if self._space and len(pivot) > 1 else ()):
            if each.name not in needed:
                yield (
                    (*pivot[:at], *pivot[at + 1 :]),
                    _Change("without", each.name),
                    _DROPPING_PLACE,
                )
            if at:
                swapped = (*pivot[: at - 1], each, pivot[at - 1], *pivot[at + 1 :])
                yield swapped, _Change("earlier", each.name), _SWAPPING_PLACE

    def _with(self, pipeline: Pipeline, new: Transformation) -> Pipeline:
        """`new` replaces the pass of its name, or goes before the first that runs after it."""
        if new.name in _names(pipeline):
            return tuple(new if each.name == new.name else each for each in pipeline)
        later = self._order[self._order.index(new.name) :]
        at = next((n for n, each in enumerate(pipeline) if each.name in later), len(pipeline))
        return (*pipeline[:at], new, *pipeline[at:])


def _set(each: Transformation, option: str, value: object) -> Transformation:
    if option in {field.name for field in fields(each)}:
        return replace(each, **{option: value})
    values = dict(getattr(each, each.open_options)) | {option: value}
    return replace(each, **{each.open_options: values})


def _names(pipeline: Pipeline) -> tuple[str, ...]:
    return tuple(each.name for each in pipeline)

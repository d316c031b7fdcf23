"""Searching for the fastest pipeline, one option at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, fields, replace
from typing import Any

from cltrans.passes.registry import registered
from cltrans.passes.transformation import SearchSpace, Transformation
from cltrans.plan.formula import Launch
from cltrans.target.properties import Target
from cltrans.tuning.races import OutOfTimeError, Pipeline, Races

Space = Mapping[Transformation, SearchSpace]  # each pass with no option set, in the order they run

_SWEEPS, _BEAM = 3, 2


def search_space(target: Target, launch: Launch) -> Space:
    """The options that each installed pass offers to the search, for this launch."""
    kinds: list[type[Transformation]] = [point.load() for point in registered().values()]
    space = {}
    for kind in sorted(kinds, key=lambda each: (each.search_rank, each.name)):
        is_complete = not any(f.default is f.default_factory is MISSING for f in fields(kind))
        if is_complete and (options := kind.search_space(target, launch)) is not None:
            space[kind()] = options
    return space


def search(races: Races, seeds: Sequence[Pipeline], space: Space) -> None:
    """Race the `seeds`, then vary, drop and reorder the leader's passes until nothing improves.

    The best so far is always `races.leaders[-1]`, so the search may be interrupted.
    """
    with suppress(OutOfTimeError):
        races.run([], seeds)
        for _ in range(_SWEEPS):
            before = races.leaders[-1]
            for default in space:
                _vary(races, default, space)
            best = races.leaders[-1]
            races.run([], [*_shorter(best, races.leaders[0]), *_reordered(best)])
            if races.leaders[-1] == before:
                break


def _vary(races: Races, default: Transformation, space: Space) -> None:
    """Try the values of one pass's options, an option at a time.

    A value that loses alone may win beside the next option, so runners-up go on too.
    """
    order, pivots = [each.name for each in space], [races.leaders[-1]]
    steps: list[list[dict[str, Any]]] = [
        [{option: value} for value in values] for option, values in space[default].items()
    ]
    for changes in steps or [[{}]]:
        found: list[Pipeline] = []
        for pivot in map(races.explicit, pivots):
            own = next((each for each in pivot if each.name == default.name), None)
            candidates = [_with(pivot, replace(own or default, **c), order) for c in changes]
            found += races.run([pivot] * bool(own), candidates, stop_if_declined=True)
        pivots = races.ranked(found)[:_BEAM] or pivots


def _with(pipeline: Pipeline, new: Transformation, order: list[str]) -> Pipeline:
    """`new` replaces the pass of its name, or goes before the first that follows in `order`."""
    if any(each.name == new.name for each in pipeline):
        return tuple(new if each.name == new.name else each for each in pipeline)
    later = order[order.index(new.name) :]
    at = next((n for n, each in enumerate(pipeline) if each.name in later), len(pipeline))
    return (*pipeline[:at], new, *pipeline[at:])


def _shorter(pipeline: Pipeline, baseline: Pipeline) -> Iterator[Pipeline]:
    """The pipeline without one pass, for each pass that the baseline does not need."""
    for at, each in enumerate(pipeline):
        if len(pipeline) > 1 and all(each.name != needed.name for needed in baseline):
            yield (*pipeline[:at], *pipeline[at + 1 :])


def _reordered(pipeline: Pipeline) -> Iterator[Pipeline]:
    for at in range(len(pipeline) - 1):
        yield (*pipeline[:at], pipeline[at + 1], pipeline[at], *pipeline[at + 2 :])

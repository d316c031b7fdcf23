"""How often a loop runs, where the source says so or the host can tell."""

from collections.abc import Iterable
from math import prod

from cltrans.analysis.symbolic.algebra import unwrapped
from cltrans.analysis.symbolic.places import Loop
from cltrans.analysis.symbolic.polynomials import (
    Polynomial,
    Unknown,
    operation_of,
)
from cltrans.cost.samples import guess

_UNKNOWN_TRIPS = 32


def likely_trips(loop: Loop) -> tuple[Polynomial, Polynomial] | None:
    """How far a loop's counter has to go, and its step, as if nothing wrapped or left early."""
    test = operation_of(loop.test, "<=", "!=")
    if not test:
        return None
    step, room = unwrapped(test.operands[1])[0].split(loop.trip)
    if not step.terms or loop.trip in step.sources | room.sources:
        return None
    room = room + 1 if test.op == "<=" else room
    return (room, -step) if guess(step) < 0 else (-room, step)


def repeats(loops: Iterable[Loop], unknown: int = _UNKNOWN_TRIPS) -> int:
    """About how often the code inside all of them runs."""
    return prod(known_trips(each) or unknown for each in loops)


def known_trips(loop: Loop) -> int | None:
    """Where they are a plain number."""
    if loop.test == 0:  # a macro's `do ... while (0)`
        return 1
    way, step = (each.constant for each in likely_trips(loop) or (loop.trip.value,) * 2)
    return None if way is None or not step else max(-(-way // step), 1)


def has_a_diagonal(loops: Iterable[Loop]) -> bool:
    """Whether a guard such as `j < i`, on two ids at once, keeps work-items from a long loop."""
    tests = (x for each in loops if not known_trips(each) for x in each.outside.tests())
    sides = (x.operands[1] for each in tests if (x := operation_of(each, "<=", "!=")))
    return any(map(_relates_two_ids, sides))


def _relates_two_ids(value: Polynomial) -> bool:
    """Not as `y * width + x` does, which only flattens them."""
    terms = (factors for factors in value.terms if any(x.value.dimensions for x in factors))
    is_loaded = any(isinstance(each, Unknown) for each in value.leaves())
    return {0, 1} <= value.dimensions and not is_loaded and all(len(x) == 1 for x in terms)

"""How often a loop runs, where the source says so or the host can tell."""

from collections.abc import Iterable
from math import prod

from cltrans.analysis.symbolic.algebra import unwrapped
from cltrans.analysis.symbolic.places import Loop
from cltrans.analysis.symbolic.polynomials import (
    Polynomial,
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

"""Integer divisions by zero, on a driver where their result depends on the code around them.

No way to write the lanes is sure to give what the original gave. So each divisor must be shown
not to be zero: in the kernel, or by the host before the launch.
"""

from collections.abc import Callable

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, polynomials, tree


def divisors_to_check(
    functions: list[tree.Function], values: Callable[[], tk.Values]
) -> list[tk.Polynomial]:
    """Those that a launch must not make zero. Raises an `Obstacle` for one that data may."""
    found: dict[tk.Polynomial, None] = {}
    divisions = (x for each in functions for x in tk.walk(each) if tk.effects.may_trap(x))
    for division in divisions:
        assert isinstance(division, tree.Binary | tree.Assign)
        divisor = division.right if isinstance(division, tree.Binary) else division.value
        if tk.integer_value(divisor) == -1 or 0 not in values().dimensions(division):
            continue
        places = values().evaluations.get(divisor, ())
        unsure = [each.value for each in places if not _is_never_zero(each.value, each.place)]
        is_plain = values().is_followed(divisor) and tk.types.is_integer(divisor.type)
        if not is_plain or not all(each.atoms and tk.is_known_to_host(each) for each in unsure):
            raise Obstacle(
                "this divisor may be zero, and what the driver then gives depends on how it "
                "compiles the kernel; test it first, as in `b ? a / b : 0`",
                division,
            )
        found |= dict.fromkeys(unsure)
    return [*found]


def _is_never_zero(value: tk.Polynomial, place: tk.places.Place) -> bool:
    least, most = place.facts.range(value)
    return least > 0 or most < 0 or any(_excludes(x.test, value) for x in place.guard.below())


def _excludes(test: tk.Polynomial, value: tk.Polynomial) -> bool:
    """Whether the test can only hold where the value is not zero."""
    if both := polynomials.operation_of(test, "&"):
        return any(_excludes(side, value) for side in both.operands)
    unequal = polynomials.operation_of(test, "!=")
    return test == value or bool(unequal and unequal.operands[1] in (value, -value))

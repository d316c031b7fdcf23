"""Divisions whose result, on some drivers, depends on the code around them.

No way to write the lanes is sure to give what the original gave. So each integer divisor must be
shown not to be zero: in the kernel, or by the host before the launch.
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
        divisor = tk.effects.divisor_of(division)
        parts = [each for each in _components(divisor) if not tk.integer_value(each)]
        places = (at for each in parts for at in values().evaluations.get(each, ()))
        unsure = [each.value for each in places if not _is_never_zero(each.value, each.place)]
        is_plain = all(values().is_followed(x) and tk.types.is_integer(x.type) for x in parts)
        if not is_plain or not all(each.atoms and tk.is_known_to_host(each) for each in unsure):
            raise Obstacle(
                "this divisor may be zero, and what the driver then gives depends on how it "
                "compiles the kernel; test it first, as in `b ? a / b : 0`",
                division,
            )
        found |= dict.fromkeys(unsure)
    return [*found]


def require_no_narrowed_division(functions: list[tree.Function]) -> None:
    """In a kernel with floats, the driver may do a division of doubles on those."""
    values = [x for each in functions for x in tk.walk(each) if isinstance(x, tree.Expr)]
    divisions = [each for each in values if _divides_doubles(each)]
    if divisions and any(tk.types.element_of(each.type) == tk.types.FLOAT for each in values):
        raise Obstacle(
            "the driver may do this on floats in the original only, which changes its last bit; "
            "write it on floats, as in `x / 3.0f`",
            divisions[0],
        )


def _divides_doubles(value: tree.Expr) -> bool:
    match value:
        case tree.Binary(op="/") | tree.Call(name="sqrt"):
            return tk.types.element_of(value.type) == tk.types.DOUBLE
        case tree.Assign(op="/="):
            return tk.types.element_of(value.value.type) == tk.types.DOUBLE
    return False


def _components(divisor: tree.Expr) -> list[tree.Expr]:
    """The numbers that a vector is made of, where it is written so."""
    element = tk.types.element_of(divisor.type)
    if isinstance(divisor, tree.VectorLiteral):
        parts = list(divisor.parts)
    elif isinstance(divisor, tree.Convert | tree.Cast) and isinstance(
        divisor.type, tk.types.Vector
    ):
        parts = [divisor.operand]
    else:
        return [divisor]
    # A part that is narrowed on its way in may become zero.
    is_whole = all(tk.types.element_of(each.type) == element for each in parts)
    return [x for each in parts for x in _components(each)] if is_whole else [divisor]


def _is_never_zero(value: tk.Polynomial, place: tk.places.Place) -> bool:
    least, most = place.facts.range(value)
    tests = [each for x in place.guard.below() for each in polynomials.conjuncts(x.test)]
    unequal = filter(None, (polynomials.operation_of(each, "!=") for each in tests))
    is_tested = value in tests or any(each.operands[1] in (value, -value) for each in unequal)
    return least > 0 or most < 0 or is_tested

"""Divisions whose result, on some drivers, depends on the code around them.

No way to write the lanes is sure to give what the original gave. So each integer divisor must be
shown not to be zero: in the kernel, or by the host before the launch.
"""

from collections.abc import Callable

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, polynomials, tree


def divisors_to_check(
    functions: list[tree.Function], values: Callable[[], tk.Values], target: tk.Target
) -> list[tk.Polynomial]:
    """What a launch must not make zero. Raises an `Obstacle` for a divisor that data may."""
    found: list[tk.Polynomial] = []
    divisions = [x for each in functions for x in tk.walk(each) if tk.effects.may_trap(x)]
    if tk.Fault.ZERO_DIVISOR in target.faults:
        found += (x for each in divisions for x in _unless_equal(each, 0, values()))
    if tk.Fault.PAIRED_DIVISIONS in target.faults:
        for each in _remainders_beside_quotients(divisions, values):
            found += _unless_equal(each, 0, values())
            found += _unless_equal(each, -1, values()) if _may_overflow(each, values()) else []
    return [*dict.fromkeys(found)]


def _unless_equal(division: tree.Node, trap: int, values: tk.Values) -> list[tk.Polynomial]:
    """What is zero if the divisor is `trap`, where the kernel does not rule that out."""
    parts = _components(tk.effects.divisor_of(division))
    parts = [each for each in parts if tk.integer_value(each) in (None, trap)]
    places = (at for each in parts for at in values.evaluations.get(each, ()))
    unsure = [at.value - trap for at in places if not _is_never_zero(at.value - trap, at.place)]
    is_plain = all(values.is_followed(x) and tk.types.is_integer(x.type) for x in parts)
    if not is_plain or not all(each.atoms and tk.is_known_to_host(each) for each in unsure):
        raise Obstacle(
            f"this divisor may be {trap or 'zero'}, and what the driver then gives depends on how "
            "it compiles the kernel; test it first, as in `b > 0 ? a / b : 0`",
            division,
        )
    return unsure


def _remainders_beside_quotients(
    divisions: list[tree.Node], values: Callable[[], tk.Values]
) -> list[tree.Node]:
    def divisors(division: tree.Node) -> set[tk.Polynomial | None]:
        """None stands for any that comes from data: two loads may turn out to be one."""
        found = [x.value for x in values().evaluations.get(tk.effects.divisor_of(division), ())]
        is_data = any(isinstance(x, polynomials.Unknown) for each in found for x in each.leaves())
        return {None} if is_data or not found else {*found}

    remainders = [each for each in divisions if getattr(each, "op", "").startswith("%")]
    quotients = {*divisions} - {*remainders} if remainders else set()
    shared = {x for each in quotients for x in divisors(each)}
    return [each for each in remainders if shared and shared & divisors(each)]


def _may_overflow(division: tree.Node, values: tk.Values) -> bool:
    """Whether it may divide the least integer of a signed type."""
    element = tk.types.element_of(tk.effects.divisor_of(division).type)
    assert isinstance(element, tk.types.Scalar)
    places = values.evaluations.get(division.left, ()) if isinstance(division, tree.Binary) else ()
    least = [at.place.facts.range(at.value)[0] for at in places]
    return element.kind == "signed" and not (least and min(least) > element.limits[0])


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

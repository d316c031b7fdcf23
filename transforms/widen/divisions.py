"""Divisions whose result, on some drivers, depends on the code around them.

An integer division traps if its divisor is zero, or is -1 under the least integer. No way to write
the lanes is sure to give what the original then gave. So the kernel must rule that out, or the host
before the launch.
"""

from collections.abc import Callable

from cltrans import toolkit as tk
from cltrans.toolkit import Fault, Obstacle, polynomials, tree

Arithmetic = tree.Binary | tree.Assign


def divisors_to_check(
    functions: list[tree.Function], values: Callable[[], tk.Values], faults: Fault
) -> list[tk.Polynomial]:
    """What a launch must not make zero. Raises an `Obstacle` where data decides a risky trap."""
    found: list[tk.Polynomial] = []
    nodes = [x for each in functions for x in tk.walk(each) if isinstance(x, Arithmetic)]
    divisions = [*filter(tk.effects.may_trap, nodes)]
    may_pair = _may_pair(divisions, faults)
    for division in divisions:
        for trap in _traps(division, values, faults):
            for_host, depends_on_data = _differences(division, trap, values())
            if not (for_host or depends_on_data):
                continue
            is_risky = (Fault.ZERO_DIVISOR in faults and not trap) or (
                Fault.CANCELLED_DIVISIONS in faults and _may_cancel(division, nodes, values())
            )
            # A check costs the host nothing, so it makes one for any pair.
            found += for_host if is_risky or may_pair else []
            is_risky = is_risky or (may_pair and _has_quotient(division, divisions, values()))
            if is_risky and depends_on_data:
                raise Obstacle(
                    f"this divisor may be {trap or 'zero'}, and what the driver then gives depends "
                    f"on how it compiles the kernel; test it first, as in `if (b != {trap})`",
                    division,
                )
    return [*dict.fromkeys(found)]


def _may_pair(divisions: list[Arithmetic], faults: Fault) -> bool:
    """Whether the driver may take a remainder from a quotient, as more of them do on vectors."""
    has_vectors = any(isinstance(each.type, tk.types.Vector) for each in divisions)
    fault = Fault.PAIRED_DIVISIONS | (Fault.CANCELLED_DIVISIONS if has_vectors else Fault(0))
    return bool(faults & fault) and len({each.op[0] for each in divisions}) > 1


def _traps(division: Arithmetic, values: Callable[[], tk.Values], faults: Fault) -> list[int]:
    """The divisors that matter on this driver."""
    if faults & (Fault.CANCELLED_DIVISIONS | Fault.PAIRED_DIVISIONS):
        return [0, -1] if _may_overflow(division, values()) else [0]
    return [0] if Fault.ZERO_DIVISOR in faults else []


def _differences(
    division: Arithmetic, trap: int, values: tk.Values
) -> tuple[list[tk.Polynomial], bool]:
    """Each `divisor - trap` that may be zero and that the host knows, and whether others may."""
    parts = _components(tk.effects.divisor_of(division))
    parts = [each for each in parts if tk.integer_value(each) in (None, trap)]
    plain = [x for x in parts if values.is_followed(x) and tk.types.is_integer(x.type)]
    places = (at for each in plain for at in values.evaluations.get(each, ()))
    unsure = [at.value - trap for at in places if not _is_never_zero(at.value - trap, at.place)]
    known = [each for each in unsure if each.atoms and tk.is_known_to_host(each)]
    return known, len(plain) < len(parts) or len(known) < len(unsure)


def _may_overflow(division: Arithmetic, values: tk.Values) -> bool:
    """Whether it may divide the least integer of a signed type."""
    element = tk.types.element_of(tk.effects.divisor_of(division).type)
    assert isinstance(element, tk.types.Scalar)
    places = values.evaluations.get(_operands(division)[0], ())
    least = [at.place.facts.range(at.value)[0] for at in places]
    return element.kind == "signed" and not (least and min(least) > element.limits[0])


def _may_cancel(division: Arithmetic, others: list[Arithmetic], values: tk.Values) -> bool:
    """Whether a compiler may do without it, as in `a / b * b`, `b / b` and `1 / b`."""
    dividend, divisor = _operands(division)
    products = [_operands(each) for each in others if each.op[0] == "*"]
    factors = [x for each in products if not any(map(tk.integer_value, each)) for x in each]
    return (
        tk.integer_value(dividend) in (0, 1)
        or tk.integer_value(divisor) is not None
        or any(_may_be_equal(divisor, each, values) for each in (dividend, *factors))
    )


def _has_quotient(remainder: Arithmetic, others: list[Arithmetic], values: tk.Values) -> bool:
    divisors = (_operands(x)[1] for x in others if x.op[0] == "/")
    own = _operands(remainder)[1]
    return remainder.op[0] == "%" and any(_may_be_equal(own, each, values) for each in divisors)


def _operands(node: Arithmetic) -> tuple[tree.Expr, tree.Expr]:
    return (node.left, node.right) if isinstance(node, tree.Binary) else (node.target, node.value)


def _may_be_equal(first: tree.Expr, second: tree.Expr, values: tk.Values) -> bool:
    """Whether two integers are made of the same unknowns. Loads from one place count as one."""
    direct = (x for x in values.accesses if not _has_unknowns(x.address))
    loads = {each.node: each.address for each in direct if each.reads}

    def origin(atom: polynomials.Atom) -> object:
        cause = atom.cause if isinstance(atom, polynomials.Unknown) else None
        return loads.get(cause) or tk.as_text(cause) if isinstance(cause, tree.Expr) else atom

    def origins(expr: tree.Expr) -> set[frozenset[object]]:
        parts = (x for x in _components(expr) if tk.types.is_integer(tk.types.element_of(x.type)))
        places = (at for each in parts for at in values.evaluations.get(each, ()))
        return {frozenset(map(origin, at.value.leaves())) for at in places}

    return not values.is_followed(first) or not origins(first).isdisjoint(origins(second))


def _has_unknowns(value: tk.Polynomial) -> bool:
    return any(isinstance(each, polynomials.Unknown) for each in value.leaves())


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

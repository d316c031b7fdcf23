"""Writing a polynomial as an `int` expression. `Ranges` has the host check that it is safe."""

from collections.abc import Mapping
from functools import reduce

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, expression, polynomials, tree, types

from ..analyse.ranges import TESTS, WRAPS, Atom, Operation

Spellings = Mapping[Atom, tree.Expr | tk.Variable | None]  # of ids and trips; None is 0

_OPERATIONS = {
    "min": "min($a, $b)",
    "max": "max($a, $b)",
    "select": "$a ? $b : $c",
    "quotient": "$a / $b",
    "remainder": "$a % $b",
    "&": "$a & $b",
    "|": "$a | $b",
}


def spelled(value: Polynomial, given: Spellings, kernel: tree.Function) -> tree.Expr:
    def of_sum(value: Polynomial) -> tree.Expr:
        total = None
        for monomial, factor in sorted(value.terms.items(), key=_in_reading_order):
            if any(given.get(each, ...) is None for each in monomial):
                continue
            parts = [of_atom(each) for each in sorted(monomial, key=lambda x: x not in given)]
            parts += [expression(str(abs(factor)))] * (abs(factor) != 1 or not parts)
            term = reduce(lambda a, b: expression("$a * $b", a=a, b=b), parts)
            if total:
                total = expression(f"$a {'+' if factor > 0 else '-'} $b", a=total, b=term)
            else:
                total = term if factor > 0 else expression("-$b", b=term)
        return total or expression("0")

    def of_atom(atom: Atom) -> tree.Expr:
        if not isinstance(atom, Operation):
            return _as_int(given.get(atom) or _of_the_launch(atom, kernel))
        if atom.op in WRAPS:
            return of_sum(atom.operands[0])
        if atom.op in TESTS:
            op, room = atom.op, atom.operands[1]
            if op == "<=" and room.terms.get(()) == -1:
                op, room = "<", room + 1
            greater = Polynomial({monomial: n for monomial, n in room.terms.items() if n > 0})
            return expression(f"$a {op} $b", a=of_sum(greater - room), b=of_sum(greater))
        operands = dict(zip("abc", map(of_sum, atom.operands), strict=False))
        return expression(_OPERATIONS[atom.op], **operands)

    return of_sum(value)


def _in_reading_order(term: tuple[polynomials.Monomial, int]) -> tuple[bool, int, bool]:
    """`row * width + column - 1`."""
    monomial, factor = term
    return factor < 0, -len(monomial), not any(each.sources for each in monomial)


def _of_the_launch(atom: Atom, kernel: tree.Function) -> tree.Expr:
    if isinstance(atom, polynomials.GridValue):
        return expression(atom.name)
    assert isinstance(atom, polynomials.Argument)
    _, dot, members = atom.name.partition(".")
    return expression(f"$v{dot}{members}", v=kernel.parameters[atom.position].symbol)


def _as_int(value: tree.Expr | tk.Variable) -> tree.Expr:
    text = "$v" if value.type == types.INT else "(int)$v"
    return tk.copied(expression(text, v=value), {})

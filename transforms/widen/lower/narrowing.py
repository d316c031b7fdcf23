"""Arithmetic that C does in `int`, but whose every step fits 16 bits."""

from collections.abc import Callable
from dataclasses import replace

from cltrans.analysis.intervals import Interval, arithmetic
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import typed
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import per_node

_EXACT_IN_SHORT = ("+", "-", "*", "/", "&", ">>")


def fits_shorts(expr: tree.Binary) -> bool:
    """A constant such as `(1 ? 2 : v) + 3` counts as varying, but has no byte to make a vector."""
    return _short_range(expr) is not None and integer_value(expr) is None


@per_node
def _short_range(expr: tree.Expr) -> Interval | None:
    """Of an `int` that is made of bytes and constants, unless some step may leave a `short`."""
    found: Interval | None = None
    if (number := integer_value(expr)) is not None:
        found = number, number
    elif isinstance(expr, tree.Convert | tree.Cast) and expr.operand.type in (t.CHAR, t.UCHAR):
        found = (t.CHAR if expr.operand.type == t.CHAR else t.UCHAR).limits
    elif isinstance(expr, tree.Binary) and expr.op in _EXACT_IN_SHORT:
        left, right = _short_range(expr.left), _short_range(expr.right)
        by_constant = expr.op in "+-*&" or (
            right and right[0] == right[1] and (expr.op == "/" or right[0] < 16)
        )
        found = arithmetic(expr.op, left, right) if left and right and by_constant else None
    least, most = t.SHORT.limits
    return (
        found if found and expr.type == t.INT and least <= found[0] and found[1] <= most else None
    )


def in_shorts(expr: tree.Expr, widened: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
    """`widened` gives the vector of shorts for a byte."""
    if (number := integer_value(expr)) is not None:
        return expression(f"(short){number}")
    if isinstance(expr, tree.Convert | tree.Cast):
        return widened(expr.operand)
    assert isinstance(expr, tree.Binary)
    return typed(
        replace(expr, left=in_shorts(expr.left, widened), right=in_shorts(expr.right, widened))
    )

"""Arithmetic that C does in `int`, but whose every step fits 16 bits."""

from collections.abc import Callable
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import expression, tree
from cltrans.toolkit import types as t

_EXACT_IN_SHORT = ("+", "-", "*", "/", "&", ">>")


def fits_shorts(expr: tree.Binary) -> bool:
    """A constant such as `(1 ? 2 : v) + 3` counts as varying, but has no byte to make a vector."""
    return _short_range(expr) is not None and tk.integer_value(expr) is None


@tk.visit.per_node
def _short_range(expr: tree.Expr) -> tuple[int, int] | None:
    """Of an `int` that is made of bytes and constants, unless some step may leave a `short`."""
    found: tuple[int, int] | None = None
    if (number := tk.integer_value(expr)) is not None:
        found = number, number
    elif isinstance(expr, tree.Convert | tree.Cast) and expr.operand.type in (t.CHAR, t.UCHAR):
        found = (t.CHAR if expr.operand.type == t.CHAR else t.UCHAR).limits
    elif isinstance(expr, tree.Binary) and expr.op in _EXACT_IN_SHORT:
        left, right = _short_range(expr.left), _short_range(expr.right)
        if left and right and (expr.op in "+-*&" or _divides_alike(expr.op, left, right)):
            found = tk.ranges.limits_of(expr.op.replace("/", "quotient"), left, right)
    least, most = t.SHORT.limits
    return (
        found if found and expr.type == t.INT and least <= found[0] and found[1] <= most else None
    )


def _divides_alike(op: str, left: tuple[int, int], right: tuple[int, int]) -> bool:
    """For `/` and `>>`, which must be by a constant. A shift's count wraps at 16."""
    return left[0] >= 0 and 0 < right[0] == right[1] and (op == "/" or right[0] < 16)


def in_shorts(expr: tree.Expr, widened: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
    """`widened` gives the vector of shorts for a byte."""
    if (number := tk.integer_value(expr)) is not None:
        return expression(f"(short){number}")
    if isinstance(expr, tree.Convert | tree.Cast):
        return widened(expr.operand)
    assert isinstance(expr, tree.Binary)
    return tk.typed(
        replace(expr, left=in_shorts(expr.left, widened), right=in_shorts(expr.right, widened))
    )

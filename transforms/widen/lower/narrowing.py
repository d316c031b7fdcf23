"""Arithmetic that C does in `int`, but whose every step fits 16 bits."""

from collections.abc import Callable
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import expression, tree
from cltrans.toolkit import types as t

_EXACT_IN_16_BITS = ("+", "-", "*", "/", "&", "|", "^", ">>")
Interval = tuple[int, int]


def narrow_type(expr: tree.Binary) -> t.Scalar | None:
    """The 16-bit type that holds all its steps, if there is one."""
    ranges = _ranges(expr)
    # A constant such as `(1 ? 2 : v) + 3` counts as varying, but has no byte to make a vector.
    return _holding(ranges[1]) if ranges and tk.integer_value(expr) is None else None


def _holding(values: Interval) -> t.Scalar | None:
    fitting = (x for x in (t.SHORT, t.USHORT) if _hull(x.limits, values) == x.limits)
    return next(fitting, None)


@tk.visit.per_node
def _ranges(expr: tree.Expr) -> tuple[Interval, Interval] | None:
    """Of an `int` that is made of bytes and constants: its own, and that of all its steps."""
    own: Interval | None = None
    steps: list[Interval] = []
    if (number := tk.integer_value(expr)) is not None:
        own = number, number
    elif isinstance(expr, tree.Convert | tree.Cast) and expr.operand.type in (t.CHAR, t.UCHAR):
        own = (t.CHAR if expr.operand.type == t.CHAR else t.UCHAR).limits
    elif isinstance(expr, tree.Binary) and expr.op in _EXACT_IN_16_BITS:
        left, right = _ranges(expr.left), _ranges(expr.right)
        if left and right and _is_alike(expr.op, left[0], right[0]):
            own = tk.ranges.limits_of(expr.op.replace("/", "quotient"), left[0], right[0])
            steps = [left[1], right[1]]
    if not own or expr.type != t.INT or not _holding(whole := _hull(own, *steps)):
        return None
    return own, whole


def _hull(*ranges: Interval) -> Interval:
    return min(least for least, _ in ranges), max(most for _, most in ranges)


def _is_alike(op: str, left: Interval, right: Interval) -> bool:
    """`/` and `>>` must be by a constant. A shift's count wraps at 16."""
    is_by_a_constant = left[0] >= 0 and 0 < right[0] == right[1]
    return op not in ("/", ">>") or (is_by_a_constant and (op == "/" or right[0] < 16))


def narrowed(
    expr: tree.Expr, type_: t.Scalar, widened: Callable[[tree.Expr], tree.Expr]
) -> tree.Expr:
    """`widened` gives the vector of that type for a byte."""
    if (number := tk.integer_value(expr)) is not None:
        return expression(f"({type_.name}){number}")
    if isinstance(expr, tree.Convert | tree.Cast):
        return widened(expr.operand)
    assert isinstance(expr, tree.Binary)
    left, right = narrowed(expr.left, type_, widened), narrowed(expr.right, type_, widened)
    return tk.typed(replace(expr, left=left, right=right))

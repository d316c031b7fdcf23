"""Conversions of floats that may not fit their integer type, such as `(uchar)300.0f`."""

import re
from collections.abc import Callable

from cltrans.analysis import uniformity
from cltrans.analysis.float_ranges import FloatRanges
from cltrans.analysis.values import Values
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import find

_UNSATURATED = re.compile(r"convert_[a-z]+\d*(_rt.)?")


def unbounded(functions: list[tree.Function], values: Callable[[], Values]) -> list[tree.Expr]:
    """Those that differ between work-items. `values` is called only if there is any conversion."""
    found = [node for each in functions for node in find(each, tree.Expr) if _is_conversion(node)]
    if not found:
        return []
    known = values()
    ranges = FloatRanges(functions, known)
    return [node for node in found if known.dimensions(node) and not _fits(node, ranges)]


def open_conversion(expr: tree.Expr) -> tree.Expr | None:
    """The float that `expr` converts, if a value out of range has more than one usual result.

    To `int` and to 64 bits, processors convert scalars and vectors alike.
    """
    if isinstance(expr, tree.Convert | tree.Cast):
        operand = expr.operand
    elif isinstance(expr, tree.Call) and not expr.callee and _UNSATURATED.fullmatch(expr.name):
        operand = expr.arguments[0]
    else:
        return None
    is_open = t.element_of(expr.type) in (t.CHAR, t.UCHAR, t.SHORT, t.USHORT, t.UINT)
    return operand if is_open and t.is_float(t.element_of(operand.type)) else None


def _is_conversion(node: tree.Expr) -> bool:
    is_compound = isinstance(node, tree.Assign) and t.is_float(node.value.type) and node.op != "="
    converted = (
        uniformity.new_value(node) if is_compound and isinstance(node, tree.Assign) else node
    )
    return open_conversion(converted) is not None


def _fits(conversion: tree.Expr, ranges: FloatRanges) -> bool:
    element, operand = t.element_of(conversion.type), open_conversion(conversion)
    assert isinstance(element, t.Scalar)
    if operand is None:  # a compound assignment
        return False
    (least, most), (low, high, may_be_nan) = element.limits, ranges.of(operand)
    if may_be_nan and element not in (t.UCHAR, t.USHORT):  # for those, both ways give 0
        return False
    if isinstance(conversion, tree.Call) and conversion.name.endswith(("_rte", "_rtp", "_rtn")):
        return least <= low and high <= most
    return least - 1 < low and high < most + 1

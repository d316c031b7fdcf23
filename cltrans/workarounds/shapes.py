"""Tests for the shapes of code that have no cure here."""

import re

from cltrans.analysis import Analyses
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import POWERS_AND_REMAINDERS
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import as_written, find, walk

_LONG_DOUBLES = t.Vector(t.DOUBLE, 8), t.Vector(t.DOUBLE, 16)


def subscripts_a_constant_array(functions: list[tree.Function], analyses: Analyses) -> bool:
    """Other than by a constant, in a program where some kernel takes a `__constant` argument."""
    types = (each.symbol.type for kernel in analyses.module.kernels for each in kernel.parameters)
    if not any(isinstance(each, t.Pointer) and each.space == "constant" for each in types):
        return False
    nodes = (node for each in functions for node in walk(each, lambda n: not _is_fixed_element(n)))
    return any(
        isinstance(node, tree.Name)
        and isinstance(node.type, t.Array | t.Record)
        and t.innermost(node.type).qualifiers.space == "constant"
        for node in nodes
    )


def _is_fixed_element(node: tree.Node) -> bool:
    """As `table[2]` is, which the compiler replaces by its value."""
    if not isinstance(node, tree.Index) or not isinstance(node.type, t.Scalar | t.Vector):
        return False
    while isinstance(node, tree.Index) and integer_value(node.index) is not None:
        node = as_written(node.base)
    return isinstance(node, tree.Name)


def has_vector_remainder(functions: list[tree.Function], _: Analyses) -> bool:
    """By something other than a positive constant."""
    for node in (node for function in functions for node in walk(function)):
        if isinstance(node, tree.Binary) and node.op == "%":
            divisor = node.right
        elif isinstance(node, tree.Assign) and node.op == "%=":
            divisor = node.value
        else:
            continue
        if isinstance(node.type, t.Vector) and (integer_value(as_written(divisor)) or 0) <= 0:
            return True
    return False


def has_eight_doubles(functions: list[tree.Function], _: Analyses) -> bool:
    calls = (call for function in functions for call in find(function, tree.Call))
    return any(each.name in POWERS_AND_REMAINDERS and each.type in _LONG_DOUBLES for each in calls)


def has_vector_conversion(functions: list[tree.Function], _: Analyses) -> bool:
    """Of floats to `uint` or a narrower type, without saturation."""
    return _converts_float_vectors(functions, r"convert_(u?char|u?short|uint)\d+(_rt.)?")


def has_vector_saturation(functions: list[tree.Function], _: Analyses) -> bool:
    return _converts_float_vectors(functions, r"convert_(char|short|uint)\d+_sat(_rt.)?")


def _converts_float_vectors(functions: list[tree.Function], pattern: str) -> bool:
    return any(
        re.fullmatch(pattern, call.name) and t.is_float(t.element_of(call.arguments[0].type))
        for function in functions
        for call in find(function, tree.Call)
    )

"""Shapes in which a compiler may go wrong once it sees that only a value's low bits are kept."""

from collections.abc import Iterator

from cltrans.analysis import Analyses
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import as_written, walk

_KEEP_LOW_BITS = ("+", "-", "*", "&", "|", "^")


def negates_a_short(functions: list[tree.Function], _: Analyses) -> bool:
    """Into a variable. A store to memory drops the stray bit."""
    return any(
        t.element_of(type_) == t.SHORT and is_variable and any(map(_negates, _low_parts(value)))
        for type_, is_variable, value in _writes(functions)
    )


def keeps_half_of_a_double(functions: list[tree.Function], _: Analyses) -> bool:
    return any(
        t.is_integer(type_)
        and type_.bits <= 32
        and any(map(_is_extreme_as_bits, _low_parts(value)))
        for type_, _is_variable, value in _writes(functions)
    )


def _writes(functions: list[tree.Function]) -> Iterator[tuple[t.Type, bool, tree.Expr]]:
    """The type that is written, whether that is a variable, and the value."""
    for node in (node for function in functions for node in walk(function)):
        if isinstance(node, tree.Assign):
            yield node.target.type, isinstance(node.target, tree.Name), node.value
        elif isinstance(node, tree.Declarator) and node.initializer:
            yield node.symbol.type, True, node.initializer


def _low_parts(value: tree.Expr) -> Iterator[tree.Node]:
    """The parts whose low bits alone decide those of the value."""

    def passes_bits_on(node: tree.Node) -> bool:
        if isinstance(node, tree.Binary):
            return node.op in _KEEP_LOW_BITS
        if isinstance(node, tree.Call):
            return node.name.startswith("convert_") and "_sat" not in node.name
        return isinstance(node, tree.Cast | tree.Convert | tree.Unary | tree.Conditional)

    return walk(value, passes_bits_on)


def _negates(node: tree.Node) -> bool:
    if not isinstance(node, tree.Expr) or not t.is_integer(t.element_of(node.type)):
        return False
    if isinstance(node, tree.Binary):
        left, right = integer_value(node.left), integer_value(node.right)
        is_negation = left == 0 if node.op == "-" else node.op in "*/" and -1 in (left, right)
        return is_negation and None in (left, right)
    return isinstance(node, tree.Unary) and node.op == "-" and integer_value(node) is None


def _is_extreme_as_bits(node: tree.Node) -> bool:
    if not isinstance(node, tree.Call) or node.name not in ("as_long", "as_ulong"):
        return False
    return getattr(as_written(node.arguments[0]), "name", "") in ("fmin", "fmax")

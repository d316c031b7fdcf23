"""Shapes in which a compiler may go wrong once it reasons about a value's bits."""

from collections.abc import Iterator

from cltrans.analysis import Analyses
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import as_written, children, walk
from cltrans.workarounds.flows import traced

_AS_HALVES = ("as_int", "as_uint")  # of doubles
_TO_FLOATS = ("convert_float", "convert_double")
_PASS_BITS_ON = tree.Cast | tree.Convert | tree.Unary | tree.Conditional | tree.Member
_KEEP_LOW_BITS = ("+", "-", "*", "&", "|", "^")


def negates_a_short(functions: list[tree.Function], _: Analyses) -> bool:
    """Into a variable. A store to memory drops the stray bit."""
    return any(
        t.element_of(type_) == t.SHORT and is_variable and any(map(_negates, _low_parts(value)))
        for type_, is_variable, value in _writes(functions)
    )


def keeps_half_of_a_double(functions: list[tree.Function], _: Analyses) -> bool:
    """As in `(uint)as_ulong(fmax(a, b))`, also by way of variables and helpers."""
    nodes = [node for function in functions for node in walk(function)]
    if not any(map(_is_extreme_double, nodes)):
        return False
    cut = [value for type_, _, value in _writes(functions) if _is_32_bits_or_less(type_)]
    cut += [each for each in nodes if isinstance(each, tree.Expr) and _keeps_low_bits_only(each)]
    read = [
        each.arguments[0]
        for each in traced(cut, nodes, _low_parts)
        if isinstance(each, tree.Call) and each.name.startswith(("as_long", "as_ulong"))
    ]
    read += [
        x.arguments[0] for x in nodes if isinstance(x, tree.Call) and x.name.startswith(_AS_HALVES)
    ]
    return any(map(_is_extreme_double, traced(read, nodes, _same_floats)))


def reads_bits_of_a_conversion(functions: list[tree.Function], _: Analyses) -> bool:
    """As in `as_uint((float)(a != b))`, also by way of variables and helpers."""
    nodes = [node for function in functions for node in walk(function)]
    calls = (each for each in nodes if isinstance(each, tree.Call))
    read = [x.arguments[0] for x in calls if x.name.startswith("as_") and _is_to_bits(x)]
    return any(map(_is_from_an_integer, traced(read, nodes, _same_floats)))


def converts_extended_chars(functions: list[tree.Function], _: Analyses) -> bool:
    """As in `convert_float4(convert_uint4(chars))`, also by way of variables and helpers."""
    nodes = [node for function in functions for node in walk(function)]
    calls = (x for x in nodes if isinstance(x, tree.Call) and x.name.startswith(_TO_FLOATS))
    given = (each.arguments[0] for each in calls if isinstance(each.type, t.Vector))
    unsigned = [each for each in given if t.element_of(each.type) in (t.UINT, t.ULONG)]
    parts = traced(unsigned, nodes, _same_integers)
    return any(isinstance(x, tree.Expr) and t.element_of(x.type) == t.CHAR for x in parts)


def _same_integers(value: tree.Expr) -> Iterator[tree.Node]:
    """The parts that it may be a copy of, with their sign extended."""
    pending = [value]
    while pending:
        element = t.element_of(t.innermost((part := pending.pop()).type))
        if not t.is_integer(element) or element in (t.UCHAR, t.USHORT):
            continue
        yield part
        match part:
            case tree.Conditional():
                pending += part.then, part.otherwise
            case tree.Index():
                pending.append(as_written(part.base))
            case tree.Call():
                is_copy = part.name.startswith(("convert_", "as_", "select"))
                pending += part.arguments[: 2 * is_copy]
            case _ if not isinstance(part, tree.Binary | tree.Unary):
                pending += [each for each in children(part) if isinstance(each, tree.Expr)]


def _same_floats(value: tree.Expr) -> Iterator[tree.Node]:
    return walk(value, _hands_a_float_on)


def _is_to_bits(call: tree.Call) -> bool:
    is_of_floats = t.element_of(call.arguments[0].type) == t.FLOAT if call.arguments else False
    return is_of_floats and t.is_integer(t.element_of(call.type))


def _hands_a_float_on(node: tree.Node) -> bool:
    """Unchanged, so that a compiler may see through it."""
    if isinstance(node, tree.Call):
        return node.name == "select" or node.name.startswith(("convert_", "as_"))
    is_arithmetic = isinstance(node, tree.Binary) and node.op != ","
    return isinstance(node, tree.Expr) and not is_arithmetic and not t.is_integer(node.type)


def _is_from_an_integer(node: tree.Node) -> bool:
    if not isinstance(node, tree.Convert | tree.Cast | tree.Call | tree.VectorLiteral):
        return False
    if isinstance(node, tree.Call) and not node.name.startswith("convert_"):
        return False
    operands = (each for each in children(node) if isinstance(each, tree.Expr))
    return t.element_of(node.type) == t.FLOAT and any(
        t.is_integer(t.element_of(each.type)) and integer_value(each) is None for each in operands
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
        return isinstance(node, _PASS_BITS_ON)

    return walk(value, passes_bits_on)


def _negates(node: tree.Node) -> bool:
    if not isinstance(node, tree.Expr) or not t.is_integer(t.element_of(node.type)):
        return False
    if isinstance(node, tree.Binary):
        left, right = integer_value(node.left), integer_value(node.right)
        is_negation = left == 0 if node.op == "-" else node.op in "*/" and -1 in (left, right)
        return is_negation and None in (left, right)
    return isinstance(node, tree.Unary) and node.op == "-" and integer_value(node) is None


def _is_extreme_double(node: tree.Node) -> bool:
    if not isinstance(node, tree.Call) or node.name not in ("fmin", "fmax"):
        return False
    return t.element_of(node.type) == t.DOUBLE


def _is_32_bits_or_less(type_: t.Type) -> bool:
    element = t.element_of(type_)
    return t.is_integer(element) and element.bits <= 32


def _keeps_low_bits_only(value: tree.Expr) -> bool:
    if isinstance(value, tree.Binary) and value.op == "&":
        masks = (integer_value(each) for each in (value.left, value.right))
        return any(each is not None and 0 <= each < 1 << 32 for each in masks)
    is_conversion = isinstance(value, tree.Cast | tree.Convert | tree.Call)
    return is_conversion and _is_32_bits_or_less(value.type)

"""A vector or a struct as a list of scalars, and a vector operation as one on each of them."""

import re

from cltrans.analysis.uniformity import Uniformity
from cltrans.rewrite.templates import call, expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import PREDICATES, Kind, kind_of
from cltrans.syntax.check import components, initialized, typed
from cltrans.syntax.check.operators import COMPARISONS, LOGICAL, SHIFTS
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import as_written, children

Leaf = tuple[tuple[str, ...], t.Type]  # the members that lead to it, and its type
_MOST_LEAVES = 32
_MOST_CELLS = 4
_VECTOR_ACCESS = re.compile(r"v(?:load|store)([234])")
_CONVERSION = re.compile(r"(convert|as)_[a-z]+\d+((?:_sat)?(?:_rt.)?)")


def members(type_: t.Type) -> list[tuple[str, t.Type]]:
    if isinstance(type_, t.Vector):
        names = "xyzw" if type_.length <= 4 else [f"s{n:x}" for n in range(16)]
        return [(name, type_.element.plain) for name in names[: type_.length]]
    return list(type_.layout.fields or ()) if isinstance(type_, t.Record) else []


def leaves(type_: t.Type) -> list[Leaf]:
    if not isinstance(type_, t.Vector | t.Record):
        return [((), type_.plain)]
    return [((name, *path), leaf) for name, inner in members(type_) for path, leaf in leaves(inner)]


def is_divisible(type_: t.Type) -> bool:
    if isinstance(type_, t.Vector):
        return type_.element != t.HALF
    if not isinstance(type_, t.Record) or type_.layout.keyword != "struct":
        return False
    is_plain = all(
        name
        and not inner.qualifiers.const
        and (isinstance(inner, t.Scalar | t.Pointer) or is_divisible(inner))
        for name, inner in members(type_)
    )
    return (
        is_plain
        and bool(type_.alias or type_.layout.tag)
        and 0 < len(leaves(type_)) <= _MOST_LEAVES
    )


def selected(member: tree.Member) -> list[int] | None:
    """The positions among its base's leaves. None for the hidden fourth of three components."""
    whole = member.base.type
    if isinstance(whole, t.Vector):
        picked = components(member.name, whole.length) or []
        return picked if max(picked) < whole.length else None
    return [n for n, (path, _) in enumerate(leaves(whole)) if path[0] == member.name]


def reached(whole: tree.Expr) -> list[tree.Expr]:
    """The leaves, as members of an expression that may be repeated."""
    found = []
    for path, _ in leaves(whole.type):
        part = as_written(whole)
        for name in path:
            part = typed(tree.Member(part, name))
        found.append(part)
    return found


def cells(access: tree.Expr, shapes: Uniformity, is_store: bool) -> list[tree.Expr] | None:
    """The few scalars of one type that it accesses, where the next lane's come right after them."""
    if isinstance(access, tree.Call) and (found := _VECTOR_ACCESS.fullmatch(access.name)):
        *_, index, pointer = access.arguments
        count, steps = int(found[1]), (shapes.of(index), shapes.of(pointer))
        index = as_written(index)
        if (
            access.callee
            or steps[0].stride is None
            or steps[1].stride != count * (1 - steps[0].stride)
        ):
            return None
        first = (
            pointer
            if integer_value(index) == 0
            else expression(f"$p + (size_t)$i * {count}", p=pointer, i=index)
        )
        return [expression(f"$p[{at}]", p=first) for at in range(count)]
    if not isinstance(access, tree.Index | tree.Dereference) or not is_divisible(access.type):
        return None
    sizes = [each.size or 0 for _, each in leaves(access.type)]
    is_small = len(set(sizes)) == 1 and 2 <= len(sizes) <= _MOST_CELLS
    has_gaps = sum(sizes) != access.type.size or len({each for _, each in leaves(access.type)}) > 1
    if not is_small or (is_store and has_gaps) or access.type.qualifiers.volatile:
        return None
    return (
        reached(access)
        if shapes.of(
            typed(tree.AddressOf(access)) if isinstance(access, tree.Index) else access.pointer
        ).stride
        == 1
        else None
    )


def joined(type_: t.Type, parts: list[tree.Expr]) -> tree.Expr:
    if isinstance(type_, t.Vector):
        return typed(tree.VectorLiteral(tuple(parts), type=type_.plain))
    if not isinstance(type_, t.Record):
        return parts[0]
    items, at = [], 0
    for _, inner in members(type_):
        items.append(joined(inner, parts[at : (at := at + len(leaves(inner)))]))
    values = initialized(tree.InitList(tuple(items)), type_)
    assert isinstance(values, tree.InitList)
    return typed(tree.CompoundLiteral(values, type=type_.plain))


def as_type(value: tree.Expr, type_: t.Type) -> tree.Expr:
    value = as_written(value)
    return value if value.type == type_ else expression("($T)$v", T=type_.plain, v=value)


def is_spread_bool(node: tree.Node) -> bool:
    """Whether `true` fills a vector with 1 or with -1 depends on the place and on the driver."""
    given = [as_written(each).type for each in children(node) if isinstance(each, tree.Expr)]
    return given == [t.BOOL] and isinstance(getattr(node, "type", None), t.Vector)


def is_by_component(expr: tree.Expr) -> bool:
    """Whether `component` can stand for it."""
    if not isinstance(expr.type, t.Vector) or getattr(expr, "op", "") == ",":
        return False
    if any(is_spread_bool(operand) for operand in children(expr)):
        return False
    if not isinstance(expr, tree.Call):
        return isinstance(expr, tree.Unary | tree.Binary | tree.Conditional)
    kind = kind_of(expr)
    if kind and _CONVERSION.fullmatch(expr.name):
        source = expr.arguments[0].type
        is_alike = isinstance(source, t.Vector) and source.length == expr.type.length
        return is_alike and (expr.name[0] == "c" or source.size == expr.type.size)
    return kind is not None and (kind is Kind.ELEMENTWISE or expr.name in ("select", *PREDICATES))


def component(expr: tree.Expr, given: list[tree.Expr]) -> tree.Expr:
    """One component of a vector operation, from that component of each operand."""
    assert isinstance(expr.type, t.Vector)
    element, holes = expr.type.element, dict(zip("abc", given, strict=False))
    match expr:
        case tree.Unary():
            text = "-!$a" if expr.op == "!" else f"{expr.op}$a"
        case tree.Binary(op=op) if op in LOGICAL:
            text = f"-(($a != 0) {op[0]} ($b != 0))"
        case tree.Binary(op=op) if op in COMPARISONS:
            text = f"-($a {op} $b)"
        case tree.Binary(op=op):
            text = (
                f"$a {op} ($b & {element.bits - 1})"
                if op in SHIFTS and element.bits < 32
                else f"$a {op} $b"
            )
        case tree.Conditional():
            test = _top_bit(given[0]) if isinstance(expr.condition.type, t.Vector) else given[0]
            text, holes = "$a ? $b : $c", holes | {"a": test}
        case tree.Call(name="select"):
            text, holes = "$c ? $b : $a", holes | {"c": _top_bit(given[2])}
        case _:
            assert isinstance(expr, tree.Call)
            found = _CONVERSION.fullmatch(expr.name)
            value = call(f"{found[1]}_{element.name}{found[2]}" if found else expr.name, *given)
            text, holes = "-$a" if expr.name in PREDICATES else "$a", {"a": value}
    return as_type(expression(text, **holes), element)


def _top_bit(value: tree.Expr) -> tree.Expr:
    inner = as_written(value.operand) if isinstance(value, tree.Cast) else value
    is_negated = isinstance(inner, tree.Unary) and inner.op == "-"
    if (
        is_negated
        and getattr(test := as_written(getattr(inner, "operand", inner)), "op", "") in COMPARISONS
    ):
        return test
    assert isinstance(value.type, t.Scalar)
    return expression("$v < 0", v=as_type(value, t.signed(value.type.bits)))

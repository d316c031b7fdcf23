"""The type of one expression, given its operands' types."""

from collections.abc import Callable
from typing import Any, TypeVar

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import builtin
from cltrans.syntax.builtins.constants import SIZE_T
from cltrans.syntax.check import operators
from cltrans.syntax.check.conversions import assigned, converted, read, value_type
from cltrans.syntax.check.initializers import initialized, vector_parts
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import as_written, update

E = TypeVar("E", bound=tree.Expr)


def typed(expr: E) -> E:
    """Give `expr` its type and its operands their conversions. They must be typed already."""
    rule = _RULES.get(type(expr))
    return update(expr, **rule(expr)) if rule else expr


def components(selector: str, length: int) -> list[int] | None:
    """The positions that `.xyz`, `.s01` or `.hi` select from a vector."""
    every = list(range(4 if length == 3 else length))
    half = len(every) // 2
    halves = {"lo": every[:half], "hi": every[half:], "even": every[::2], "odd": every[1::2]}
    if selector in halves:
        return halves[selector]
    numbered = selector[0] in "sS"
    letters = selector[1:].lower() if numbered else selector
    for alphabet in ("0123456789abcdef",) if numbered else ("xyzw", "rgba"):
        found = [alphabet.find(letter) for letter in letters]
        if len(found) in (1, *t.VECTOR_LENGTHS) and all(0 <= n < length for n in found):
            return found
    return None


_Changes = dict[str, Any]


def _unary(expr: tree.Unary) -> _Changes:
    type_ = value_type(expr.operand)
    if isinstance(type_, t.Unknown):
        return {"type": t.UNKNOWN}
    if expr.op == "!" and isinstance(type_, t.Scalar | t.Vector | t.Pointer):
        return {"operand": read(expr.operand), "type": operators.truth_type(type_)}
    element = t.element_of(type_)
    if not isinstance(element, t.Scalar) or (expr.op == "~" and element.kind == "float"):
        raise expr.error(f"'{expr.op}' does not apply to '{type_name(type_)}'")
    result = t.promoted(type_) if isinstance(type_, t.Scalar) else type_
    return {"operand": converted(expr.operand, result), "type": result}


def _pointee(expr: tree.Expr, pointer: t.Type) -> t.Type:
    if isinstance(pointer, t.Unknown):
        return t.UNKNOWN
    if not isinstance(pointer, t.Pointer):
        raise expr.error(f"'{type_name(pointer)}' is not a pointer or an array")
    return pointer.target


def _dereference(expr: tree.Dereference) -> _Changes:
    return {"pointer": read(expr.pointer), "type": _pointee(expr, value_type(expr.pointer))}


def _address_of(expr: tree.AddressOf) -> _Changes:
    if isinstance(expr.operand, tree.AddressOf):
        raise expr.error("an address has no address")
    return {"type": t.Pointer(expr.operand.type)}


def _index(expr: tree.Index) -> _Changes:
    base, index = value_type(expr.base), value_type(expr.index)
    if isinstance(index, t.Pointer):
        base, index = index, base
    if not t.is_integer(index) and not isinstance(index, t.Unknown):
        raise expr.error(f"a subscript must be an integer, not '{type_name(index)}'")
    if isinstance(base, t.Vector):
        type_: t.Type = base.element.qualified(expr.base.type.qualifiers)
    else:
        type_ = _pointee(expr, base)
    return {"base": read(expr.base), "index": read(expr.index), "type": type_}


def _member(expr: tree.Member) -> _Changes:
    base = read(expr.base)
    whole = _pointee(expr, base.type) if expr.arrow else base.type
    type_: t.Type | None = t.UNKNOWN if isinstance(whole, t.Unknown) else None
    if isinstance(whole, t.Record):
        type_ = whole.member(expr.name)
    elif isinstance(whole, t.Vector) and (picked := components(expr.name, whole.length)):
        type_ = t.Vector(whole.element, len(picked)) if picked[1:] else whole.element
    if type_ is None:
        raise expr.error(f"'{type_name(whole.plain)}' has no member '{expr.name}'")
    return {"base": base, "type": type_.qualified(whole.qualifiers)}


def _signature(
    expr: tree.Expr, op: str, left: tree.Expr, right: tree.Expr
) -> tuple[t.Type, t.Type, t.Type]:
    sides = value_type(left), value_type(right)
    found = operators.signature(op, *sides)
    if found is None:
        raise expr.error(f"'{op}' does not apply to " + _pair(*sides))
    return found


def _pair(left: t.Type, right: t.Type) -> str:
    return f"'{type_name(left)}' and '{type_name(right)}'"


def _binary(expr: tree.Binary) -> _Changes:
    left, right, result = _signature(expr, expr.op, expr.left, expr.right)
    return {
        "left": converted(expr.left, left),
        "right": converted(expr.right, right),
        "type": result,
    }


def _modified(expr: tree.Expr, target: tree.Expr) -> t.Type:
    """The type of `target`, which must be something that can be assigned to."""
    is_variable = isinstance(target, tree.Name) and isinstance(target.symbol, Variable)
    is_object = is_variable or isinstance(target, tree.Index | tree.Dereference | tree.Member)
    if isinstance(target.type, t.Array) or not (is_object or isinstance(target.type, t.Unknown)):
        raise expr.error("this cannot be assigned to")
    own = target.type.qualifiers
    if own.const or own.space == "constant" or t.has_const_member(target.type):
        raise expr.error("this is read-only")
    return target.type.plain


def _assign(expr: tree.Assign) -> _Changes:
    type_ = _modified(expr, expr.target)
    if expr.op == "=":
        return {"value": assigned(expr.value, type_), "type": type_}
    _, right, result = _signature(expr, expr.op[:-1], expr.target, expr.value)
    if operators.lanes(result) > operators.lanes(type_):
        raise expr.error(f"'{expr.op}' does not apply to " + _pair(type_, result))
    return {"value": converted(expr.value, right), "type": type_}


def _conditional(expr: tree.Conditional) -> _Changes:
    test, then, otherwise = map(value_type, (expr.condition, expr.then, expr.otherwise))
    type_ = operators.balanced(then, otherwise)
    if any(isinstance(part, t.Unknown) for part in (test, then, otherwise)):
        type_ = t.UNKNOWN
    elif isinstance(test, t.Vector) and isinstance(type_, t.Scalar):
        scalars = [side for side in (then, otherwise) if isinstance(side, t.Scalar)]
        type_ = t.Vector(max(scalars, key=t.rank), test.length)
    elif pointers := [side for side in (then, otherwise) if isinstance(side, t.Pointer)]:
        type_ = max(pointers, key=lambda p: (p.target != t.VOID, p.target.qualifiers.const))
    elif type_ is None and then == otherwise:
        type_ = then
    parts = {operators.lanes(part) for part in (test, then, otherwise)}
    if type_ is None or not (isinstance(type_, t.Unknown) or parts <= {1, operators.lanes(type_)}):
        by = f" by '{type_name(test)}'" if isinstance(test, t.Vector) else ""
        raise expr.error(f"'?:' cannot choose between {_pair(then, otherwise)}{by}")
    return {
        "condition": read(expr.condition),
        "then": converted(expr.then, type_),
        "otherwise": converted(expr.otherwise, type_),
        "type": type_,
    }


def _cast(expr: tree.Cast) -> _Changes:
    source = value_type(expr.operand)
    if isinstance(source, t.Vector) and isinstance(expr.type, t.Scalar | t.Pointer):
        raise expr.error(f"cannot cast '{type_name(source)}' to '{type_name(expr.type)}'")
    return {"operand": read(expr.operand)}


def _call(expr: tree.Call) -> _Changes:
    given = expr.arguments
    if expr.callee is None:
        return _builtin_call(expr)
    if any("overloadable" in attribute for attribute in expr.callee.attributes):
        return {"arguments": tuple(map(read, given)), "type": t.UNKNOWN}
    wanted = expr.callee.parameters
    if len(given) != len(wanted):
        raise expr.error(f"'{expr.name}' takes {len(wanted)} arguments, not {len(given)}")
    return {"arguments": tuple(map(assigned, given, wanted)), "type": expr.callee.type.plain}


def _builtin_call(expr: tree.Call) -> _Changes:
    """Type a call of a built-in.

    A call that fits no overload may still be a vendor's, so it is unknown and not an error.
    """
    function = builtin(expr.name)
    overload = function and function.resolve(tuple(map(value_type, expr.arguments)))
    if overload and expr.name.startswith("convert_"):
        source = value_type(expr.arguments[0])
        fits = operators.lanes(source) == operators.lanes(overload.result)
        overload = overload if fits or isinstance(source, t.Unknown) else None
    parameters = dict(enumerate(overload.parameters if overload else ()))
    arguments = tuple(
        converted(argument, wanted)
        if isinstance(wanted := parameters.get(position), t.Scalar | t.Vector)
        else read(argument)
        for position, argument in enumerate(expr.arguments)
    )
    result = overload.result if overload else t.UNKNOWN
    if isinstance(result, t.Pointer) and isinstance(given := arguments[0].type, t.Pointer):
        result = t.Pointer(given.target.qualified(t.Qualifiers(expr.name.removeprefix("to_"))))
    return {"arguments": arguments, "type": result}


def _vector_literal(expr: tree.VectorLiteral) -> _Changes:
    vector = expr.type
    if not isinstance(vector, t.Vector):
        raise expr.error(f"'{type_name(vector)}' is not a vector type")
    types = [value_type(part) for part in expr.parts]
    count = sum(map(operators.lanes, types))
    if count not in (1, vector.length) and t.UNKNOWN not in types:
        raise expr.error(f"'{vector.name}' needs {vector.length} values, not {count}")
    # A lone `true` fills the vector with -1, which a conversion to the element would hide.
    parts = (read(expr.parts[0]),) if types == [t.BOOL] else vector_parts(expr.parts, vector)
    return {"parts": parts}


def _compound_literal(expr: tree.CompoundLiteral) -> _Changes:
    initializer = initialized(expr.initializer, expr.type)
    is_array = isinstance(expr.type, t.Array)
    return {"initializer": initializer, "type": initializer.type if is_array else expr.type}


def _size_of(expr: tree.SizeOf) -> _Changes:
    subject = as_written(expr.operand).type if expr.operand else expr.subject
    return {"subject": subject, "type": SIZE_T}


_RULES: dict[type[tree.Expr], Callable[[Any], _Changes]] = {
    tree.Name: lambda expr: {"type": expr.symbol.type},
    tree.Unary: _unary,
    tree.Dereference: _dereference,
    tree.AddressOf: _address_of,
    tree.Increment: lambda expr: {"type": _modified(expr, expr.target)},
    tree.Binary: _binary,
    tree.Assign: _assign,
    tree.Conditional: _conditional,
    tree.Cast: _cast,
    tree.Call: _call,
    tree.Index: _index,
    tree.Member: _member,
    tree.VectorLiteral: _vector_literal,
    tree.CompoundLiteral: _compound_literal,
    tree.SizeOf: _size_of,
}

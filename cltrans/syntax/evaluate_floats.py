"""The integer that floating-point constants convert to, as in `(int)(64 * 1.5f)`."""

import math
import operator
import struct
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# Only those that every driver must get exactly right.
_BUILTINS: dict[str, Callable[..., Any]] = {
    "floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "rint": round, "fabs": abs,
    "round": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)), "fmin": min, "fmax": max,
}  # fmt: skip


class _NotConstantError(Exception):
    pass


def truncated(
    expr: tree.Expr,
    integer: Callable[[tree.Expr], int | None],
    definitions: Mapping[Symbol, tree.Expr],
) -> int | None:
    """None unless it is constant, and the same whether or not the compiler fuses `a * b + c`.

    `integer` evaluates its integer parts, and `definitions` holds the constant float variables.
    """

    @cache
    def value(node: tree.Expr, fuses: bool) -> Fraction:
        return _rounded(exact(node, fuses), node.type)

    def exact(node: tree.Expr, fuses: bool) -> Any:
        match node:
            case tree.Expr() if t.is_integer(node.type) and (number := integer(node)) is not None:
                return Fraction(number)
            case tree.Literal(value=float(real)):
                return Fraction(real)
            case tree.Name() if node.symbol in definitions:
                return value(definitions[node.symbol], fuses)
            case tree.Convert() | tree.Cast() if t.is_float(node.type):
                return value(node.operand, fuses)
            case tree.Unary(op="+" | "-") if t.is_float(node.type):
                return _OPERATORS[node.op](0, value(node.operand, fuses))
            case tree.Binary() if node.op in _OPERATORS and t.is_float(node.type):
                sides = node.left, node.right
                products = (x for x in sides if isinstance(x, tree.Binary) and x.op == "*")
                fused = next(products, None) if fuses and node.op in "+-" else None
                operands = ((exact if x is fused else value)(x, fuses) for x in sides)
                return _OPERATORS[node.op](*operands)
            case tree.Call(callee=None) if node.name in _BUILTINS:
                return Fraction(_BUILTINS[node.name](*(value(x, fuses) for x in node.arguments)))
        raise _NotConstantError

    try:
        plain, contracted = (math.trunc(value(expr, fuses)) for fuses in (False, True))
    except (_NotConstantError, ArithmeticError, TypeError):
        return None
    return plain if plain == contracted else None


def _rounded(number: Fraction, type_: t.Type) -> Fraction:
    if type_ == t.FLOAT:
        return Fraction(struct.unpack("f", struct.pack("f", float(number)))[0])
    if type_ == t.DOUBLE or t.is_integer(type_):
        return Fraction(float(number)) if type_ == t.DOUBLE else number
    raise _NotConstantError

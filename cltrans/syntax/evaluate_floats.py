"""The integers that floating-point constants give, as in `(int)(64 * 1.5f)` and `0.5f < 1`."""

import math
import operator
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from typing import Any

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.arithmetic import INTEGERS
from cltrans.syntax.symbols import Symbol

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# Only those that every driver must get exactly right.
_BUILTINS: dict[str, Callable[..., Any]] = {
    "floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "rint": round, "fabs": abs,
    "round": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)), "fmin": min, "fmax": max,
}  # fmt: skip
_LEAST_NORMAL = Fraction(1, 1 << 126)  # a driver may take anything smaller for zero


class _NotConstantError(Exception):
    pass


class Floats:
    """`integer` evaluates the integer parts, and `definitions` holds the constant float variables.

    An answer is None unless it is constant, and the same whether or not `a * b + c` is fused.
    """

    def __init__(
        self, integer: Callable[[tree.Expr], int | None], definitions: Mapping[Symbol, tree.Expr]
    ) -> None:
        self.integer, self.definitions = integer, definitions

    def truncated(self, expr: tree.Expr) -> int | None:
        compilers = [_Compiler(self, fuses) for fuses in (False, True)]
        return _agreed(compilers, lambda each: math.trunc(each.value(expr)))

    def compared(self, op: str, left: tree.Expr, right: tree.Expr | None = None) -> int | None:
        """With zero, if there is no `right`.

        The last bit can decide it, so it must also hold without doubles and tiny numbers.
        """

        def outcome(compiler: _Compiler) -> int:
            excess = compiler.value(left) - (compiler.value(right) if right else 0)
            if any(0 < abs(each) < _LEAST_NORMAL for each in compiler.values.values()):
                raise _NotConstantError
            return INTEGERS.binary(op, excess.numerator, 0, t.INT)

        ways = product((False, True), repeat=2)
        return _agreed([_Compiler(self, fuses, doubles) for fuses, doubles in ways], outcome)


@dataclass
class _Compiler:
    """One way in which a compiler may work out a float."""

    floats: Floats
    fuses: bool  # `a * b + c`
    has_doubles: bool = True
    values: dict[tree.Expr, Fraction] = field(default_factory=dict)

    def value(self, node: tree.Expr) -> Fraction:
        if node not in self.values:
            type_ = t.FLOAT if node.type == t.DOUBLE and not self.has_doubles else node.type
            self.values[node] = _rounded(self._exact(node), type_)
        return self.values[node]

    def _exact(self, node: tree.Expr) -> Any:
        if t.is_integer(node.type) and (number := self.floats.integer(node)) is not None:
            return Fraction(number)
        match node:
            case tree.Literal(value=float(real)) if node.type != t.FLOAT or not _is_tie(real):
                return Fraction(real)
            case tree.Name() if node.symbol in self.floats.definitions:
                return self.value(self.floats.definitions[node.symbol])
            case tree.Convert() | tree.Cast() if t.is_float(node.type):
                return self.value(node.operand)
            case tree.Unary(op="+" | "-") if t.is_float(node.type):
                return _OPERATORS[node.op](0, self.value(node.operand))
            case tree.Binary() if node.op in _OPERATORS and t.is_float(node.type):
                sides = node.left, node.right
                products = (x for x in sides if isinstance(x, tree.Binary) and x.op == "*")
                fused = next(products, None) if self.fuses and node.op in "+-" else None
                left, right = [self._exact(x) if x is fused else self.value(x) for x in sides]
                return _OPERATORS[node.op](left, right)
            case tree.Conditional() if (test := self.floats.integer(node.condition)) is not None:
                return self.value(node.then if test else node.otherwise)
            case tree.Call(callee=None) if node.name in _BUILTINS:
                return Fraction(_BUILTINS[node.name](*[self.value(x) for x in node.arguments]))
        raise _NotConstantError


def _agreed(compilers: list[_Compiler], answer: Callable[[_Compiler], int]) -> int | None:
    try:
        answers = {answer(each) for each in compilers}
    except (_NotConstantError, ArithmeticError, TypeError):
        return None
    return answers.pop() if len(answers) == 1 else None


def _is_tie(real: float) -> bool:
    """Halfway between two floats. The literal's digits, which it has lost, would decide."""
    return math.frexp(real)[0] * (1 << 24) % 1 == 0.5


def _rounded(number: Fraction, type_: t.Type) -> Fraction:
    if type_ == t.FLOAT:
        # Rounding to a double first could turn a number near a tie into the tie.
        step = Fraction(2) ** (max(math.frexp(number)[1], -125) - 24)
        return Fraction(struct.unpack("f", struct.pack("f", round(number / step) * step))[0])
    if type_ == t.DOUBLE or t.is_integer(type_):
        return Fraction(float(number)) if type_ == t.DOUBLE else number
    raise _NotConstantError

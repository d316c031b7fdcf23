"""The value of integer constant expressions."""

import operator
from collections.abc import Callable, Mapping, MutableMapping
from weakref import WeakKeyDictionary

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Constant, Symbol


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


BINARY_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": _quotient, "%": lambda left, right: left - _quotient(left, right) * right,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
UNARY_OPERATIONS: dict[str, Callable[[int], int]] = {
    "+": operator.pos, "-": operator.neg, "~": operator.invert, "!": operator.not_,
}  # fmt: skip


def wrapped(value: int, type_: t.Scalar) -> int:
    """`value` converted to an integer type."""
    if type_.kind == "bool":
        return int(value != 0)
    low = type_.limits[0]
    return (value - low) % (1 << type_.bits) + low


class Evaluator:
    """`known` holds constant variables. It may grow, but not by one that was asked about."""

    def __init__(self, known: Mapping[Symbol, int]) -> None:
        self._known = known
        # Callers ask at every level of a long sum.
        self._chains: MutableMapping[tree.Expr, int | None] = WeakKeyDictionary()

    def value(self, expr: tree.Expr) -> int | None:
        if not t.is_integer(expr.type):
            return None
        value = self._unwrapped(expr)
        return None if value is None else wrapped(value, expr.type)

    def _unwrapped(self, expr: tree.Expr) -> int | None:
        match expr:
            case tree.Literal(value=int(number)):
                return number
            case tree.Name(symbol=symbol):
                return symbol.value if isinstance(symbol, Constant) else self._known.get(symbol)
            case tree.Convert() | tree.Cast():
                return self.value(expr.operand)
            case tree.Unary():
                operand = self.value(expr.operand)
                return None if operand is None else UNARY_OPERATIONS[expr.op](operand)
            case tree.Binary():
                if expr not in self._chains:
                    self._chains[expr] = self._binary(expr)
                return self._chains[expr]
            case tree.Conditional():
                test = self.value(expr.condition)
                return None if test is None else self.value(expr.then if test else expr.otherwise)
            case tree.SizeOf(op="sizeof"):
                return self._size(expr.subject)
            case tree.SizeOf(op="vec_step"):
                whole, each = expr.subject.size, t.element_of(expr.subject).size
                return whole // each if whole and each else None
            case tree.SizeOf(operand=None):
                return expr.subject.alignment
        return None

    def _size(self, type_: t.Type) -> int | None:
        if not isinstance(type_, t.Array):
            return type_.size
        length, each = type_.length, self._size(type_.element)
        if length is None and type_.bound:
            length = self.value(type_.bound)
        return None if length is None or each is None else length * each

    def _binary(self, expr: tree.Binary) -> int | None:
        right = self.value(expr.right)
        if right is None and expr.op not in ("&&", "||"):
            return None
        left = self.value(expr.left)
        if left is not None and expr.op == ("||" if left else "&&"):
            return int(left != 0)
        if left is None or right is None or (right == 0 and expr.op in "/%"):
            return None
        if expr.op in ("<<", ">>"):
            right %= 8 * (expr.type.size or 1)
        if expr.op in ("&&", "||"):
            return int(right != 0)
        return BINARY_OPERATIONS[expr.op](left, right) if expr.op in BINARY_OPERATIONS else None


_WITHOUT_VARIABLES = Evaluator({})


def integer_value(expr: tree.Expr, known: Mapping[Symbol, int] | None = None) -> int | None:
    """The value, or None if it is not an integer constant. `known` adds constant variables."""
    return (Evaluator(known) if known else _WITHOUT_VARIABLES).value(expr)

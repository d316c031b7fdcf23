"""The value of integer constant expressions."""

from collections.abc import Mapping, MutableMapping
from weakref import WeakKeyDictionary

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.arithmetic import INTEGERS
from cltrans.syntax.evaluate_floats import Floats
from cltrans.syntax.symbols import Constant, Symbol


class Evaluator:
    """Evaluates integer constant expressions, and remembers their values.

    `known` holds constant variables. It may grow, but not by one that was asked about.
    """

    def __init__(self, known: Mapping[Symbol, int]) -> None:
        self._known = known
        self.floats: dict[Symbol, tree.Expr] = {}  # the initialisers of constant ones
        self._reals = Floats(self.value, self.floats)
        # Callers ask at every level of a long sum.
        self._chains: MutableMapping[tree.Expr, int | None] = WeakKeyDictionary()

    def value(self, expr: tree.Expr) -> int | None:
        if not t.is_integer(expr.type):
            return None
        value = self._unconverted(expr, expr.type)
        return None if value is None else INTEGERS.converted(value, expr.type)

    def _unconverted(self, expr: tree.Expr, type_: t.Scalar) -> int | None:
        match expr:
            case tree.Literal(value=int(number)):
                return number
            case tree.Name(symbol=symbol):
                return symbol.value if isinstance(symbol, Constant) else self._known.get(symbol)
            case tree.Convert() | tree.Cast() if t.is_float(expr.operand.type):
                if type_ == t.BOOL:
                    return self._truth(expr.operand)
                whole, (least, most) = self._reals.truncated(expr.operand), type_.limits
                return whole if whole is not None and least <= whole <= most else None
            case tree.Convert() | tree.Cast():
                return self.value(expr.operand)
            case tree.Unary():
                operand = (self._truth if expr.op == "!" else self.value)(expr.operand)
                return None if operand is None else INTEGERS.unary(expr.op, operand, type_)
            case tree.Binary():
                if expr not in self._chains:
                    self._chains[expr] = self._binary(expr, type_)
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

    def _truth(self, expr: tree.Expr) -> int | None:
        """A number that is 0 exactly if the expression is."""
        if not t.is_float(expr.type):
            return self.value(expr)
        if expr not in self._chains:
            self._chains[expr] = self._reals.compared("!=", expr)
        return self._chains[expr]

    def _size(self, type_: t.Type) -> int | None:
        if not isinstance(type_, t.Array):
            return type_.size
        length, each = type_.length, self._size(type_.element)
        if length is None and type_.bound:
            length = self.value(type_.bound)
        return None if length is None or each is None else length * each

    def _binary(self, expr: tree.Binary, type_: t.Scalar) -> int | None:
        is_logical = expr.op in ("&&", "||")
        if t.is_float(expr.left.type) and not is_logical and expr.op != ",":
            return self._reals.compared(expr.op, expr.left, expr.right)
        side = self._truth if is_logical else self.value
        if (right := side(expr.right)) is None and not is_logical:
            return None
        left = side(expr.left)
        if left is not None and expr.op == ("||" if left else "&&"):
            return int(left != 0)
        if left is None or right is None or (right == 0 and expr.op in "/%"):
            return None
        return None if expr.op == "," else INTEGERS.binary(expr.op, left, right, type_)


_WITHOUT_VARIABLES = Evaluator({})


def integer_value(expr: tree.Expr, known: Mapping[Symbol, int] | None = None) -> int | None:
    """The value, or None if it is not an integer constant. `known` adds constant variables."""
    return (Evaluator(known) if known else _WITHOUT_VARIABLES).value(expr)

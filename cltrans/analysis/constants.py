"""The `const` variables that compilers accept in constant expressions, and arrays' lengths."""

from collections import defaultdict

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.evaluate import Evaluator
from cltrans.syntax.printer.dump import dump
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import find, walk


class Constants:
    def __init__(self, module: tree.Module) -> None:
        self.values: dict[Symbol, int] = {}
        self._evaluator = Evaluator(self.values)
        self._fixed: set[Symbol] = set()
        self._from_floats: set[Symbol] = set()
        given: dict[Symbol, list[tree.Expr | None]] = defaultdict(list)
        for node in find(module, tree.Declarator):
            own = node.symbol.type.qualifiers
            if (own.const or own.space == "constant") and not own.volatile:
                given[node.symbol].append(node.initializer)
        for symbol, (value, *others) in given.items():
            if not (value and self.is_fixed(value) and all(self._agree(value, x) for x in others)):
                continue
            if t.is_float(symbol.type):
                self._fixed.add(symbol)
                self._evaluator.floats[symbol] = value
            elif t.is_integer(symbol.type):
                self._fixed.add(symbol)
                self._from_floats |= {symbol} if self.needs_floats(value) else set()
                if (number := self.value(value)) is not None:
                    self.values[symbol] = number

    def _agree(self, value: tree.Expr, other: tree.Expr | None) -> bool:
        """Versions of a function share their symbols, and each may give one another value."""
        if not (other and self.is_fixed(other)):
            return False
        number = self.value(value)
        return dump(value) == dump(other) if number is None else number == self.value(other)

    def value(self, expr: tree.Expr) -> int | None:
        return self._evaluator.value(expr)

    def is_fixed(self, expr: tree.Expr) -> bool:
        """Whether the compiler knows its value, even if cltrans does not."""
        for node in walk(expr, lambda node: not isinstance(node, tree.SizeOf)):
            if isinstance(node, tree.SizeOf) and self.is_run_time(node.subject):
                return False
            symbol = node.symbol if isinstance(node, tree.Name) else None
            is_variable = isinstance(symbol, Variable) and symbol not in self._fixed
            if is_variable or isinstance(node, tree.Call):
                return False
        return True

    def needs_floats(self, expr: tree.Expr) -> bool:
        """Whether floats go into it. Many compilers refuse such a constant as an array's length."""
        return any(
            t.is_float(node.type)
            or (isinstance(node, tree.Name) and node.symbol in self._from_floats)
            for node in walk(expr, lambda node: not isinstance(node, tree.SizeOf))
            if isinstance(node, tree.Expr)
        )

    def length(self, array: t.Array) -> int | None:
        return self.value(array.bound) if array.length is None and array.bound else array.length

    def count(self, type_: t.Type) -> int | None:
        """The innermost elements of an array of any rank. Anything else counts as one."""
        total = 1
        for array in t.dimensions(type_):
            if (length := self.length(array)) is None:
                return None
            total *= length
        return total

    def size(self, type_: t.Type) -> int:
        """In bytes, or 0 where it is not known."""
        return (t.innermost(type_).size or 0) * (self.count(type_) or 0)

    def is_run_time(self, type_: t.Type) -> bool:
        """Whether a length in it is known only when the kernel runs, which OpenCL forbids."""
        return any(not self.is_fixed(bound) for bound in t.open_bounds(type_))

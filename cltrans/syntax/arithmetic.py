"""What OpenCL C's integer operators and built-ins mean, for any kind of number.

`Arithmetic` reduces each of them to a few `OPERATIONS` on whole numbers that never overflow, such
as `unsigned(a + b, 32)` for the sum of two `uint`. A subclass does those operations on its own
numbers: Python's, polynomials, or arrays with an entry for each work-item.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from cltrans.syntax import types as t

N = TypeVar("N")


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1) if right else 0


def _signed(value: int, bits: int) -> int:
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


# None may fail, since both sides of a `select` are worked out. Dividing by 0 gives 0.
OPERATIONS: dict[str, Callable[..., int]] = {
    "+": lambda *terms: sum(terms),
    "-": operator.sub,
    "*": operator.mul,
    "quotient": _quotient,
    "remainder": lambda left, right: left - _quotient(left, right) * right if right else 0,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda value, count: value << count % 128,
    ">>": lambda value, count: value >> max(count, 0),
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "select": lambda test, then, otherwise: then if test else otherwise,
    "signed": _signed,
    "unsigned": lambda value, bits: value % (1 << bits),
}
_SPELLED = {"/": "quotient", "%": "remainder"}
_MIRRORED = {">": "<", ">=": "<="}


class Arithmetic(ABC, Generic[N]):
    """Operands must have their C conversions already. `type_` is that of the result."""

    @abstractmethod
    def constant(self, value: int) -> N: ...

    @abstractmethod
    def apply(self, op: str, *operands: N) -> N:
        """One of `OPERATIONS`."""

    def converted(self, value: N, type_: t.Scalar) -> N:
        if type_.kind == "bool":
            return self.truth(value)
        return self.apply(type_.kind, value, self.constant(type_.bits))

    def overflowed(self, value: N, type_: t.Scalar) -> N:
        """A signed result. Overflow is undefined, so a subclass may take it not to happen."""
        return self.converted(value, type_)

    def truth(self, value: N) -> N:
        return self.apply("!=", value, self.constant(0))

    def unary(self, op: str, value: N, type_: t.Scalar) -> N:
        left, op = {"!": (0, "=="), "~": (-1, "-")}.get(op, (0, op))
        return self.binary(op, self.constant(left), value, type_)

    def binary(self, op: str, left: N, right: N, type_: t.Scalar) -> N:
        if op in ("&&", "||"):
            return self.apply(op[0], self.truth(left), self.truth(right))
        if op in _MIRRORED:
            return self.apply(_MIRRORED[op], right, left)
        if op in ("<<", ">>"):
            right = self.apply("&", right, self.constant(type_.bits - 1))
        result = self.apply(_SPELLED.get(op, op), left, right)
        if op not in ("+", "-", "*", "/", "<<"):
            return result
        drops_bits = op == "<<" or (type_.kind == "unsigned" and op != "/")
        if drops_bits:
            return self.converted(result, type_)
        return self.overflowed(result, type_) if type_.kind == "signed" else result

    def builtin(self, name: str, arguments: Sequence[N], type_: t.Scalar) -> N | None:
        """A built-in of integer arguments, or None if it is none of the simple ones."""
        if name in ("min", "max"):
            return self.apply(name, *arguments)
        if name == "clamp":
            return self.apply("min", self.apply("max", *arguments[:2]), arguments[2])
        if name == "abs":
            return self.apply("max", arguments[0], self.apply("-", self.constant(0), arguments[0]))
        if name == "select":
            return self.apply("select", self.truth(arguments[2]), arguments[1], arguments[0])
        if name in (f"convert_{type_.name}", f"as_{type_.name}"):
            return self.converted(arguments[0], type_)
        return None


class _WholeNumbers(Arithmetic[int]):
    def constant(self, value: int) -> int:
        return value

    def apply(self, op: str, *operands: int) -> int:
        return int(OPERATIONS[op](*operands))


INTEGERS = _WholeNumbers()

"""An integer or a pointer, as every work-item of a group holds it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Arguments = frozenset[Symbol]


@dataclass(frozen=True, slots=True)
class Lanes:
    """The last axis runs over the work-items, or has one entry for all. A vector has two axes."""

    data: Numbers
    known: Mask
    guessed: Arguments = frozenset()  # the kernel's arguments whose assumed values are in it
    strides: Arguments = frozenset()  # those of them that scale a difference between lanes

    @property
    def varies(self) -> bool:
        return self.data.shape[-1] > 1 and bool((self.data != self.data[..., :1]).any())


_YES, _NO = np.ones(1, bool), np.zeros(1, bool)
UNKNOWN = Lanes(np.zeros(1, np.int64), _NO)


def known(value: int | Numbers, guessed: Arguments = frozenset()) -> Lanes:
    if isinstance(value, int):
        value = np.array([value % 2**64], np.uint64).astype(np.int64)
    return Lanes(value, _YES, guessed)


def _quotient(a: Numbers, b: Numbers) -> Numbers:
    quotient: Numbers = np.sign(a) * np.sign(b) * (np.abs(a) // np.maximum(np.abs(b), 1))
    return quotient


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": _quotient,
    "%": lambda a, b: a - _quotient(a, b) * b,
    "<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63),
    "&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
    "==": np.equal, "!=": np.not_equal, "min": np.minimum, "max": np.maximum,
}  # fmt: skip
_SCALING = frozenset({"*", "<<", "/", "%", ">>", "&"})


def combined(op: str, a: Lanes, b: Lanes) -> Lanes:
    if a is UNKNOWN or b is UNKNOWN or op not in _OPERATIONS:
        return UNKNOWN
    strides = a.strides | b.strides
    if op in _SCALING:
        for factor, other in (a, b), (b, a):
            if factor.guessed and not factor.varies and other.varies:
                strides |= factor.guessed
    data = _OPERATIONS[op](a.data, b.data).astype(np.int64, copy=False)
    return Lanes(data, a.known & b.known, a.guessed | b.guessed, strides)


def chosen(mask: Mask, then: Lanes, otherwise: Lanes) -> Lanes:
    return Lanes(
        np.where(mask, then.data, otherwise.data),
        np.where(mask, then.known, otherwise.known),
        then.guessed | otherwise.guessed,
        then.strides | otherwise.strides,
    )


def converted(value: Lanes, type_: t.Type) -> Lanes:
    """Floats are never known."""
    element = t.element_of(type_)
    if value is UNKNOWN or isinstance(type_, t.Pointer):
        return value
    if not t.is_integer(element):
        return UNKNOWN
    data = value.data
    if element.kind == "bool":
        data = (data != 0).astype(np.int64)
    elif element.bits < 64:
        data = data.astype(f"{element.kind[0].replace('s', 'i')}{element.size}").astype(np.int64)
    if isinstance(type_, t.Vector) and data.ndim == 1:
        data = np.broadcast_to(data, (type_.length, len(data)))
    return replace(value, data=data)


def gathered(parts: list[Lanes]) -> Lanes:
    """A vector of the parts' components."""
    width = max(max(part.data.shape[-1], part.known.shape[-1]) for part in parts)

    def rows(array: NDArray[Any], like: Numbers) -> NDArray[Any]:
        return np.broadcast_to(array, (len(np.atleast_2d(like)), width))

    return Lanes(
        np.concatenate([rows(part.data, part.data) for part in parts]),
        np.concatenate([rows(part.known, part.data) for part in parts]),
        frozenset().union(*(part.guessed for part in parts)),
        frozenset().union(*(part.strides for part in parts)),
    )


def picked(vector: Lanes, positions: list[int]) -> Lanes:
    if vector.data.ndim == 1 or max(positions) >= len(vector.data):
        return UNKNOWN
    rows = positions if positions[1:] else positions[0]
    mask = vector.known[rows] if vector.known.ndim > 1 else vector.known
    return replace(vector, data=vector.data[rows], known=mask)

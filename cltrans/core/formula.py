"""The closed integer language in which plans speak about a launch."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from cltrans.errors import UsageError


@dataclass(frozen=True)
class Launch:
    """A launch as formulas see it."""

    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None = None
    global_offset: tuple[int, ...] | None = None
    largest_buffer: int = 0  # in bytes, among the arguments
    group_limit: int = 256  # the most work-items in a group of the entry to be launched
    hidden: tuple[int, ...] = ()  # the arguments that follow the user's


def _at(sizes: tuple[int, ...] | None, dimension: int, otherwise: int) -> int:
    return sizes[dimension] if sizes and dimension < len(sizes) else otherwise


_READINGS: dict[str, Callable[..., int]] = {
    "global_size": lambda launch, dimension: _at(launch.global_size, dimension, 1),
    "global_offset": lambda launch, dimension: _at(launch.global_offset, dimension, 0),
    "largest_buffer": lambda launch: launch.largest_buffer,
    "group_limit": lambda launch: launch.group_limit,
}
_INFIX: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "*": operator.mul,
    "/": operator.floordiv,
    "<=": operator.le,
}
_FUNCTIONS: dict[str, Callable[..., int]] = {
    "min": min,
    "max": max,
    "gcd": math.gcd,
    "ceil_div": lambda value, divisor: -(-value // divisor),
    "floor_pow2": lambda value: 1 << max(value.bit_length() - 1, 0),
}


@dataclass(frozen=True)
class Formula:
    """An operation on integers and other formulas. A comparison gives 0 or 1."""

    op: str
    operands: tuple[Value, ...] = ()

    def __post_init__(self) -> None:
        if self.op not in _READINGS | _INFIX | _FUNCTIONS:
            raise UsageError(f"plans have no operation '{self.op}'")

    def __add__(self, other: Value) -> Formula:
        return Formula("+", (self, other))

    def __mul__(self, other: Value) -> Formula:
        return Formula("*", (self, other))

    def __floordiv__(self, other: Value) -> Formula:
        return Formula("/", (self, other))

    def __str__(self) -> str:
        if self.op not in _INFIX:
            listed = ", ".join(map(str, self.operands))
            return f"{self.op}({listed})" if listed else self.op
        texts = []
        for position, operand in enumerate(self.operands):
            inner = operand.op if isinstance(operand, Formula) else ""
            chains = inner == self.op and position == 0
            groups = inner in _INFIX and not chains and (self.op != "<=" or inner == "<=")
            texts.append(f"({operand})" if groups else str(operand))
        return f" {self.op} ".join(texts)


Value = Formula | int


def apply(op: str, *operands: Value) -> Formula:
    return Formula(op, operands)


def evaluate(value: Value, launch: Launch) -> int:
    if isinstance(value, int):
        return value
    operands = [evaluate(operand, launch) for operand in value.operands]
    if value.op in _READINGS:
        return _READINGS[value.op](launch, *operands)
    return int((_INFIX.get(value.op) or _FUNCTIONS[value.op])(*operands))

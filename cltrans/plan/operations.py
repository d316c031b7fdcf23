"""The operations of plan formulas, each defined once for Python and for C.

Python's integers have any size. In C they are `int64_t`, and a result that does not fit is
`CLTRANS_UNKNOWN`. `hosts/c_runtime.py` writes the C expressions into the header's interpreter.
"""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from cltrans.plan.launch import Launch
from cltrans.syntax import arithmetic


class UnknownFactError(Exception):
    """A formula asked for something that the host cannot find out. Its variant is passed over."""


class Operation(NamedTuple):
    name: str  # as `formula` takes it
    c_name: str  # after CLTRANS_
    operand_count: int
    in_python: Callable[..., int]
    in_c: str  # an expression in the operands `a`, `b` and `c`; a reading also has `launch`


def _side(sizes: tuple[int, ...] | None, index: int, otherwise: int) -> int:
    return sizes[index] if sizes and 0 <= index < len(sizes) else otherwise


def _buffer_size(launch: Launch, position: int) -> int:
    if (size := launch.region(position).size) < 0:
        raise UnknownFactError(f"the size of argument {position}")
    return size


def _field(name: str) -> Operation:
    return Operation(name, name.upper(), 0, operator.attrgetter(name), f"launch->{name}")


def _shared(name: str, c_name: str, in_c: str, operand_count: int = 2) -> Operation:
    """One that the evaluator of OpenCL C has too."""
    return Operation(name, c_name, operand_count, arithmetic.OPERATIONS[name], in_c)


def _by_name(*operations: Operation) -> dict[str, Operation]:
    return {each.name: each for each in operations}


# fmt: off
# In Python, a reading takes the launch before its operands.
READINGS = _by_name(
    Operation("rank", "RANK", 0,
              lambda launch: len(launch.global_size),
              "launch->grid.rank"),
    Operation("global_size", "GLOBAL_SIZE", 1,
              lambda launch, a: _side(launch.global_size, a, 1),
              "cltrans_side(launch->grid.size, a, 1)"),
    Operation("global_offset", "GLOBAL_OFFSET", 1,
              lambda launch, a: _side(launch.global_offset, a, 0),
              "cltrans_side(launch->grid.offset, a, 0)"),
    Operation("local_size", "LOCAL_SIZE", 1,
              lambda launch, a: _side(launch.local_size, a, 1) if launch.local_size else 0,
              "launch->grid.has_group ? cltrans_side(launch->grid.group, a, 1) : 0"),
    Operation("argument", "ARGUMENT", 1,
              lambda launch, a: _side((*launch.arguments, *launch.hidden), a, 0),
              "cltrans_argument_value(launch, a)"),
    Operation("apart", "APART", 2,
              lambda launch, a, b: launch.region(a).is_apart_from(launch.region(b)),
              "cltrans_are_apart(cltrans_region_at(launch, a), cltrans_region_at(launch, b))"),
    Operation("alignment", "ALIGNMENT", 1,
              lambda launch, a: min(launch.region(a).alignment, launch.base_alignment),
              "cltrans_min(cltrans_region_at(launch, a).alignment, launch->base_alignment)"),
    Operation("buffer_size", "BUFFER_SIZE", 1,
              _buffer_size,
              "cltrans_region_at(launch, a).size"),
    *map(_field, ("largest_buffer", "group_limit", "local_memory_left", "buffer_limit")),
)
INFIX = _by_name(
    _shared("+", "ADD", "cltrans_sum(a, b)"),
    _shared("-", "SUBTRACT", "cltrans_sum(a, -b)"),
    _shared("*", "MULTIPLY", "cltrans_product(a, b)"),
    _shared("&", "AND", "a & b"),
    _shared("|", "OR", "a | b"),
    _shared("^", "XOR", "a ^ b"),
    _shared("<", "LESS", "a < b"),
    _shared("<=", "AT_MOST", "a <= b"),
    _shared("==", "EQUAL", "a == b"),
    _shared("!=", "UNEQUAL", "a != b"),
    _shared(">>", "SHIFT_RIGHT", "cltrans_shift_right(a, b)"),
    Operation("<<", "SHIFT_LEFT", 2, lambda a, b: a << b % 64, "cltrans_shift_left(a, b)"),
    # Division by 0 gives 0, since both sides of a `select` are evaluated.
    Operation("/", "FLOOR_DIV", 2,
              lambda a, b: a // b if b else 0,
              "b ? a / b - (a % b && (a < 0) != (b < 0)) : 0"),
)
ARITHMETIC = INFIX | _by_name(
    _shared("min", "MIN", "cltrans_min(a, b)"),
    _shared("max", "MAX", "a > b ? a : b"),
    _shared("quotient", "QUOTIENT", "b ? a / b : 0"),
    _shared("remainder", "REMAINDER", "b ? a % b : 0"),
    _shared("select", "SELECT", "a ? b : c", 3),
    _shared("signed", "SIGNED", "b > 64 ? a : cltrans_wrapped((uint64_t)a, b, 1)"),
    _shared("unsigned", "UNSIGNED", "cltrans_wrapped((uint64_t)a, b, 0)"),
    Operation("gcd", "GCD", 2, math.gcd, "cltrans_gcd(a, b)"),
    Operation("ceil_div", "CEIL_DIV", 2,
              lambda a, b: -(-a // b) if b else 0,
              "b ? a / b + (a % b && (a < 0) == (b < 0)) : 0"),
    Operation("floor_pow2", "FLOOR_POW2", 1,
              lambda a: 1 << max(a, 1).bit_length() - 1,
              "cltrans_floor_pow2(a)"),
)
# fmt: on
OPERATIONS = READINGS | ARITHMETIC
VARIADIC = ("+", "min", "max", "gcd")  # these take any number of operands; C gets them in pairs
BUFFER_READINGS = ("apart", "alignment", "buffer_size")  # their operands are arguments' positions

"""Keeping in a register an element of a buffer that a loop uses again and again.

    memory = prepared(kernel, analyses, names)
    kernel = promoted(memory, analyses, names).memory.kernel
    requires = buffers_apart(memory)

The parts that this is made of serve other rewrites of loops too.
"""

from cltrans.rewrite.registers.buffers import (
    buffers_apart,
    no_subscript_wraps,
    position,
    with_true_qualifiers,
)
from cltrans.rewrite.registers.cells import Cell
from cltrans.rewrite.registers.edits import Edits
from cltrans.rewrite.registers.memory import Memory, buffer_of, is_writable, line_of, name_of
from cltrans.rewrite.registers.motion import Trips, converted
from cltrans.rewrite.registers.moves import held_or_loaded, load_if, zero
from cltrans.rewrite.registers.promotion import prepared, promoted

__all__ = [
    "Cell",
    "Edits",
    "Memory",
    "Trips",
    "buffer_of",
    "buffers_apart",
    "converted",
    "held_or_loaded",
    "is_writable",
    "line_of",
    "load_if",
    "name_of",
    "no_subscript_wraps",
    "position",
    "prepared",
    "promoted",
    "with_true_qualifiers",
    "zero",
]  # fmt: skip

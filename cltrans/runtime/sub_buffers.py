"""The sub-buffers that cltrans makes itself, as for array slices, and when they are released.

NVIDIA's driver crashes if one is released while a later one that overlaps it is still alive. So
such a one waits for the later one, and meanwhile serves again for the same range.
"""

from dataclasses import dataclass
from threading import RLock
from typing import Any
from weakref import finalize

import pyopencl as cl

Span = tuple[int, int]  # the first byte and the size


@dataclass
class _Part:
    buffer: cl.Buffer
    holds: int = 0


_parts: dict[int, dict[Span, _Part]] = {}  # by the parent's handle, oldest first
_lock = RLock()


def part_of(parent: cl.Buffer, start: int, size: int) -> cl.Buffer:
    """Take a `Hold` on it before a launch uses it."""
    known = _parts.get(parent.int_ptr, {}).get((start, size))
    return known.buffer if known else parent.get_sub_region(start, size)


class Hold:
    """Keeps a sub-buffer from being released."""

    def __init__(self, buffer: cl.Buffer) -> None:
        parent, span = _place_of(buffer)
        with _lock:
            part = _parts.setdefault(parent, {}).setdefault(span, _Part(buffer))
            part.holds += 1
        self._spare = None if part.buffer is buffer else buffer  # the same range, made twice
        finalize(self, _let_go, parent, span)


def exchange(holds: dict[int, Hold], buffers: dict[int, cl.Buffer | None]) -> None:
    """Hold these in place of others, which thus need not wait for one that has not been used."""
    with _lock:
        reused = [Hold(each) for each in buffers.values() if each and _is_held(each)]
        for position in buffers:
            holds.pop(position, None)
        holds |= {position: Hold(each) for position, each in buffers.items() if each}
        reused.clear()


def _is_held(buffer: cl.Buffer) -> bool:
    parent, span = _place_of(buffer)
    return span in _parts.get(parent, ())


def _place_of(buffer: cl.Buffer) -> tuple[int, Span]:
    parent: Any = buffer.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT)
    return parent.int_ptr, (buffer.offset, buffer.size)


def _let_go(parent: int, span: Span) -> None:
    with _lock:
        parts = _parts[parent]
        parts[span].holds -= 1
        later: list[Span] = []
        for (start, size), part in reversed([*parts.items()]):
            if part.holds or any(start < at + n and at < start + size for at, n in reversed(later)):
                later.append((start, size))
            elif parts.pop((start, size), None):
                part.buffer.release()
        if not parts:
            _parts.pop(parent, None)

"""The sub-buffers that cltrans makes itself, as for array slices, and when they are released.

NVIDIA's driver crashes if one is released while a later one that overlaps it is still alive. So
such a one waits for the later one, and meanwhile serves again for the same range.
"""

from collections import deque
from dataclasses import dataclass
from threading import Lock
from typing import Any
from weakref import finalize

import pyopencl as cl

Span = tuple[int, int]  # the first byte and the size


@dataclass
class _Part:
    buffer: cl.Buffer
    holds: int = 0


_parts: dict[int, dict[Span, _Part]] = {}  # by the parent's handle, oldest first
_dropped: deque[tuple[int, Span]] = deque()  # holds that are gone, but still counted
_lock = Lock()


class Hold:
    """Keeps the sub-buffer for a range alive. Launch with `buffer`, which may be an older twin."""

    def __init__(self, unused: cl.Buffer) -> None:
        parent, span = _place_of(unused)
        with _lock:
            part = _parts.setdefault(parent, {}).setdefault(span, _Part(unused))
            part.holds += 1
        self.buffer = part.buffer
        finalize(self, _drop, parent, span)
        _count_dropped()


def exchange(holds: dict[int, Hold], buffers: dict[int, cl.Buffer | None]) -> None:
    """Hold these in place of others, which thus need not wait for one that has not been used."""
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


def _drop(parent: int, span: Span) -> None:
    _dropped.append((parent, span))
    _count_dropped()


def _count_dropped() -> None:
    # The collector may call this while its own thread has the lock. Whoever has it looks again.
    while _dropped and _lock.acquire(blocking=False):
        try:
            while _dropped:
                _let_go(*_dropped.popleft())
        finally:
            _lock.release()


def _let_go(parent: int, span: Span) -> None:
    parts = _parts[parent]
    parts[span].holds -= 1
    later: list[Span] = []
    for (start, size), part in reversed([*parts.items()]):
        if part.holds or any(start < at + n and at < start + size for at, n in reversed(later)):
            later.append((start, size))
        else:
            parts.pop((start, size)).buffer.release()
    if not parts:
        del _parts[parent]

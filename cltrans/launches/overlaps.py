"""Finding the arguments that share memory, and where each one lies in it."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from cltrans.plan.launch import HOST_MEMORY, UNKNOWN_REGION
from cltrans.runtime.regions import region_of

_PAGE = 4096

Block = dict[str, int]  # arguments that overlap, each with the byte at which it starts


class Extent(NamedTuple):
    """The bytes from `start` up to `end` of the host's memory, or of one allocation."""

    memory: Hashable
    start: int
    end: int


def extent_of(given: Any) -> Extent:
    """Where a numpy array lies, or pyopencl's array, buffer, image or shared memory."""
    if isinstance(given, Array):
        memory, start, _ = extent_of(given.base_data)
        return Extent(memory, start + given.offset, start + given.offset + given.nbytes)
    if isinstance(given, np.ndarray):
        if not given.flags.forc:  # no buffer has gaps, so it stands for a copy
            return Extent((given.ctypes.data, given.shape, given.strides), 0, given.nbytes)
        return Extent(HOST_MEMORY, given.ctypes.data, given.ctypes.data + given.nbytes)
    if isinstance(given, cl.SVMPointer):
        return Extent(HOST_MEMORY, given.svm_ptr, given.svm_ptr + (given.size or 0))
    if not isinstance(given, cl.MemoryObjectHolder):
        return Extent(("object", id(given)), 0, 1)
    if (region := region_of(given)) == UNKNOWN_REGION:  # an image over host memory
        return Extent(("image", given.int_ptr), 0, 1)
    return Extent(region.memory, region.start, region.start + region.size)


def blocks_of(extents: Mapping[str, Extent]) -> list[Block]:
    """Groups the arguments by overlap. One that overlaps no other is a block by itself.

    An offset keeps the argument's alignment, so the lowest in a block need not be 0.
    """
    groups: list[tuple[Extent, set[str]]] = []
    for name, extent in sorted(extents.items(), key=lambda item: item[1].start):
        for at, (whole, names) in enumerate(groups):
            if whole.memory == extent.memory and extent.start < whole.end:
                groups[at] = whole._replace(end=max(whole.end, extent.end)), {*names, name}
                break
        else:
            groups.append((extent, {name}))
    blocks = [
        {n: extents[n].start - whole.start // _PAGE * _PAGE for n in extents if n in names}
        for whole, names in groups
    ]
    return sorted(blocks, key=lambda block: list(extents).index(next(iter(block))))


def aligned_bytes(count: int) -> NDArray[np.uint8]:
    """Zeros that start on a page."""
    room = np.zeros(count + _PAGE, np.uint8)
    return room[-room.ctypes.data % _PAGE :][:count]


def view_at(block: NDArray[np.uint8], offset: int, like: NDArray[Any]) -> NDArray[Any]:
    """The part of `block` from `offset` on, with the type and the shape of `like`."""
    order: Any = "C" if like.flags.c_contiguous else "F"
    return np.ndarray(like.shape, like.dtype, block, offset, order=order)

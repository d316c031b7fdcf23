"""Finding out which memory a kernel argument stands for."""

from math import gcd
from typing import Any

import numpy as np
import pyopencl as cl

from cltrans.plan.launch import (
    HOST_MEMORY,
    LARGEST_ALIGNMENT,
    NULL_REGION,
    UNKNOWN_REGION,
    Region,
)

_INFO = cl.mem_info


def region_of(argument: Any) -> Region:
    """The memory that a kernel can reach through a buffer, an image, an SVM pointer or None.

    The answer is kept on the Python object, so it is asked once and cannot outlive the handle.
    """
    region: Region | None = getattr(argument, "_cltrans_region", None)
    if region is not None:
        return region
    if isinstance(argument, cl.MemoryObjectHolder):
        region = _of_memory_object(argument)
    elif isinstance(argument, cl.SVMPointer):
        region = _of_shared_memory(argument)
    else:
        return NULL_REGION if argument is None else UNKNOWN_REGION
    vars(argument)["_cltrans_region"] = region
    return region


def _of_memory_object(memory: Any) -> Region:
    size, parent = memory.get_info(_INFO.SIZE), memory.get_info(_INFO.ASSOCIATED_MEMOBJECT)
    if parent is None and not memory.get_info(_INFO.FLAGS) & cl.mem_flags.USE_HOST_PTR:
        return Region(memory.int_ptr, 0, size)
    is_buffer = memory.get_info(_INFO.TYPE) == cl.mem_object_type.BUFFER
    if parent is not None:
        whole = _of_memory_object(parent)
        if not is_buffer:  # an image may have gaps between its rows, so it counts as all of it
            return whole
        offset = memory.get_info(_INFO.OFFSET)
        return Region(whole.memory, whole.start + offset, size, gcd(whole.alignment, offset))
    if not is_buffer:
        return UNKNOWN_REGION
    # pyopencl has no other way to ask for the host pointer, and a pool's buffers lack this one.
    buffer: Any = cl.Buffer.from_int_ptr(memory.int_ptr)
    view = buffer.get_host_array((1,), np.dtype(np.uint8))
    return _in_host_memory(view.ctypes.data, size)


def _of_shared_memory(pointer: Any) -> Region:
    """The region of an SVM pointer. Through a view, a kernel can reach the whole allocation."""
    owner = pointer.mem if isinstance(pointer, cl.SVM) else pointer
    while isinstance(owner, np.ndarray):
        owner = owner.base
    is_whole = isinstance(owner, cl.SVMPointer) and owner.svm_ptr == pointer.svm_ptr
    return _in_host_memory(pointer.svm_ptr, (is_whole and owner.size) or -1)


def _in_host_memory(address: int, size: int) -> Region:
    return Region(HOST_MEMORY, address, size, gcd(LARGEST_ALIGNMENT, address))

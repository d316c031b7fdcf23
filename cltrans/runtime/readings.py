"""Describing a pyopencl call as the `Launch` that plans read."""

from collections.abc import Collection, Sequence
from operator import index
from typing import Any

import numpy as np
import pyopencl as cl

from cltrans.core.formula import Launch


def launch_of(
    device: cl.Device,
    sizes: tuple[Sequence[int], Sequence[int] | None, Sequence[int] | None],
    g_times_l: bool,
    args: Sequence[Any],
    positions_read: Collection[object],
) -> Launch:
    """`sizes` are the global size, the local size and the offset."""
    grid, group, offset = (None if each is None else tuple(map(index, each)) for each in sizes)
    if g_times_l and grid and group:
        grid = tuple(count * size for count, size in zip(grid, group, strict=True))
    given_local = sum(each.size for each in args if isinstance(each, cl.LocalMemory))
    return Launch(
        grid or (),
        group,
        offset,
        max((_reach(argument, device) for argument in args), default=0),
        arguments=tuple(_number(a) if n in positions_read else 0 for n, a in enumerate(args)),
        local_memory_left=device.local_mem_size - given_local,
        buffer_limit=device.max_mem_alloc_size,
    )


def _number(argument: Any) -> int:
    if isinstance(argument, cl.LocalMemory):
        return argument.size
    if isinstance(argument, int | np.integer):
        return int(argument)
    return int.from_bytes(memoryview(argument).tobytes(), "little")


def _reach(argument: object, device: cl.Device) -> int:
    """The most memory that a kernel can reach through the argument."""
    if isinstance(argument, cl.MemoryObjectHolder):
        return int(argument.size)
    is_value = argument is None or isinstance(argument, np.generic | int | float | cl.Sampler)
    is_value |= isinstance(argument, np.ndarray | bytes | cl.LocalMemory)
    return 0 if is_value else device.max_mem_alloc_size

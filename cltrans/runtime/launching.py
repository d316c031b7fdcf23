"""Enqueueing a variant's entry with its hidden arguments and scratch memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from cltrans.errors import LaunchError
from cltrans.runtime.planner import Entries, Planner, Prepared, plain_enqueue

# A new entry has another grid, and may need more registers or memory than the original.
# After these errors, the next variant is tried. `cltrans_is_refusal` in C has the same list.
REFUSALS = (
    cl.status_code.INVALID_VALUE,
    cl.status_code.INVALID_ARG_SIZE,
    cl.status_code.INVALID_GLOBAL_WORK_SIZE,
    cl.status_code.INVALID_GLOBAL_OFFSET,
    cl.status_code.INVALID_WORK_GROUP_SIZE,
    cl.status_code.INVALID_WORK_ITEM_SIZE,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.OUT_OF_HOST_MEMORY,
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
)


def launch_entry(
    queue: cl.CommandQueue, planner: Planner, entries: Entries, prepared: Prepared, wait_for: Any
) -> cl.Event:
    """Enqueue the chosen variant. The user's own arguments must be set on its entry already."""
    variant, real = prepared.choice
    assert real is not None
    entry: Any = entries.by_name[variant.entry]
    if entries.ready_for is not prepared:
        entries.ready_for = None
        entry._set_arg_buf_multi(prepared.numbers)
        entry._set_arg_multi(prepared.locals)
        entries.ready_for = prepared
    grid, group, offset = real.global_size, real.local_size, real.global_offset
    if not prepared.scratch and not prepared.status:
        return plain_enqueue(queue, entry, grid, group, offset, wait_for)
    waits, sizes = list(wait_for or ()), list(prepared.scratch.values())
    if prepared.status:
        status = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, "u4"))
        entry._set_arg_multi((prepared.status[0], status))

    def enqueue(buffers: Sequence[object]) -> cl.Event:
        for pair in zip(prepared.scratch, buffers, strict=False):
            entry._set_arg_multi(pair)
        return plain_enqueue(queue, entry, grid, group, offset, waits)

    try:
        event = planner.scratch.lend(queue, sizes, waits, enqueue) if sizes else enqueue(())
    except cl.MemoryError as error:
        if variant is not planner.plan.variants[-1]:
            raise
        raise LaunchError(
            f"the device has no room for the {sum(sizes)} bytes of scratch memory that "
            f"'{planner.plan.kernel}' needs; free some, or set pool:max_bytes"
        ) from error
    if prepared.status:
        needed = np.zeros(1, "u4")
        try:
            cl.enqueue_copy(queue, needed, status, wait_for=[event])
        except cl.Error as error:  # no refusal: the kernel has run, so no other variant may
            raise LaunchError(f"the kernel '{planner.plan.kernel}' failed: {error}") from error
        if needed[0]:
            raise LaunchError(
                f"the kernel '{planner.plan.kernel}' ran out of memory: a work-item needs at "
                f"least {needed[0]} bytes and has {prepared.status[1]}. Its results are incomplete"
            )
    return event

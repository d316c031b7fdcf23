"""Device memory that a launch has to itself while it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import RLock

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool, PooledBuffer

_OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
_BIN_BITS = 12  # the pool rounds a size up by at most one part in 2**12


@dataclass(eq=False)
class _Lease:
    queue: cl.CommandQueue
    buffers: list[PooledBuffer]
    last_use: cl.Event

    def serves(self, queue: cl.CommandQueue, sizes: Sequence[int]) -> bool:
        """An in-order queue ends one launch before it starts the next, so they can share."""
        return (
            queue == self.queue
            and not queue.properties & _OUT_OF_ORDER
            and len(sizes) <= len(self.buffers)
            and all(size <= own.size for size, own in zip(sizes, self.buffers, strict=False))
        )


class Scratch:
    """The scratch buffers of one program's launches, on any queues and threads."""

    def __init__(self) -> None:
        # It also guards the kernels' arguments, from the first being set to the enqueue.
        self.lock = RLock()
        self._pools: dict[cl.Device, MemoryPool] = {}
        self._leases: list[_Lease] = []

    @property
    def bytes_held(self) -> int:
        return sum(pool.managed_bytes for pool in self._pools.values())

    def lend(
        self,
        queue: cl.CommandQueue,
        sizes: Sequence[int],
        enqueue: Callable[[Sequence[PooledBuffer]], cl.Event],
    ) -> cl.Event:
        """Call `enqueue` with buffers of these sizes, and keep them until its event is over."""
        with self.lock:
            if lease := next((each for each in self._leases if each.serves(queue, sizes)), None):
                lease.last_use = enqueue(lease.buffers)
                return lease.last_use
            # A buffer returns to its pool with the last reference to it.
            self._leases = [each for each in self._leases if not _is_over(each.last_use)]
            buffers = self._allocate(queue, sizes)
            self._leases.append(_Lease(queue, buffers, enqueue(buffers)))
            return self._leases[-1].last_use

    def _allocate(self, queue: cl.CommandQueue, sizes: Sequence[int]) -> list[PooledBuffer]:
        if queue.device not in self._pools:
            # A queue of its own, since allocating must not wait behind the user's commands.
            allocator = ImmediateAllocator(cl.CommandQueue(queue.context, queue.device))
            self._pools[queue.device] = MemoryPool(allocator, _BIN_BITS)
        pool = self._pools[queue.device]
        before = pool.managed_bytes
        buffers = [pool.allocate(size) for size in sizes]
        if pool.managed_bytes > before:
            pool.free_held()  # what was idle did not fit, and would pile up as sizes grow
        return buffers


def _is_over(event: cl.Event) -> bool:
    return event.command_execution_status <= cl.command_execution_status.COMPLETE  # or failed

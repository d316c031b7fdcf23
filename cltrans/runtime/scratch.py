"""Device memory that a launch has to itself while it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Lock

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool, PooledBuffer

_OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
_BIN_BITS = 12  # the pool rounds a size up by at most one part in 2**12


@dataclass(eq=False)
class _Lease:
    buffers: list[PooledBuffer]
    # Of the last launch that used them:
    queue: cl.CommandQueue
    is_in_order: bool
    sizes: Sequence[int]
    event: cl.Event

    def is_reusable_for(
        self, queue: cl.CommandQueue, sizes: Sequence[int], waits: list[cl.Event]
    ) -> bool:
        """Whether a new launch may use these buffers: they fit, and it starts after the last."""
        follows = self.is_in_order and queue == self.queue
        return (
            (follows or (self.event in waits and queue.device == self.queue.device))
            and len(sizes) <= len(self.buffers)
            and all(size <= own.size for size, own in zip(sizes, self.buffers, strict=False))
        )


class Scratch:
    """The scratch buffers of one program's launches, on any queues and threads."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pools: dict[cl.Device, MemoryPool] = {}
        self._leases: list[_Lease] = []

    @property
    def bytes_held(self) -> int:
        return sum(pool.managed_bytes for pool in self._pools.values())

    def lend(
        self,
        queue: cl.CommandQueue,
        sizes: Sequence[int],
        waits: list[cl.Event],
        enqueue: Callable[[Sequence[PooledBuffer]], cl.Event],
    ) -> cl.Event:
        """Call `enqueue` with buffers of these sizes, and keep them until its event is over."""
        with self._lock:
            last = self._leases[0] if len(self._leases) == 1 else None
            if last and last.queue is queue and last.is_in_order and last.sizes == sizes:
                last.event = enqueue(last.buffers)
                return last.event
            lease = next(
                (each for each in self._leases if each.is_reusable_for(queue, sizes, waits)), None
            )
            # A buffer returns to its pool with the last reference to it.
            last = None
            self._leases = [e for e in self._leases if e is lease or not is_over(e.event)]
            pool = self._pool(queue)
            buffers = lease.buffers if lease else [pool.allocate(size) for size in sizes]
            if pool.managed_bytes - pool.active_bytes > 2 * sum(sizes):
                pool.free_held()  # or idle buffers would pile up as sizes change
            event = enqueue(buffers)
            new = _Lease(buffers, queue, not queue.properties & _OUT_OF_ORDER, sizes, event)
            self._leases = [*(e for e in self._leases if e is not lease), new]
            return event

    def _pool(self, queue: cl.CommandQueue) -> MemoryPool:
        if queue.device not in self._pools:
            # A queue of its own, since allocating must not wait behind the user's commands.
            allocator = ImmediateAllocator(cl.CommandQueue(queue.context, queue.device))
            self._pools[queue.device] = MemoryPool(allocator, _BIN_BITS)
        return self._pools[queue.device]


def is_over(event: cl.Event) -> bool:
    return event.command_execution_status <= cl.command_execution_status.COMPLETE  # or failed

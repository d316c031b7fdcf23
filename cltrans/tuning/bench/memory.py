"""A launch's arguments on the device."""

from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from cltrans.launches.host import HostLaunch, LocalBytes
from cltrans.launches.images import HostImage, HostSampler

_GUARD = np.arange(4096, dtype=np.uint8) | 0xA1  # follows each buffer


class _Memory:
    """A buffer or an image, and what it held at first."""

    def __init__(self, queue: cl.CommandQueue, given: NDArray[Any] | HostImage) -> None:
        self._queue, self._guard = queue, _GUARD[:0]
        self.device: Any
        if isinstance(given, HostImage):
            self.host, self._region = given.pixels, given.whole
            self.device = given.on(queue.context)
        else:
            self.host, self._region = given, {}
            self._guard = _GUARD[: max(queue.device.max_mem_alloc_size - given.nbytes, 0)]
            size = given.nbytes + self._guard.size
            self.device = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)
            self._mend_guard()
        self._first: Any = self.host

    def keep_on_device(self) -> None:
        """Copying from the host would take far longer than most launches."""
        if self._region or self._queue.device.type & cl.device_type.CPU:
            return
        try:
            copy = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, self.host.nbytes)
            cl.enqueue_copy(self._queue, copy, self.host)
        except cl.MemoryError:
            return
        self._first = copy

    def restore(self) -> None:
        copy: Any = cl.enqueue_copy
        copy(self._queue, self.device, self._first, **self._region)

    def was_overrun(self) -> bool:
        """Whether anything has written just past its end since the last question."""
        found = np.empty_like(self._guard)
        if found.size:
            cl.enqueue_copy(self._queue, found, self.device, src_offset=self.host.nbytes)
        self._mend_guard()
        return not np.array_equal(found, self._guard)

    def _mend_guard(self) -> None:
        if self._guard.size:
            cl.enqueue_copy(self._queue, self.device, self._guard, dst_offset=self.host.nbytes)

    def contents(self) -> NDArray[Any]:
        found, copy = np.empty_like(self.host), cl.enqueue_copy
        copy(self._queue, found, self.device, **self._region)  # type: ignore[call-overload]
        return found


class DeviceArguments:
    def __init__(self, queue: cl.CommandQueue, launch: HostLaunch) -> None:
        self.values: list[Any] = []
        self.memories: dict[str, _Memory] = {}  # by the first parameter that gets it
        by_identity: dict[int, _Memory] = {}
        for name, given in launch.arguments.items():
            value: Any = given
            if isinstance(given, LocalBytes):
                value = cl.LocalMemory(given.size)
            elif isinstance(given, HostSampler):
                value = given.on(queue.context)
            elif isinstance(given, np.ndarray) and not given.size:
                value = None  # OpenCL has no empty buffer
            elif isinstance(given, np.ndarray | HostImage):
                if id(given) not in by_identity:
                    by_identity[id(given)] = self.memories[name] = _Memory(queue, given)
                value = by_identity[id(given)].device
            self.values.append(value)

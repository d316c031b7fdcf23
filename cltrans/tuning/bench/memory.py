"""A launch's arguments on the device. Those that share memory for the user share it here."""

from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from cltrans.errors import UsageError
from cltrans.launches.host import HostLaunch, LocalBytes
from cltrans.launches.images import HostImage, HostSampler
from cltrans.launches.overlaps import aligned_bytes, view_at
from cltrans.runtime.sub_buffers import Hold

Bytes = NDArray[np.uint8]

_GUARD = np.arange(4096, dtype=np.uint8) | 0xA1  # follows each buffer


class Memory:
    """An image, a buffer, or the block in which several overlapping buffers lie.

    `offsets` says at which byte each of its arguments starts. `first` is what it holds at first.
    """

    def __init__(self, queue: cl.CommandQueue, launch: HostLaunch, offsets: dict[str, int]) -> None:
        given: dict[str, Any] = {name: launch.arguments[name] for name in offsets}
        self.name = next(iter(offsets))
        self._queue, self._guard = queue, _GUARD[:0]
        self._region: dict[str, Any] = {}
        self._kept: cl.Buffer | None = None
        self.holds: Bytes | None = None  # what is on the device, where that is known
        self._device: Any
        if isinstance(image := given[self.name], HostImage):
            self._device, self._region = image.on(queue.context), image.whole
            self._arrays, self._offsets = {self.name: image.pixels}, {self.name: 0}
            self.first = self._joined()
            self.values = dict.fromkeys(offsets, self._device)
            return
        lowest, step = min(offsets.values()), queue.device.mem_base_addr_align // 8
        is_aligned = not any((each - lowest) % step for each in offsets.values())
        self._offsets = {name: at - lowest * is_aligned for name, at in offsets.items()}
        self._arrays = given
        self.first = self._joined()
        self._guard = _GUARD[: max(queue.device.max_mem_alloc_size - self.first.size, 0)]
        places = {name: (self._offsets[name], each.nbytes) for name, each in given.items()}
        make = self._sub_buffers if is_aligned else self._buffers_over_host_memory
        buffers = make([*dict.fromkeys(places.values())], self.first.size + self._guard.size)
        self.values = {name: buffers[place] for name, place in places.items()}
        self._mend_guard()

    def views(self, contents: Bytes) -> dict[str, NDArray[Any]]:
        """Each argument's part of `contents`, with its type and shape. Repeats are left out."""
        firsts = {id(each): name for name, each in reversed(self._arrays.items())}.values()
        arrays = {name: each for name, each in self._arrays.items() if name in firsts}
        return {name: view_at(contents, self._offsets[name], a) for name, a in arrays.items()}

    def load(self, contents: Bytes) -> None:
        if self.holds is not contents:
            source = self._kept if self._kept and contents is self.first else contents
            cl.enqueue_copy(self._queue, self._device, source, **self._region)
            self.holds = contents

    def read(self) -> Bytes:
        found = np.empty_like(self.first)
        cl.enqueue_copy(self._queue, found, self._device, **self._region)
        return found

    def keep_on_device(self) -> None:
        """Keep a copy of `first` there, since one from the host takes longer than most launches."""
        if self._region or self._queue.device.type & cl.device_type.CPU:
            return
        try:
            copy = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, self.first.size)
            cl.enqueue_copy(self._queue, copy, self.first)
        except cl.MemoryError:
            return
        self._kept = copy

    def was_overrun(self) -> bool:
        """Whether anything has written just past its end since the last question."""
        found = np.empty_like(self._guard)
        if found.size:
            cl.enqueue_copy(self._queue, found, self._device, src_offset=self.first.size)
        self._mend_guard()
        return not np.array_equal(found, self._guard)

    def _mend_guard(self) -> None:
        if self._guard.size:
            cl.enqueue_copy(self._queue, self._device, self._guard, dst_offset=self.first.size)

    def _joined(self) -> Bytes:
        parts = {n: each.ravel("A").view(np.uint8) for n, each in self._arrays.items()}
        if list(self._offsets.values()) == [0]:
            return parts[self.name]
        whole = np.zeros(max(self._offsets[n] + each.size for n, each in parts.items()), np.uint8)
        for name, part in parts.items():
            whole[self._offsets[name] :][: part.size] = part
        return whole

    def _sub_buffers(self, places: list[tuple[int, int]], size: int) -> dict[tuple[int, int], Any]:
        self._device = whole = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, size)
        if len(places) == 1:
            return dict.fromkeys(places, whole)
        self._parts = {each: Hold(whole.get_sub_region(*each)) for each in places}
        return {place: hold.buffer for place, hold in self._parts.items()}

    def _buffers_over_host_memory(
        self, places: list[tuple[int, int]], size: int
    ) -> dict[tuple[int, int], Any]:
        """For arguments that start where no sub-buffer can, such as `a` and `a[1:]`."""
        queue, host = self._queue, aligned_bytes(size)

        def over(start: int, length: int) -> cl.Buffer:
            return cl.Buffer(
                queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=host[start:][:length]
            )

        self._device, buffers = over(0, size), {each: over(*each) for each in places}
        for (start, _), buffer in buffers.items():  # a driver may work on copies instead
            host[start] = 0
            cl.enqueue_fill_buffer(queue, buffer, np.ones(1, np.uint8), 0, 1).wait()
            if not host[start]:
                raise UsageError(
                    f"{' and '.join(self._arrays)} overlap, and this device can share memory only "
                    f"in steps of {queue.device.mem_base_addr_align // 8} bytes; pass copies"
                )
        return buffers


def on_device(queue: cl.CommandQueue, launch: HostLaunch) -> tuple[list[Any], list[Memory]]:
    """The values to pass to the kernel, and the memory behind them."""
    memories = [Memory(queue, launch, offsets) for offsets in launch.blocks]
    in_memory = {name: value for each in memories for name, value in each.values.items()}

    def value(given: object) -> object:
        if isinstance(given, LocalBytes):
            return cl.LocalMemory(given.size)
        if isinstance(given, HostSampler):
            return given.on(queue.context)
        return given if isinstance(given, bytes) else None  # OpenCL has no empty buffer

    return [in_memory.get(n) or value(given) for n, given in launch.arguments.items()], memories

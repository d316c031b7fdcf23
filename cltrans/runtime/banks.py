"""Finding the banks of local memory by timing strided reads."""

from math import inf

import numpy as np
import pyopencl as cl

from cltrans.runtime.driver_input import build_with_retries

FEWEST_LANES = 32
_TILE_BYTES = 16 << 10
_TYPES = {1: "uchar", 2: "ushort", 4: "uint", 8: "uint2", 16: "uint4"}
_SOURCE = """
__kernel void strided(__global T *out, int lanes, int stride, int rounds)
{
    __local T tile[COUNT];
    for (int i = get_local_id(0); i < COUNT; i += get_local_size(0))
        tile[i] = (T)(i);
    barrier(CLK_LOCAL_MEM_FENCE);
    volatile __local T *mine = tile + get_local_id(0) % lanes * stride % COUNT;
    T sum = 0;
    for (int round = 0; round < rounds; round++) {
        #pragma unroll
        for (int k = 0; k < 32; k++)
            sum ^= *mine;
    }
    out[get_global_id(0)] = sum;
}"""
_GROUP, _GROUPS_PER_UNIT, _REPEATS = 256, 16, 3
_LONG_ENOUGH, _MOST_ROUNDS = 1e-3, 1 << 14  # seconds without conflicts
_STRIDES = (1, 2, 4, 8, 16, 32, 64, 128)
_CLEAR_SLOWDOWN, _NEAR_THE_WORST = 3, 0.75


class StridedReads:
    """Each of `lanes` neighbouring work-items reads an element `stride` after the last one's."""

    def __init__(self, queue: cl.CommandQueue, lanes: int, element_bytes: int = 4) -> None:
        context, device = queue.context, queue.device
        self._queue = cl.CommandQueue(context, device, cl.command_queue_properties.PROFILING_ENABLE)
        options = [f"-DT={_TYPES[element_bytes]}", f"-DCOUNT={_TILE_BYTES // element_bytes}"]
        program = cl.Program(context, _SOURCE)
        build_with_retries(lambda: program.build(options, [device]))
        self._kernel = cl.Kernel(program, "strided")
        self._lanes, self._group = lanes, min(_GROUP, device.max_work_group_size)
        self._items = self._group * device.max_compute_units * _GROUPS_PER_UNIT
        self._out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, self._items * element_bytes)
        self._rounds = 4
        while self.seconds(1) < _LONG_ENOUGH and self._rounds < _MOST_ROUNDS:
            self._rounds *= 2

    def seconds(self, stride: int) -> float:
        best, values = inf, map(np.int32, (self._lanes, stride, self._rounds))
        self._kernel.set_args(self._out, *values)
        for _ in range(_REPEATS):
            event = cl.enqueue_nd_range_kernel(
                self._queue, self._kernel, (self._items,), (self._group,)
            )
            event.wait()
            best = min(best, max(event.profile.end - event.profile.start, 1) * 1e-9)
        return best


def slowdowns(queue: cl.CommandQueue, lanes: int) -> dict[int, float]:
    """For strides in words of four bytes, the time over that of stride 1."""
    reads = StridedReads(queue, lanes)
    times = {stride: reads.seconds(stride) for stride in _STRIDES}
    return {stride: seconds / times[1] for stride, seconds in times.items()}


def bank_count(slowdown: dict[int, float]) -> int:
    """The number of banks that the slow-downs show.

    Doubling the stride doubles the time until all lanes hit one bank. 0 means no banks.
    """
    worst = max(slowdown.values())
    if worst < _CLEAR_SLOWDOWN:
        return 0
    return min(stride for stride, ratio in slowdown.items() if ratio >= _NEAR_THE_WORST * worst)

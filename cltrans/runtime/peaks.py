"""The most that a device moves and computes in a second, as two small kernels measure it."""

from typing import NamedTuple

import numpy as np
import pyopencl as cl

from cltrans.runtime.driver_input import build_with_retries

_SOURCE = """
__kernel void copy(__global const V *from, __global V *to)
{
    to[get_global_id(0)] = from[get_global_id(0)];
}
#define EACH(f) f(a) f(b) f(c) f(d) f(e) f(g) f(h) f(i)
#define START(v) V v = seed += 1;
#define STEP(v) v = v * factor + factor;
#define ADD(v) + v
__kernel void compute(__global V *out, float factor, int rounds)
{
    float seed = get_global_id(0);
    EACH(START)
    for (int round = 0; round < rounds; round++) {
        EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP)
    }
    out[get_global_id(0)] = EACH(ADD);
}"""
_OPERATIONS = 2 * 8 * 4  # in one round, for each lane
_COPIED_BYTES, _REPEATS = 256 << 20, 4


class Peaks(NamedTuple):
    bytes: float  # read and written
    operations: float  # on floats; a product and a sum are two


def peaks_of(device: cl.Device) -> Peaks:
    context, is_gpu = cl.Context([device]), bool(device.type & cl.device_type.GPU)
    queue = cl.CommandQueue(context, device, cl.command_queue_properties.PROFILING_ENABLE)
    lanes = 4 if is_gpu or device.native_vector_width_float < 8 else 8
    program = cl.Program(context, _SOURCE)
    build_with_retries(lambda: program.build([f"-DV=float{lanes}"]))
    size = min(_COPIED_BYTES, 1 << (device.max_mem_alloc_size // 2).bit_length() - 1)
    source, copy = (cl.Buffer(context, cl.mem_flags.READ_WRITE, size) for _ in range(2))
    cl.enqueue_fill_buffer(queue, source, np.ones(1, np.float32), 0, size)

    def seconds(name: str, items: int, *args: object) -> float:
        kernel = cl.Kernel(program, name)
        events = [kernel(queue, (items,), None, *args) for _ in range(_REPEATS)]  # type: ignore[arg-type]
        queue.finish()
        return max(min(each.profile.end - each.profile.start for each in events), 1) * 1e-9

    items, rounds = min(device.max_compute_units * 4096, size // (4 * lanes)), 128
    computing = seconds("compute", items, copy, np.float32(0.5), np.int32(rounds))
    copying = seconds("copy", size // (4 * lanes), source, copy)
    return Peaks(2 * size / copying, items * lanes * rounds * _OPERATIONS / computing)

"""Timing the unit costs of a device, each with one small kernel."""

import numpy as np
import pyopencl as cl

from cltrans.runtime.driver_input import build_with_retries
from cltrans.runtime.peaks import peaks_of
from cltrans.target.properties import Target
from cltrans.target.unit_costs import NAMES, UnitCosts

# Eight chains at once, so that none waits for its own last result.
_SOURCE = """
#define EACH(f) f(a) f(b) f(c) f(d) f(e) f(g) f(h) f(i)
#define START(v) T v = seed += 1;
#define ADD(v) + v
#define CHAINS(name, STEP) \\
__kernel void name(__global T *out, __global const float *table, float factor, int rounds) { \\
    float seed = get_global_id(0) % 8; \\
    uint at = get_global_id(0) % 32; \\
    EACH(START) \\
    for (int round = 0; round < rounds; round++) { EACH(STEP) } \\
    out[get_global_id(0)] = EACH(ADD); }
#define OPERATION(v) v = v * factor + factor;
#define CALL(v) v = exp(-v);
#define LOAD(v) v += table[at += 32 * rounds, at % 1024];
CHAINS(operation, OPERATION)
CHAINS(library_call, CALL)
CHAINS(cached_load, LOAD)
__kernel void work_item(__global T *out, __global const float *table, float factor, int rounds) {
    if (get_global_id(0) == rounds)
        out[0] = factor;
}"""
_CHAINS, _ROUNDS, _REPEATS, _GROUP = 8, 257, 15, 64
_GPU_ITEMS_PER_UNIT, _CPU_ITEMS_PER_UNIT, _IDLE_ITEMS = 8192, 256, 1 << 24


def measured_costs(device: cl.Device, target: Target) -> UnitCosts:
    context = cl.Context([device])
    queue = cl.CommandQueue(context, device, cl.command_queue_properties.PROFILING_ENABLE)
    lanes = min(target.native_vector_bits, target.max_vector_bits, 512) // 32
    items = target.compute_units * (_GPU_ITEMS_PER_UNIT if target.is_gpu else _CPU_ITEMS_PER_UNIT)
    out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 4 * lanes * items)
    table = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(1024, np.float32))

    def picoseconds(program: cl.Program, name: str, count: int, group: int) -> float:
        kernel, group = cl.Kernel(program, name), min(group, target.max_group_size)
        kernel.set_args(out, table, np.float32(0.5), np.int32(_ROUNDS))
        events = [
            cl.enqueue_nd_range_kernel(queue, kernel, (count,), (group,)) for _ in range(_REPEATS)
        ]
        queue.finish()
        return 1000 * max(min(x.profile.end - x.profile.start for x in events), 1) / count

    def built(type_name: str) -> cl.Program:
        program = cl.Program(context, _SOURCE)
        build_with_retries(lambda: program.build([f"-DT={type_name}", "-w"]))
        return program

    scalar, vector = built("float"), built(f"float{lanes}")
    found = {
        "byte": 1e12 / peaks_of(device).bytes,
        "work_item": picoseconds(scalar, "work_item", _IDLE_ITEMS, 4 * _GROUP),
    }
    for name in (each for each in NAMES if each not in found):
        program, kernel = vector if "vector" in name else scalar, name.removeprefix("vector_")
        found[name] = picoseconds(program, kernel, items, _GROUP) / (_CHAINS * _ROUNDS)
    return tuple((name, float(f"{found[name]:.3g}")) for name in NAMES)

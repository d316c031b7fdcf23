"""Running the pool's test kernels beside their originals. As a script, it suits Oclgrind."""

import re
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from harness import launch, oclgrind_queue

import cltrans

TRAPS = sorted((Path(__file__).parents[1] / "transforms" / "pool" / "kernels").glob("*.cl"))
LENGTH = 24
PRELUDE = """
#define KERNEL(name) __kernel void name(__global const int *in, __global int *out, int n)
#define ALONG(d) (get_global_id(d) - get_global_offset(d))
#define ID ((ALONG(2) * get_global_size(1) + ALONG(1)) * get_global_size(0) + ALONG(0))
#define IN(k) in[(ID + (k)) % 97]
#define PICK(count) (IN(3) % (count))
#define OUT out[ID]
"""
# The grid, the group and the offset.
FLAT, SOLID = ((200,), (8,), None), ((12, 4, 6), (4, 2, 2), (3, 1, 5))


def check_traps(queue, path, spec, target, run_time, grids=(SOLID,)):
    """Gives each launch's placement, and whether its grid was another than the original's."""
    source = PRELUDE + path.read_text()
    original = cl.Program(queue.context, source).build(f"-DLEN={LENGTH}")
    program = cltrans.Program(queue.context, source, [spec], target=target)
    program.build(f"-DLEN={'n' if run_time else LENGTH}")
    data = np.random.default_rng(1).integers(0, 500, 98, dtype=np.int32)
    entries = []
    for name in re.findall(r"KERNEL\((\w+)\)\n", source):
        kernel = getattr(program, name)
        for grid, group, offset in grids:
            args = [data, np.zeros(np.prod(grid), np.int32), np.int32(LENGTH)]
            variant, real = kernel.choose(queue, grid, group, args, offset)
            assert variant.stages, [str(r) for r in program.result.remarks if r.kernel == name]
            placement = variant.entry.removeprefix(f"{name}_").removesuffix("_phased")
            entries.append((placement, real.global_size != grid))
            expected = launch(queue, cl.Kernel(original, name), grid, args, group, offset)
            actual = launch(queue, kernel, grid, args, group, offset)
            np.testing.assert_array_equal(actual[1], expected[1], f"{name}, grid {grid}")
    return entries


# Lengths from data. Each kernel would write far out of bounds if it went on after an overflow.
OVERFLOWING = """
int last_of(int length, int seed)
{
    int own[length];
    for (int i = 0; i < length; i++)
        own[i] = seed + i;
    return own[length - 1] + 1000000;
}

KERNEL(in_the_kernel)
{
    int own[LENGTH_OF(ID)];
    for (int i = 0; i < LENGTH_OF(ID); i++)
        own[i] = i;
    OUT = own[LENGTH_OF(ID) - 1];
}

KERNEL(in_expressions)
{
    int a = 1, b = n > 0 && last_of(LENGTH_OF(ID), 1) > 5 ? last_of(LENGTH_OF(ID), a) : 0;
    out[ID + b - 1000000 - LENGTH_OF(ID)] = 1;
    out[ID + last_of(LENGTH_OF(ID), 1) - 1000000 - LENGTH_OF(ID)] = b - 1000001;
}

KERNEL(after_a_case)
{
    switch (n) {
    case 1:
        OUT = last_of(LENGTH_OF(ID), 0) - 1000000;
    }
}

int exchanged(__local int *shared, int length)
{
    int lid = get_local_id(0), value = 0;
    for (int round = 0; round < 2; round++) {
        if (lid & 1)
            value = last_of(length, 0) - 1000000;
        else
            value = length - 1;
        shared[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += 0 * shared[lid ^ 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

KERNEL(before_barriers)
{
    __local int shared[8];
    int value = exchanged(shared, LENGTH_OF(ID));
    barrier(CLK_LOCAL_MEM_FENCE);
    OUT = value;
}
"""


def check_overflow(queue, options, target):
    source = PRELUDE + "#define LENGTH_OF(id) in[id]\n" + OVERFLOWING
    spec = f"pool:stack_bytes=400,{options}"
    program = cltrans.Program(queue.context, source, [spec], target=target).build()
    for name in program.result.plans:
        lengths = np.arange(64, dtype=np.int32) % 50 + 51
        args = [lengths, np.zeros(64, np.int32), np.int32(1)]
        kernel = getattr(program, name)
        lengths[13] = 101
        with pytest.raises(cltrans.LaunchError, match=f"'{name}'.* 404 bytes and has 400"):
            launch(queue, kernel, (64,), args, (8,))
        lengths[13] = 100
        np.testing.assert_array_equal(launch(queue, kernel, (64,), args, (8,))[1], lengths - 1)


if __name__ == "__main__":
    case, options, target = sys.argv[1:]
    if case == "overflow":
        check_overflow(oclgrind_queue(), options, target)
    else:
        check_traps(oclgrind_queue(), Path(case), f"pool:{options}", target, True)
    print("checked")

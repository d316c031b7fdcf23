"""Running the padding's test kernels beside their originals. As a script, it suits Oclgrind."""

import re
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
from harness import launch, oclgrind_queue

import cltrans

i32, f32 = np.int32, np.float32
SUITE = Path(__file__).parents[2] / "benchmarks" / "kernels"
PRELUDE = """
#define KERNEL(name) __kernel void name(__global const int *in, __global int *out, int n, __local int *block)
#define FIXED(how, name) KERNEL(name)
#define DECLINED(why, name) KERNEL(name)
#define ROW 32
#define LX ((int)get_local_id(0))
#define LY ((int)get_local_id(1))
#define LID (LY * 32 + LX)
#define IN(k) in[(get_global_id(0) + LY + (k)) % 97]
#define OUT out[get_global_id(1) * get_global_size(0) + get_global_id(0)]
#define FILL(element, count) for (int k = LID; k < (count); k += 128) element = IN(k) + k
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
"""
SOURCE, STRAYING = (
    PRELUDE + (Path(__file__).parents[1] / "transforms" / "pad" / name).read_text()
    for name in ("kernels.cl", "straying.cl")
)


def expectations(source):
    found = re.findall(r"\n(\w+)\((\w+), (\w+)\)\n", source)
    return {name: (kind, word) for kind, word, name in found}


def check_kernels(queue, spec, source=SOURCE):
    """Gives the remarks by kernel."""
    original = cl.Program(queue.context, source).build()
    program = cltrans.Program(queue.context, source, [spec], target="nvidia").build()
    data = np.random.default_rng(1).integers(0, 500, 97, dtype=i32)
    args = [data, np.zeros(64 * 8, i32), i32(32), cl.LocalMemory(4 * 2048)]
    for name, plan in program.result.plans.items():
        kernel = getattr(program, name)
        if len(plan.variants) > 1:
            assert kernel.choose(queue, (64, 8), (32, 4), args)[0] is plan.variants[0], name
        expected = launch(queue, cl.Kernel(original, name), (64, 8), args, (32, 4))
        actual = launch(queue, kernel, (64, 8), args, (32, 4))
        np.testing.assert_array_equal(actual[1], expected[1], name)
    return {remark.kernel: remark for remark in program.result.remarks}


def suite_launches():
    rng, n = np.random.default_rng(1), 64
    a, b, out = rng.random(n * n, dtype=f32), rng.random(n * n, dtype=f32), np.zeros(n * n, f32)
    return {
        "transpose": ((n, n // 4), (32, 8), [a, out, i32(n)]),
        "transpose_flat": ((n, n // 4), (32, 8), [a, out, i32(n), cl.LocalMemory(4096)]),
        "gram": ((n, n), (32, 32), [a, b, out, i32(n)]),
        "scan": ((512,), (256,), [rng.integers(0, 100, 1024, dtype=i32), np.zeros(1024, i32)]),
        "sort_rows": ((128,), (128,), [a]),
    }


def check_suite(queue, spec):
    for name, (grid, group, args) in suite_launches().items():
        source = (SUITE / f"{name}.cl").read_text()
        program = cltrans.Program(queue.context, source, [spec], target="nvidia").build()
        assert program.result.remarks[0].applied, program.result.remarks
        original = cl.Kernel(cl.Program(queue.context, source).build(), name)
        expected = launch(queue, original, grid, args, group)
        actual = launch(queue, getattr(program, name), grid, args, group)
        for want, got in zip(expected, actual, strict=True):
            np.testing.assert_array_equal(got, want, name)


if __name__ == "__main__":
    {"kernels": check_kernels, "suite": check_suite}[sys.argv[1]](oclgrind_queue(), sys.argv[2])
    print("checked")

"""The launches on which widening is checked. As a script, it runs them on Oclgrind."""

import sys
from pathlib import Path

import numpy as np
from harness import Pair, oclgrind_queue

from cltrans.toolkit import Fault, Target

ROOT = Path(__file__).parents[2]
SUITE = ROOT / "benchmarks" / "kernels"
TRAPS = sorted((ROOT / "tests" / "transforms" / "widen" / "kernels").glob("*.cl"))
i32, f32 = np.int32, np.float32


def suite_launch(name, size, start):
    """The grid, offset and arguments, with buffers no larger than the original needs."""
    rng = np.random.default_rng(size)
    end = start + size

    def floats(count, low=0.0, high=1.0):
        return rng.uniform(low, high, count).astype(f32)

    bound = max(end - 2, 1)  # for kernels with a guard, so that it fails for the last items
    rows, depth = 4, 6
    line = {
        "saxpy": lambda: [floats(bound), floats(bound), f32(2.5), i32(bound)],
        "brighten": lambda: [
            *rng.integers(0, 256, (2, bound), np.uint8), i32(300), i32(-20), i32(bound)
        ],
        "black_scholes": lambda: [
            floats(end, 5, 30), floats(end, 1, 100), floats(end, 0.25, 10), floats(end),
            f32(0.02), f32(0.3),
        ],
        "nbody": lambda: [*(floats(end) for _ in range(5)), i32(min(end, depth))],
        "fir": lambda: [floats(end + depth - 1), floats(depth), floats(end), i32(depth)],
        "stretch_key": lambda: [rng.integers(0, 1 << 32, end, np.uint32), np.uint32(depth)],
    }  # fmt: skip
    if name in line:
        return (size,), (start,), line[name]()
    top = int(start > 0)
    if name == "mandelbrot":
        counts = np.zeros(end * (rows + top), i32)
        return (size, rows), (start, top), [counts, i32(end), f32(2.5 / end), i32(20)]
    if name == "heat":
        cells = end * (rows + top)
        return (size, rows), (start, top), [floats(cells), floats(cells), i32(end), i32(rows + top)]
    side = min(bound, 70)
    return (size, rows), (start, top), [*(floats(side * side) for _ in range(3)), i32(side)]


# Built-ins such as `exp` may differ in their last bits on vectors, and sums magnify that.
SUITE_ULPS = {
    "saxpy": 0, "brighten": 0, "black_scholes": 64, "mandelbrot": 0, "nbody": 16, "matmul": 0,
    "heat": 0, "fir": 0, "stretch_key": 0,
}  # fmt: skip


def check_suite(queue, name, width, target=None):
    pair = Pair(queue, (SUITE / f"{name}.cl").read_text(), [f"widen:width={width}"], target=target)
    for size, start in ((1, 0), (1000, 0), (1003, 0), (1, 5), (1000, 5), (1003, 5)):
        grid, offset, args = suite_launch(name, size, start)
        pair.check(name, grid, args, offset=offset if start else None, ulps=SUITE_ULPS[name])


TRAP_ITEMS = 203
TRAP_HEADER = """
#define KERNEL(name) __kernel void name(__global const int *a, __global const float *f, \\
                                        __global int *out, __global float *real, int n)
"""


def trap_arguments(count=TRAP_ITEMS):
    """`a` holds -20 to 20 with runs of equal signs, so masks are full, empty and mixed."""
    rng = np.random.default_rng(7)
    a = rng.integers(-20, 21, count).astype(i32)
    a[40:110], a[120:195] = np.abs(a[40:110]) + 1, -np.abs(a[120:195]) - 1
    f = rng.uniform(-4, 4, count).astype(f32)
    return [a, f, np.full(count, -7, i32), np.full(count, -7, f32), i32(count)]


def check_traps(queue, path, width, target=None):
    """Each kernel of the file runs on all `n` items. Those with `padded` in the name, on more."""
    pair = Pair(queue, TRAP_HEADER + path.read_text(), [f"widen:width={width}"], target=target)
    is_wary = Target.of(queue.device).faults & (Fault.ZERO_DIVISOR | Fault.PAIRED_DIVISIONS)
    declined = {x.kernel for x in pair.result.remarks if is_wary and "may be zero" in x.message}
    for name in (each for each in pair.result.plans if each not in declined):
        extra = 70 * ("padded" in name)
        ulps = 16 * ("approximate" in name)
        for start in (0, 3):
            args, grid = trap_arguments(), (TRAP_ITEMS - start + extra,)
            outputs = pair.check(name, grid, args, offset=(start,), ulps=ulps)
            assert any((array != -7).any() for array in outputs[2:]), f"{name} wrote nothing"


if __name__ == "__main__":
    case, width, target = sys.argv[1:]
    if case in SUITE_ULPS:
        check_suite(oclgrind_queue(), case, width, target)
    else:
        check_traps(oclgrind_queue(), Path(case), width, target)
    print("checked")

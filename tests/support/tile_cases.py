"""The launches on which `tile` is checked. As a script, it runs them on Oclgrind."""

from pathlib import Path

import numpy as np
from harness import Pair, oclgrind_queue

PRELUDE = """
#pragma OPENCL FP_CONTRACT OFF
#define KERNEL(name) __kernel void name(__global const float *a, __global const float *b, \\
    __global const float *image, __global float *out, int rows, int columns, int n)
#define x ((int)get_global_id(0))
#define y ((int)get_global_id(1))
#define INSIDE if (x < columns && y < rows)
#define EACH for (int k = 0; k < n; k++)
#define A a[y * n + k]
#define B b[k * columns + x]
#define PIXEL(v, u) image[(v) * columns + (u)]
#define OUT out[y * columns + x]
"""
SOURCE = PRELUDE + (Path(__file__).parents[1] / "transforms/tile/kernels.cl").read_text()
SMALL = "tile:results=2x2,group=4x2,depth=8"
ROWS, COLUMNS, TRIPS = 7, 11, 19


def arguments(n=TRIPS):
    """Each buffer ends with the last element that a kernel may read."""
    rng = np.random.default_rng(1)
    counts = ROWS * max(n, 1), COLUMNS * max(n, 1), ROWS * COLUMNS, ROWS * COLUMNS
    arrays = [rng.uniform(-1, 1, each).astype(np.float32) for each in counts]
    return [*arrays, *np.int32([ROWS, COLUMNS, n])]


def check_traps(queue, target):
    pair = Pair(queue, SOURCE, [SMALL], target=target)
    for name in pair.result.plans:
        pair.check(name, (21, 9), arguments(), local=(1, 1))
        pair.check(name, (6, 5), arguments(), local=(1, 1), offset=(3, name != "stream"))
    return pair


if __name__ == "__main__":
    for each in "gpu", "cpu":
        check_traps(oclgrind_queue(), each)
    print("checked")

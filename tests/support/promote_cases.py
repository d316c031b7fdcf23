"""The launches on which `promote` is checked. As a script, it runs them on Oclgrind.

A kernel's name begins with what the pass must do to it, or with `safe` if it may do nothing.
"""

import sys
from pathlib import Path

import numpy as np
from harness import Pair, oclgrind_queue

TRAPS = sorted((Path(__file__).parents[1] / "transforms" / "promote" / "kernels").glob("*.cl"))
ITEMS, ROW = 6, 37
HEADER = f"""
#pragma OPENCL FP_CONTRACT OFF
#define ITEMS {ITEMS}
#define i ((int)get_global_id(0))
#define row (i * {ROW})
#define WILD (i + (1 << 28))
#define KERNEL(name) __kernel void name(__global const int *a, __global const float *f, \\
    __global int *out, __global float *real, __global uchar *bytes, int n, int zero)
"""
CLAIMS = {
    "held": "a register holds",
    "hoisted": "once, before the loop",
    "carried": "a register carries",
    "ahead": "trips at a time",
    "safe": "",
}


def arguments(n):
    """Each work-item has a row of each buffer, and uses `n` elements of it."""
    rng, count = np.random.default_rng(n), ITEMS * ROW
    a, out = (rng.integers(-20, 21, count, np.int32) for _ in range(2))
    f, real = (rng.uniform(-4, 4, count).astype(np.float32) for _ in range(2))
    return [a, f, out, real, rng.integers(0, 256, count, np.uint8), np.int32(n), np.int32(0)]


def check_traps(queue, path, ahead, lengths=(ROW, 18, 1, 0)):
    pair = Pair(
        queue, HEADER + path.read_text(), [f"promote:ahead={ahead},force=true"], None, "gpu"
    )
    for remark in pair.result.remarks:
        name, kind = remark.kernel, remark.kernel.partition("_")[0]
        assert "not be valid" not in remark.message, remark
        if kind not in CLAIMS or (kind, ahead) == ("ahead", 1):
            continue
        assert CLAIMS[kind] in remark.message, remark
        for n in lengths if remark.applied else ():
            pair.check(name, (ITEMS,), arguments(n), local=(ITEMS,))


if __name__ == "__main__":
    for each in TRAPS:
        check_traps(oclgrind_queue(), each, int(sys.argv[1]))
    print("checked")

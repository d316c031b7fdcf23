"""Time tiles against the other standard passes: `python tile_prices.py [PATTERN]`.

The kernels are every form of tile with more and more arithmetic, or with work that no tile serves.
The prices in `cltrans/cost/staging.py` were fitted to this.
"""

import fcntl
import re
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pyopencl as cl
from cases import Launch
from measure import Run, plain_run, profiling_queue, speedups

import cltrans
from cltrans.presets import standard_passes

KERNEL = """
__kernel void k(__global const {type} *a, __global const {type} *b, __global const int *table,
                __global {sum} *out, int n, int trips)
{{
    int x = get_global_id(0), y = {row};
    {sum} sum = 0;
    {loops} {{
        {sum} v = {value};
        {work}
        sum += v;
    }}
    {after}
    out[y * n + x] = sum;
}}"""
ALONG = "for (int i = 0; i < trips; i++)"
SQUARE = f"for (int j = 0; j < trips; j++) {ALONG}"
# The loops, the value, the rank, and then the side and the trips on a CPU and on a GPU.
FORMS = {
    "product": (ALONG, "a[y * trips + i] * b[i * n + x]", 2, (256, 96), (2048, 256)),
    "rows_by_rows": (ALONG, "a[y * trips + i] * b[x * trips + i]", 2, (256, 96), (2048, 256)),
    "one_way": (ALONG, "b[i * n + x] * (y + i)", 2, (256, 96), (2048, 256)),
    "one_way_rows": (ALONG, "b[x * trips + i] * (y + i)", 2, (256, 96), (2048, 256)),
    "window": (SQUARE, "a[(y + j) * (n + 64) + x + i]", 2, (384, 7), (4096, 7)),
    "clamped": (SQUARE, "a[min(y + j, n - 1) * n + min(x + i, n - 1)]", 2, (384, 7), (4096, 7)),
    "line": (ALONG, "a[y * (n + 64) + x + i]", 2, (384, 25), (4096, 25)),
    "clamped_line": (ALONG, "a[y * n + min(x + i, n - 1)]", 2, (384, 25), (4096, 25)),
    "column": (ALONG, "a[(y + i) * n + x]", 2, (384, 25), (4096, 25)),
    "own_row": (ALONG, "a[x * trips + i]", 1, (2048, 2048), (16384, 4096)),
    "own_column": (ALONG, "a[i * n + x]", 1, (2048, 2048), (8192, 8192)),
    "turn": ("", "a[x * n + y]", 2, (1536, 1), (8192, 1)),
}
TYPES = {"float": ("float", np.float32, np.float32), "uchar": ("uint", np.uint8, np.uint32)}
STEPS = {"float": "v = v * (v - 0.75f);", "uchar": "v = v * (v >> 3);"}
EXTRAS = {
    "exp": ("v = exp(-(float)v) * 100;", ""),
    "table": ("v += table[(int)v & 255];", ""),
    "tail": ("", "for (int m = 0; m < trips; m++) sum = sum / 2 + table[(x + m * m) & 255];"),
}


def kernels():
    """Each one's name, form, type and source."""
    for (form, (loops, value, rank, *_)), type_ in product(FORMS.items(), TYPES):
        works = {f"{2 * n}": (STEPS[type_] * n, "") for n in (0, 3, 10, 32)} | EXTRAS
        for label, (work, after) in works.items():
            parts = {"loops": loops, "value": value, "work": work, "after": after}
            row = "get_global_id(1)" if rank == 2 else "0"
            source = KERNEL.format(type=type_, sum=TYPES[type_][0], row=row, **parts)
            yield f"{form}/{type_}/{label}", form, type_, source


def launch_of(form: str, type_: str, is_gpu: bool) -> Launch:
    _, _, rank, *sizes = FORMS[form]
    (side, trips), (_, element, total) = sizes[is_gpu], TYPES[type_]
    count = max((side + 64) ** rank, side * trips)
    values = np.resize(np.random.default_rng(1).random(9973, np.float32), count)
    values = (values * (1 if type_ == "float" else 255)).astype(element)
    table, out = np.arange(256, dtype=np.int32) % 3, np.zeros(side**rank, total)
    arguments = [values, values, table, out, np.int32(side), np.int32(trips)]
    return Launch((side,) * rank, None, arguments)


def main(pattern: str = "") -> None:
    queue = profiling_queue()
    is_gpu = bool(queue.device.type & cl.device_type.GPU)
    standard = standard_passes(cltrans.Target.of(queue.device))["*"]
    others = [each for each in standard if each.name != "tile"]
    pipelines = {"tiled": ["tile:force=true"], "others": others, "standard": standard}
    for name, form, type_, source in (x for x in kernels() if re.search(pattern, x[0])):
        launch = launch_of(form, type_, is_gpu)
        runs = {"original": plain_run(queue, source, "k", launch)}
        for label, passes in pipelines.items():
            runs[label] = Run(
                queue, cltrans.Program(queue.context, source, passes).build().k, launch
            )
        for run in runs.values():
            run.seconds()
        with Path(__file__).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX if is_gpu else fcntl.LOCK_SH)
            seconds, gains = speedups(runs)
        cells = (f"{label} {gain:6.2f}x" for label, gain in gains.items())
        print(f"{name:26}{seconds * 1e3:8.2f} ms", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

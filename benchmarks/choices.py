"""Check the automatic choice on small patterns: `python choices.py [NAME...]`.

Each is timed with the width left to cltrans, and with a width forced on it. Choose the device
with PYOPENCL_CTX.
"""

import sys

import numpy as np
import pyopencl as cl
from measure import profiling_queue

import cltrans

TEMPLATE = """
__kernel void k(__global const float *f, __global const int *x, __global float *out,
                __global int *ints, int n, int side)
{{
    int i = get_global_id(0), row = get_global_id(1);
    {body}
}}"""
ON_A_LINE = {
    "copy": "out[i] = f[i];",
    "lookup table": "out[i] = f[x[i] & 255];",
    "gather": "out[i] = 2 * f[x[i]];",
    "reverse": "out[n - 1 - i] = f[i] * 2 + 1;",
    "histogram": "atomic_inc(ints + (int)(f[i] * 255));",
    "rgb": "if (i < n / 3) out[i] = .3f * f[3 * i] + .6f * f[3 * i + 1] + .1f * f[3 * i + 2];",
    "sparse rows": """if (i >= n / 16) return;
        float sum = 0;
        for (int k = i * 12; k < i * 12 + 4 + (x[i] & 7); k++) sum += f[k] * f[x[k] & 65535];
        out[i] = sum;""",
    "collatz": """uint v = x[i] % 1000 + 1;
        int steps = 0;
        for (; v != 1 && steps < 200; steps++) v = v & 1 ? 3 * v + 1 : v / 2;
        ints[i] = steps;""",
    "binary search": """int low = 0, high = 4096;
        while (low < high) {
            int middle = (low + high) / 2;
            if (f[middle] < f[i]) low = middle + 1; else high = middle;
        }
        ints[i] = low;""",
    "rare work": """float v = f[i];
        if (v > .999f) for (int k = 0; k < 50; k++) v = sin(v) + 1;
        out[i] = v;""",
    "random store": "if (f[i] > .5f) out[i] = f[i];",
    "grid stride": "for (; i < n; i += get_global_size(0)) out[i] = f[i] * 2;",
    "trigonometry": "out[i] = sin(f[i]) * cos(f[i]) + pow(f[i], 1.5f) + tanh(f[i]);",
    "doubles": "double v = f[i]; for (int k = 0; k < 20; k++) v = v * .99 + .01; out[i] = v;",
}
_BLUR = """float sum = 0;
    for (int v = row - 2; v <= row + 2; v++) for (int k = -2; k <= 2; k++) {add}
    out[row * side + i] = sum;"""
ON_A_PLANE = {
    "transpose": "out[i * side + row] = f[row * side + i];",
    "clamped blur": _BLUR.format(
        add="sum += f[clamp(v, 0, side - 1) * side + clamp(i + k, 0, side - 1)];"
    ),
    "guarded blur": _BLUR.format(
        add="if (i + k >= 0 && i + k < side && v >= 0 && v < side) sum += f[v * side + i + k];"
    ),
}


def outcome(report: cltrans.Report) -> str:
    if not report.matches:
        return f"WRONG: {report.mismatches[0]}"
    if report.entry == report.kernel:
        return "left alone"
    return f"{report.entry.removeprefix(report.kernel + '_'):>3} {report.speedup:5.2f}x"


def main(names: list[str]) -> None:
    queue = profiling_queue()
    side, forced = (4096, 4) if queue.device.type & cl.device_type.GPU else (1024, 16)
    count, rng = side * side, np.random.default_rng(1)
    args = [rng.random(count, np.float32), rng.integers(0, count, count, np.int32)]
    args += [
        np.zeros(count, np.float32),
        np.zeros(count, np.int32),
        np.int32(count),
        np.int32(side),
    ]
    print(queue.device.name, "|", queue.device.platform.version)
    for name, body in (ON_A_LINE | ON_A_PLANE).items():
        grid = (count,) if name in ON_A_LINE else (side, side)
        reports = (
            cltrans.compare(
                TEMPLATE.format(body=body), "k", [spec], global_size=grid, args=args, queue=queue
            )
            for spec in ("widen", f"widen:width={forced}")
        )
        if not names or name in names:
            print(f"{name:16}" + "".join(f"{outcome(report):16}" for report in reports), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

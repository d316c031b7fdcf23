"""Widen unedited kernels from published packages: `python real_kernels.py [NAME...]`.

Each is verified and timed against its original, with the automatic choice and at a given width.
The packages are downloaded on first use. Choose the device with PYOPENCL_CTX.
"""

import sys
from dataclasses import dataclass

import corpus
import numpy as np
import pyopencl as cl
from choices import outcome
from measure import profiling_queue

import cltrans

i32, f32 = np.int32, np.float32


@dataclass
class Job:
    unit: str
    kernel: str
    global_size: tuple[int, ...]
    args: list
    options: tuple[str, ...] = ()


def jobs(side: int) -> list[Job]:
    rng = np.random.default_rng(1)
    count, plane, size = side * side, (side, side), i32(side)
    image, other, flat = (rng.random(count, dtype=f32) + f32(0.5) for _ in range(3))
    out, second, taps = np.zeros(count, f32), np.zeros(count, f32), rng.random(15, dtype=f32)
    counts = rng.integers(0, 1 << 16, count, dtype=np.uint16)
    on, off, pixels = i32(1), i32(0), (f"-DNIMAGE={count}",)
    separable = [image, taps, out, i32(len(taps)), size, i32(1)]
    sift = [image, out, taps, i32(len(taps)), size, size]
    corrections = [image, on, other, on, flat, off, flat, off, flat, on, f32(-1), f32(0.5)]
    return [
        Job("gputools/convolve_sep", "conv_sep2_y", plane, separable),
        Job("gputools/convolve_sep", "conv_sep2_x", plane, separable),
        Job("pyfai/preprocess", "u16_to_float", (count,), [counts, out], pixels),
        Job("pyfai/ocl_hist_pixelsplit", "corrections", (count,), corrections, pixels),
        Job(
            "silx/sift/algebra",
            "combine",
            plane,
            [image, f32(2), other, f32(-1), out, off, size, size],
        ),
        Job("silx/sift/convolution", "vertical_convolution", plane, sift),
        Job("silx/sift/convolution", "horizontal_convolution", plane, sift),
        Job(
            "silx/sift/image",
            "compute_gradient_orientation",
            plane,
            [image, out, second, size, size],
        ),
    ]


def compared(job: Job, unit: corpus.Unit, spec: str, queue: cl.CommandQueue) -> cltrans.Report:
    replaced = tuple(option.partition("=")[0] + "=" for option in job.options)
    options = [option for option in unit.options if not option.startswith(replaced)]
    return cltrans.compare(
        unit.path,
        job.kernel,
        {job.kernel: [spec]},
        global_size=job.global_size,
        args=job.args,
        options=[*options, *job.options],
        queue=queue,
    )


def main(names: list[str]) -> int:
    queue = profiling_queue()
    is_gpu = bool(queue.device.type & cl.device_type.GPU)
    specs = ["widen", f"widen:width={4 if is_gpu else 8}"]
    units = {unit.name: unit for unit in corpus.load()}
    print(queue.device.name, "|", queue.device.platform.version)
    print(f"{'':40}" + "".join(f"{spec:16}" for spec in specs))
    verdicts = []
    for job in jobs(8192 if is_gpu else 2048):
        if not names or job.kernel in names:
            reports = [compared(job, units[job.unit], spec, queue) for spec in specs]
            label = f"{job.unit.partition('/')[0]} {job.kernel}"
            print(f"{label:40}" + "".join(f"{outcome(r):16}" for r in reports), flush=True)
            verdicts += [report.matches for report in reports]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

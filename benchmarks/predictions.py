"""Time `widen:force=true` beside the gain that it expects: `python predictions.py [SET...]`.

It prints rows for predictions.csv, which `chart.py` draws. Launches too small to fill the device
are left out, since the plan runs the original for those.
"""

import re
import sys
from math import prod

import numpy as np
import pyopencl as cl
from first_drafts import DRAFTS, launches
from measure import Run, plain_run, profiling_queue, speedups

import cltrans

SETS = "fresh", "held_out", "tiling", "varied", "sciences", "unseen"
GPU_ITEMS_PER_UNIT = 4096


def main(sets: list[str]) -> None:
    queue = profiling_queue()
    is_gpu = bool(queue.device.type & cl.device_type.GPU)
    fewest = queue.device.max_compute_units * GPU_ITEMS_PER_UNIT * is_gpu
    for set_name in sets or SETS:
        for name, make in launches(set_name).items():
            source = (DRAFTS / set_name / f"{name}.cl").read_text()
            program = cltrans.Program(queue.context, source, ["widen:force=true"]).build()
            expected = re.search(r"about ([\d.]+)x", program.result.remarks[0].message)
            launch = expected and make(np.random.default_rng(1), is_gpu).launch
            if launch and prod(launch.global_size) >= fewest:
                runs = {"original": plain_run(queue, source, name, launch)}
                runs["widened"] = Run(queue, getattr(program, name), launch)
                measured = speedups(runs)[1]["widened"]
                device = "GPU" if is_gpu else "CPU"
                print(f"{device},{set_name},{name},{expected[1]},{measured:.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Watch that the default widening slows no ordinary kernel: `python classics.py [NAME...]`."""

import re
import sys

import numpy as np
import pyopencl as cl
from cases import original_source
from choices import outcome
from measure import profiling_queue

import cltrans


def main(names: list[str]) -> None:
    queue, source = profiling_queue(), original_source("classics")
    is_gpu = bool(queue.device.type & cl.device_type.GPU)
    n, forced = (4096, "widen:width=4") if is_gpu else (1024, "widen:width=8")
    rng = np.random.default_rng(1)
    values, keys = rng.random(4 * n * n, np.float32), rng.integers(0, n * n, 4 * n * n, np.int32)
    launch = {"global_size": (n, n), "local_size": (16, 16), "queue": queue}
    launch["args"] = [values, keys, np.zeros_like(values), np.int32(n)]
    print(f"{queue.device.name}: automatic | {forced}")
    for name in names or re.findall(r"(?m)^KERNEL\((\w+)\)", source):
        reports = (
            cltrans.compare(source, name, {name: spec}, **launch) for spec in ("widen", forced)
        )
        print(f"{name:20}" + " | ".join(map(outcome, reports)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""How often `compare` sees a difference that is not there, and misses one of 20%."""

import numpy as np
from measure import profiling_queue

import cltrans

TRIALS, ITEMS = 40, 1 << 14
SOURCE = """__kernel void stir(__global uint *a)
{
    uint h = a[get_global_id(0)], spare = h;
    for (int k = 0; k < ROUNDS; k++) {
        spare = (spare ^ spare >> 7) * 0x2c1b3c6du + k;
        h = k < 99 ? spare : h;
    }
    a[get_global_id(0)] = h + (spare == 12345 && h == 54321);
}"""


def main():
    queue = profiling_queue()
    print(queue.device.name, "|", queue.device.platform.version)
    launch = {"global_size": (ITEMS,), "args": [np.arange(ITEMS, dtype=np.uint32)], "queue": queue}
    for label, rounds in (("with itself", "100"), ("with 20% more rounds", "120")):
        old, new = (SOURCE.replace("ROUNDS", count) for count in ("100", rounds))
        reports = [cltrans.compare(old, "stir", other=new, **launch) for _ in range(TRIALS)]
        assert all(report.matches for report in reports)
        slower = sum(report.interval[1] < 1 for report in reports)
        faster = sum(report.interval[0] > 1 for report in reports)
        speedups = [report.speedup for report in reports]
        print(f"{label}: slower {slower} and faster {faster} times in {TRIALS}; "
              f"{min(speedups):.3f}x to {max(speedups):.3f}x", flush=True)  # fmt: skip


if __name__ == "__main__":
    main()

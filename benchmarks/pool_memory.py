"""Device memory that large private arrays take, pooled and not: `python pool_memory.py`.

Each case runs in a process of its own, since the original may crash and the driver keeps what it
reserved. The memory in use is read with nvidia-smi; without that, only the scratch is shown.
"""

import shutil
import subprocess
import sys
import time

import numpy as np
import pyopencl as cl
from measure import profiling_queue

import cltrans

SOURCE = """
__kernel void k(__global uint *out, int n)
{
    uint t[LENGTH], i = get_global_id(0), sum = 0;
    for (int j = 0; j < n; j++)
        t[j] = i + j;
    for (int j = 0; j < n; j++)
        sum += t[j * 7 % n];
    out[i] = sum;
}"""
CASES = [  # KiB for each work-item, work-items, pass
    (256, 1024, ""),
    (256, 1024, "pool"),
    (1024, 1024, ""),
    (1024, 1024, "pool"),
    (64, 1 << 20, ""),
    (64, 1 << 20, "pool"),
    (64, 1 << 20, f"pool:max_bytes={1 << 30}"),
]


def mebibytes_in_use() -> int | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query, text=True).split()[0])


def run(kibibytes: int, items: int, spec: str) -> str:
    queue, length = profiling_queue(), kibibytes * 256
    program = cltrans.Program(queue.context, SOURCE, spec.split()).build(f"-DLENGTH={length}")
    found = np.zeros(items, np.uint32)
    out = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=found)
    before, start = mebibytes_in_use(), time.perf_counter()
    try:
        event = program.k(queue, (items,), (128,), out, np.int32(length))
        cl.enqueue_copy(queue, found, out)
    except cl.Error as error:
        return f"fails: {error}"
    waited = time.perf_counter() - start
    expected = (np.arange(items) * length + length * (length - 1) // 2).astype(np.uint32)
    used = "" if before is None else f"{mebibytes_in_use() - before} MiB in use, "
    return (
        f"{'right' if (found == expected).all() else 'WRONG'}, {used}"
        f"{getattr(program.k, 'scratch_bytes', 0) / 2**20:.0f} MiB of scratch, "
        f"kernel {(event.profile.end - event.profile.start) * 1e-6:.1f} ms of {waited * 1e3:.0f}"
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(run(*CASES[int(sys.argv[1])]))
    for number, (kibibytes, items, spec) in enumerate(CASES if len(sys.argv) == 1 else ()):
        command = [sys.executable, "-W", "ignore", __file__, str(number)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        outcome = done.stdout.strip() or f"dies with status {done.returncode}"
        print(f"{kibibytes:5} KiB x {items:7}  {spec or 'original':26} {outcome}", flush=True)

"""How the standard passes scale, and how fast bad input is refused: `scaling.py [PART ...]`.

The parts are growth, shapes and refusals. Each figure comes from a process of its own.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import generated
import hostile

import cltrans
from cltrans.presets import standard_passes

GROWTH = {
    "helpers of one kernel": (generated.helpers, 40),
    "helpers in a chain": (generated.call_chain, 40),
    "loops in a chain": (generated.looping_chain, 40),
    "kernels": (generated.kernels, 20),
    "statements": (generated.statements, 200),
    "live variables": (generated.variables, 100),
    "terms of a sum": (generated.array_sum, 200),
    "else-if arms": (generated.arms, 200),
}
SHAPES = {
    "a sum of 5,000 terms": partial(generated.long_sum, 5000),
    "1,000 varying arms": partial(generated.arms, 1000),
    "1,000 uniform arms": partial(generated.arms, 1000, "n"),
    "1,000 cases that return": partial(generated.returns, 1000),
    "calls 200 deep": partial(generated.call_chain, 200),
    "40 diamonds": partial(generated.diamonds, 40),
}


def _measured(make: Callable[[], str], target: str) -> tuple[float, float, str]:
    passes = standard_passes(cltrans.Target.of(target))
    cltrans.transform(generated.kernels(1), passes, target=target)  # loads and fills what is lazy
    source, before = make(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.process_time()
    result = cltrans.transform(source, passes, target=target)
    spent = time.process_time() - start
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    applied = dict.fromkeys(remark.transformation for remark in result.remarks if remark.applied)
    return spent, grown, " ".join(applied)


def measured(make: Callable[[], str], target: str = "nvidia") -> tuple[float, float, str]:
    """Seconds of CPU time, the MiB that the process grew by, and the passes that acted."""
    with multiprocessing.Pool(1) as pool:
        return pool.apply(_measured, (make, target))


def growth() -> None:
    for name, (make, count) in GROWTH.items():
        small, large = (measured(partial(make, size)) for size in (count, 10 * count))
        print(
            f"{name:24}{count:4} to {10 * count:5,}: {small[0]:4.1f} to {large[0]:4.1f} s "
            f"({large[0] / small[0]:4.1f}x), {small[1]:3.0f} to {large[1]:3.0f} MiB "
            f"({large[1] / small[1]:4.1f}x); {large[2]}",
            flush=True,
        )


def shapes() -> None:
    for name, make in SHAPES.items():
        for target in ("nvidia", "cpu"):
            spent, grown, applied = measured(make, target)
            print(f"{name:24}{target:7}{spent:5.1f} s {grown:4.0f} MiB; {applied}", flush=True)


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refusals() -> None:
    """By `cltrans apply`, its start included, with 1 GiB of address space."""
    for name, (source, words) in hostile.CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "main.cl")
            path.write_text(source)
            command = [sys.executable, "-m", "cltrans", "apply", path, "-p", "widen"]
            with subprocess.Popen(
                command, stderr=subprocess.PIPE, text=True, preexec_fn=_cap
            ) as run:
                said = run.stderr.read()
                _, status, usage = os.wait4(run.pid, 0)
        is_refused = os.waitstatus_to_exitcode(status) == 2 and words in said
        print(
            f"{name:28}{usage.ru_utime + usage.ru_stime:4.1f} s {usage.ru_maxrss >> 10:4} MiB  "
            + (words if is_refused else f"NOT REFUSED: {said[-200:]}"),
            flush=True,
        )


PARTS = {part.__name__: part for part in (growth, shapes, refusals)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()

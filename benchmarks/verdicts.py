"""Tests the verdicts of `compare`. The device is the one that PYOPENCL_CTX names.

    python verdicts.py faults        seeds 50 small faults, and expects each change to be caught
    python verdicts.py benchmarks    expects no alarm about the standard passes

The exit status is 1 if a verdict is false.
"""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import first_drafts
import numpy as np
from cases import CASES, Launch, f32, i32, original_source, uniform
from measure import plain_run, profiling_queue

import cltrans
from cltrans.presets import standard_passes

ITEMS = 1024
# Each kernel's outputs hold values of very different sizes.
KERNELS = {
    "drift": """
        __kernel void drift(__global const float4 *velocity, __global float4 *body, float dt) {
            int i = get_global_id(0);
            float4 v = velocity[i];
            body[i].x += v.x * dt;
            body[i].y += v.y * dt - 4.9f * dt * dt;
            body[i].z += fmax(v.z, 0.25f) * dt;
            body[i].w = 0.001f * (v.w - 0.5f);
        }""",
    "nearest": """
        __kernel void nearest(__global const float2 *points, __global float2 *found) {
            int i = get_global_id(0), best = 0;
            float least = INFINITY;
            for (int j = 0; j < 64; j++) {
                float2 d = points[i] - points[j];
                float squared = d.x * d.x + d.y * d.y;
                if (squared < least) { least = squared; best = j; }
            }
            found[i].x = 1000.0f * sqrt(least);
            found[i].y = as_float(best + 1);
        }""",
    "decay": """
        __kernel void decay(__global const float *rate, __global float *left) {
            int i = get_global_id(0);
            float amount = 6.0e20f * exp(-0.08f * i) * (rate[i] + 0.5f);
            if (amount > 1.0e-9f)
                left[i] = amount;
            else
                left[i] = 0;
        }""",
    "moments": """
        typedef struct { float total, spread; int above; } Moments;
        __kernel void moments(__global const float *samples, __global Moments *rows) {
            int i = get_global_id(0), above = 0;
            float sum = 0, squares = 0;
            for (int j = 0; j < 16; j++) {
                float offset = samples[i * 16 + j] - 0.5f;
                sum += offset;
                squares += offset * offset;
                above += offset > 0.25f;
            }
            rows[i].total = 1.0e6f * sum;
            rows[i].spread = 1.0e-4f * (squares - sum * sum / 16.0f);
            rows[i].above = above;
        }""",
    "patch": """
        __kernel void patch(__global const float *a, __global float *field, __global float *cut) {
            int i = get_global_id(0);
            if (i < 100)
                field[i] = 0.01f * a[i] - 0.002f;
            if (i > 1000)
                cut[i] += fmin(a[i], 0.75f) * 1.0e-5f;
        }""",
}
MUTATIONS = [
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r"(?<=\w) \* ", " / "),
    (r" < ", " <= "),
    (r" > ", " >= "),
    (r" \+= ", " = "),
    (r"(?:(?<=\])|(?<=\]\.\w)) = ", " += "),
    (r"\bfmax\b", "fmin"),
    (r"\bfmin\b", "fmax"),
    (r"\.x\b", ".y"),
    (r"\d\.[\de-]+f|\d+\.0f", r"(\g<0> * 1.01f)"),
    (r"\w+\[i\](\.\w+)? \+?= [^;]*", ""),
]
_ADDRESSES = re.compile(r"__kernel.*|for \(.*|\[.*?\]")  # a fault there could crash, which is easy


class Fault(NamedTuple):
    kernel: str
    source: str
    line: str  # as the fault leaves it, or the statement that it drops


def launch_of(kernel: str, stale: bool = False) -> Launch:
    """With `stale`, the outputs that start as zeros hold the results of some earlier work."""
    rng = np.random.default_rng(1)

    def output(count: int) -> np.ndarray:
        return np.full(count, 7 * stale, f32)

    moments = np.dtype([("total", f32), ("spread", f32), ("above", i32)])
    args = {
        "drift": [uniform(rng, 4 * ITEMS), uniform(rng, 4 * ITEMS, 100, 1000), f32(0.125)],
        "nearest": [uniform(rng, 2 * ITEMS, 0, 50), output(2 * ITEMS)],
        "decay": [uniform(rng, ITEMS), output(ITEMS)],
        "moments": [uniform(rng, 16 * ITEMS), output(3 * ITEMS).view(moments)],
        "patch": [uniform(rng, ITEMS), uniform(rng, ITEMS, 1e4, 1e5), output(ITEMS)],
    }
    return Launch((ITEMS,), None, args[kernel])


def possible_faults() -> Iterator[Fault]:
    """Each mutation, at each place where it fits."""
    for kernel, source in KERNELS.items():
        spared = {at for found in _ADDRESSES.finditer(source) for at in range(*found.span())}
        for pattern, replacement in MUTATIONS:
            for found in re.finditer(pattern, source):
                if found.start() not in spared:
                    new = source[: found.start()] + found.expand(replacement)
                    new += source[found.end() :]
                    line = new.splitlines()[source.count("\n", 0, found.start())].strip()
                    yield Fault(kernel, new, line if replacement else f"without {found[0]}")


def changes_a_result(queue, fault: Fault) -> bool:
    """Whether any bit differs when both are run with pyopencl alone."""

    def results(source: str, stale: bool) -> list[bytes]:
        run = plain_run(queue, source, fault.kernel, launch_of(fault.kernel, stale))
        run.seconds()
        return [each.tobytes() for each in run.outputs()]

    original = KERNELS[fault.kernel]
    return any(results(original, each) != results(fault.source, each) for each in (False, True))


def compared(queue, source: str, kernel: str, launch: Launch, **more) -> cltrans.Report:
    grid = {"global_size": launch.global_size, "local_size": launch.local_size}
    return cltrans.compare(
        source, kernel, **grid, args=launch.args, queue=queue, budget=0, progress=False, **more
    )


def seeded_faults(queue, count: int, seed: int) -> Iterator[tuple[str, str]]:
    """Each kernel is also compared with itself without contraction, which must pass."""
    faults = list(possible_faults())
    for fault in sorted(random.Random(seed).sample(faults, min(count, len(faults)))):
        launch = launch_of(fault.kernel)
        report = compared(queue, KERNELS[fault.kernel], fault.kernel, launch, other=fault.source)
        if report.failure:
            outcome = "FAILED"
        elif changes_a_result(queue, fault):
            outcome = "MISSED" if report.matches else "caught"
        else:
            outcome = "changes nothing" if report.matches else "FALSE ALARM"
        yield outcome, f"{fault.kernel}: {fault.line}"
    for kernel, source in KERNELS.items():
        other = f"#pragma OPENCL FP_CONTRACT OFF\n{source}"
        report = compared(queue, source, kernel, launch_of(kernel), other=other)
        yield (
            _of_a_right_version(report),
            "; ".join([f"{kernel} without contraction", *report.problems]),
        )


def benchmarks(queue, sets: list[str]) -> Iterator[tuple[str, str]]:
    """At the sizes for a CPU."""
    suite = [(name, original_source(name), make) for name, make in CASES.items()]
    for each in sets:
        for name, make in first_drafts.launches(each).items():
            suite.append((name, (first_drafts.DRAFTS / each / f"{name}.cl").read_text(), make))
    passes = standard_passes(cltrans.Target.of(queue.device))
    for name, source, make in suite:
        launch = make(np.random.default_rng(1), False).launch
        report = compared(queue, source, name, launch, passes=passes)
        yield _of_a_right_version(report), "; ".join([name, *report.problems, *report.notes])


def _of_a_right_version(report: cltrans.Report) -> str:
    if not report.matches:
        return "FAILED" if report.failure else "FALSE ALARM"
    return "inconclusive" if report.doubts else "matches"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("test", choices=["faults", "benchmarks"])
    parser.add_argument("--count", type=int, default=50, help="of faults")
    parser.add_argument("--seed", type=int, default=0, help="chooses the faults")
    parser.add_argument(
        "--drafts", nargs="+", default=[], choices=first_drafts.SETS, help="more benchmarks"
    )
    options, queue, tally = parser.parse_args(), profiling_queue(), Counter()
    print(queue.device.name, "|", queue.device.platform.version)
    rows = (
        seeded_faults(queue, options.count, options.seed)
        if options.test == "faults"
        else benchmarks(queue, options.drafts)
    )
    for outcome, subject in rows:
        tally[outcome] += 1
        print(f"{outcome:16}{subject}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in tally.items()))
    return any(outcome.isupper() for outcome in tally)


if __name__ == "__main__":
    sys.exit(main())

"""Score cltrans against the hand-tuned rivals: `python score.py [--tune] [FAMILY or NAME...]`.

A kernel's score is cltrans's speed-up divided by the best of the rivals' and the original's.
The rivals are model-written.
"""

import sys
import time
from dataclasses import dataclass
from statistics import geometric_mean

import numpy as np
import pyopencl as cl
from cases import CASES, Case, original_source, rival_source
from measure import Run, plain_run, profiling_queue, speedups

import cltrans


@dataclass
class Row:
    name: str
    speedup: float  # 0 where the results differ
    by_hand: float
    note: str = ""

    @property
    def score(self) -> float:
        return self.speedup / self.by_hand

    def __str__(self) -> str:
        ours = f"{self.speedup:6.2f}x" if self.speedup else "  WRONG"
        return (
            f"{self.name:15} cltrans {ours}  by hand {self.by_hand:6.2f}x  score {self.score:.2f}"
            + self.note
        )


def score(queue, name: str, case: Case, source: str, rival: str, tune: bool) -> Row:
    launch, options = case.launch, case.run_time_sizes
    passes, note = [case.family], ""
    if tune:
        grid = {"global_size": launch.global_size, "local_size": launch.local_size}
        start = time.monotonic()
        best = cltrans.tune(source, name, args=launch.args, options=options, queue=queue, **grid)
        passes = best.passes
        note = f"  {best.report.label} ({len(best.trials)} tried, {time.monotonic() - start:.0f} s)"
    program = cltrans.Program(queue.context, source, passes=passes).build(options)

    runs = {"original": plain_run(queue, source, name, launch)}
    runs["cltrans"] = Run(queue, getattr(program, name), launch)
    for label, rival_launch in case.rivals.items():
        runs[label] = plain_run(queue, rival, name, rival_launch)
    _, ratios = speedups(runs)
    return Row(name, ratios.pop("cltrans"), max(1.0, *ratios.values()), note)


def overall(rows: list[Row]) -> float:
    """The geometric mean of the scores; 0 if any result is wrong."""
    return geometric_mean(row.score for row in rows) if all(row.speedup for row in rows) else 0.0


def main(words: list[str]) -> None:
    wanted = set(words) - {"--tune"} or {"widen"}
    queue = profiling_queue()
    print(queue.device.name, "|", queue.device.platform.version)
    rows = []
    for name, make in CASES.items():
        family = make(np.random.default_rng(1), False).family
        if not wanted & {name, family}:
            continue
        case = make(np.random.default_rng(1), bool(queue.device.type & cl.device_type.GPU))
        sources = original_source(name), rival_source(name, family)
        rows.append(score(queue, name, case, *sources, tune="--tune" in words))
        print(rows[-1], flush=True)
    print(f"score {overall(rows):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])

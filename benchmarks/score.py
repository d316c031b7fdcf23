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
    family: str
    ours: dict[str, float]  # speed-ups by default and tuned; 0 where the results differ
    by_hand: float
    note: str = ""

    def __str__(self) -> str:
        shown = (
            f"{how} {each:6.2f}x" if each else f"{how}   WRONG" for how, each in self.ours.items()
        )
        return f"{self.name:15} {'  '.join(shown)}  by hand {self.by_hand:6.2f}x{self.note}"


def score(queue, name: str, case: Case, source: str, rival: str, tune: bool) -> Row:
    launch, options = case.launch, case.run_time_sizes
    pipelines, note = {"default": [case.family]}, ""
    if tune:
        grid = {"global_size": launch.global_size, "local_size": launch.local_size}
        start = time.monotonic()
        best = cltrans.tune(source, name, args=launch.args, options=options, queue=queue, **grid)
        pipelines["tuned"] = best.passes
        note = f"  {best.report.label} ({len(best.trials)} tried, {time.monotonic() - start:.0f} s)"
    runs = {"original": plain_run(queue, source, name, launch)}
    for how, passes in pipelines.items():
        program = cltrans.Program(queue.context, source, passes=passes).build(options)
        runs[how] = Run(queue, getattr(program, name), launch)
    for label, rival_launch in case.rivals.items():
        runs[label] = plain_run(queue, rival, name, rival_launch)
    _, ratios = speedups(runs)
    ours = {how: ratios.pop(how) for how in pipelines}
    return Row(name, case.family, ours, max(1.0, *ratios.values()), note)


def overall(rows: list[Row], how: str) -> float:
    """The geometric mean of the scores; 0 if any result is wrong."""
    scores = [row.ours[how] / row.by_hand for row in rows]
    return geometric_mean(scores) if all(scores) else 0.0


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
    families = {row.family: [each for each in rows if each.family == row.family] for row in rows}
    for label, group in (families | {"all": rows}).items():
        print(f"score of {label}:", *(f"{how} {overall(group, how):.2f}" for how in rows[0].ours))


if __name__ == "__main__":
    main(sys.argv[1:])

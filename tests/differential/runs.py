"""Running numbered cases on several workers, and counting what became of them."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Lock

from .generator import barriers, blocks, cases
from .generator.pipelines import PASSES, standard_pipeline

_STANDARD = ("reorder", "pool", "pad", "tile", "promote", "privatize", "widen")
# By kind: what makes a case, and how many kernels share its program.
KINDS = {
    "any": (cases.numbered, 4),
    "standard": (partial(cases.numbered, pipeline=standard_pipeline), 4),
    "barriers": (barriers.numbered, 10),
    "blocks": (blocks.numbered, 4),
}


@dataclass
class Tally:
    device: str = ""
    kernels: int = 0
    changed: int = 0
    refused: int = 0
    overlapping: int = 0  # kernels that were also launched on buffers that overlap
    offered_to: Counter = field(default_factory=Counter)
    changed_by: Counter = field(default_factory=Counter)
    standard: Counter = field(default_factory=Counter)  # by whether those passes changed it
    faults: Counter = field(default_factory=Counter)

    def add(self, case, outcome):
        self.kernels += 1
        self.changed += bool(outcome.changed_by)
        self.refused += outcome.is_refused
        launches = next(each for each in case.kernels if each.name == outcome.kernel).launches
        self.overlapping += any(each.overlap is not None for each in launches)
        self.standard.update([bool(outcome.changed_by)] * (case.passes is None))
        self.offered_to.update({spec.partition(":")[0] for spec in case.passes or _STANDARD})
        self.changed_by.update(outcome.changed_by)
        self.faults.update(filter(None, [outcome.fault]))

    def __str__(self):
        def share(part, whole):
            return f"{part} ({part / max(whole, 1):.0%})"

        lines = [
            f"{self.kernels} kernels on {self.device}",
            f"{share(self.refused, self.kernels)} were refused, and so not compared",
            f"some pass changed {share(self.changed, self.kernels)}",
            f"{share(self.overlapping, self.kernels)} also ran on shared or overlapping buffers",
        ]
        for name in PASSES:
            changed, offered = self.changed_by[name], self.offered_to[name]
            lines.append(
                f"{name} changed {share(changed, self.kernels)}, or {changed / max(offered, 1):.0%} of the {offered} that it was given"
            )
        if total := self.standard.total():
            lines.append(
                f"the standard passes changed {share(self.standard[True], total)} of {total}"
            )
        lines += [f"{fault}: {count}" for fault, count in self.faults.items()] or ["no failures"]
        return "\n".join(lines)


def outcomes(worker, case):
    """For each kernel, the smallest case that shows its outcome, and the outcome."""
    found = [(case, each) for each in worker.run(case)]
    if len(case.kernels) == 1 or not any(each.fault for _, each in found):
        return found
    alone = []
    for _, each in found:
        single = case.only(each.kernel)
        alone.append((single, *worker.run(single)) if each.fault else (case, each))
    return alone if any(each.fault for _, each in alone) else found


def run(make_worker, seed, kernels, on_failure, jobs=1, seconds=None, with_pass=None, kind="any"):
    """`on_failure(name, case, outcome)` ends the run by returning true."""
    tally, lock, stop = Tally(), Lock(), Event()
    numbered, together = KINDS[kind]
    firsts = iter(range(0, kernels, together))
    deadline = time.monotonic() + (seconds or float("inf"))

    def job():
        with make_worker(deadline=deadline) as worker:
            tally.device = worker.name
            while not stop.is_set() and (first := next(firsts, None)) is not None:
                number, count = first // together, min(together, kernels - first)
                try:
                    found = outcomes(
                        worker, numbered(seed, number, count, with_pass=with_pass, **worker.limits)
                    )
                except TimeoutError:
                    return
                with lock:
                    for case, outcome in found:
                        tally.add(case, outcome)
                        if outcome.fault and on_failure(
                            f"{seed}-{number}-{outcome.kernel}", case, outcome
                        ):
                            stop.set()
                            return

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for each in [pool.submit(job) for _ in range(jobs)]:
                each.result()
        finally:
            stop.set()
    return tally

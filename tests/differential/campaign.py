"""Runs random kernels as written and as transformed, and saves each that differs.

The device is the one that PYOPENCL_CTX names. The exit status is 1 if any kernel failed.
"""

import argparse
import os
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

sys.path.extend(str(Path(__file__).resolve().parents[1] / each) for each in (".", "support"))

from differential import runs, triage
from differential.case import Case
from differential.generator.pipelines import PASSES
from differential.shrinking import shrunk
from differential.worker import Worker


def campaign(options, make_worker):
    def save(name, case, outcome):
        path = options.out / f"{name}.json"
        case.save(path)
        path.with_suffix(".txt").write_text(f"{outcome.fault}\n{outcome.detail}\n")
        print(f"{path}: {outcome.fault}", flush=True)

    start = time.monotonic()
    tally = runs.run(
        make_worker,
        options.seed,
        options.kernels,
        save,
        options.jobs,
        options.seconds,
        options.with_pass,
        options.kind,
    )
    cost = sum(os.times()[:4]) / max(tally.kernels, 1)
    print(tally)
    print(f"{time.monotonic() - start:.0f} s; {cost:.2f} core-seconds a kernel")
    return 1 if tally.faults else 0


def shrink(path, make_worker):
    case = Case.load(path)
    # A smaller kernel has other answers, so the original must be the judge.
    case = replace(case, kernels=[replace(each, answers=None) for each in case.kernels])
    with make_worker() as worker:

        def faults(case):
            return {each.fault for each in worker.run(case)} - {None}

        if not (wanted := faults(case)):
            print(f"{path} does not fail on {worker.name}")
            return
        small = shrunk(case, lambda each: faults(each) == wanted)
    path = path.with_name(f"{path.stem}-small.json")
    small.save(path)
    print(
        f"{path}: {', '.join(wanted)} with {' '.join(small.passes or ['the standard passes'])}\n{small.source}"
    )


def explain(path):
    found = triage.opinions(Case.load(path))
    print(f"{path}: {triage.verdict(found)}")
    for name, outcome in found.items():
        print(f"  {name}: {outcome.fault if outcome else 'passes'}")
    if failures := [outcome for outcome in found.values() if outcome]:
        print(failures[-1].detail)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=1000)
    parser.add_argument("--kind", choices=runs.KINDS, default="any")
    parser.add_argument("--with-pass", choices=PASSES, help="one that every pipeline holds")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, help="stop after this long")
    parser.add_argument("--patience", type=float, default=120, help="seconds until a case has hung")
    parser.add_argument("--out", type=Path, default=Path(".cache/failures"))
    parser.add_argument("--oclgrind", action="store_true", help="run on Oclgrind, with its checks")
    parser.add_argument(
        "--shrink", type=Path, nargs="+", metavar="FAILURE", help="write FAILURE-small"
    )
    parser.add_argument(
        "--triage", type=Path, nargs="+", metavar="FAILURE", help="say whose fault it is"
    )
    options = parser.parse_args()
    make_worker = partial(Worker, "oclgrind" if options.oclgrind else None, options.patience)
    for path in options.shrink or ():
        shrink(path, make_worker)
    for path in options.triage or ():
        explain(path)
    return 0 if options.shrink or options.triage else campaign(options, make_worker)


if __name__ == "__main__":
    sys.exit(main())

"""Feed damaged files to every reader: `python campaign.py --count 100000 --jobs 2`.

One file for each kind of fault is kept in `.cache/mutations/`.
"""

import argparse
import resource
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from mutation.engine import Outcome, mutant, outcome
from mutation.readers import READERS, ROOT

KEPT = ROOT / ".cache" / "mutations"
BY_NAME = {reader.name: reader for reader in READERS}


def attempt(job: tuple[str, int]) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        reader = BY_NAME[job[0]]
        return outcome(reader, mutant(reader, job[1], Path(folder)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--start", type=int, default=0, help="the first mutant's number")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--reader", action="append", choices=BY_NAME)
    given = parser.parse_args()
    turns = [name for name in given.reader or BY_NAME for _ in range(BY_NAME[name].share)]
    jobs = [(turns[n % len(turns)], n) for n in range(given.start, given.start + given.count)]
    counts, faults = Counter[tuple[str, str]](), Counter[str]()
    cap = resource.RLIMIT_AS, (2 << 30, 2 << 30)
    with ProcessPoolExecutor(given.jobs, initializer=resource.setrlimit, initargs=cap) as pool:
        for (name, number), result in zip(jobs, pool.map(attempt, jobs, chunksize=50), strict=True):
            counts[name, result.kind] += 1
            if result.fault and result.fault not in faults:
                folder = KEPT / f"{name}-{number}"
                folder.mkdir(parents=True, exist_ok=True)
                path = mutant(BY_NAME[name], number, folder)
                print(f"{path}: {result.fault}\n{result.details}", flush=True)
            faults.update(filter(None, [result.fault]))
    for name in dict.fromkeys(turns):
        print(f"{name:14}", *(f"{counts[name, k]:7,} {k}" for k in ("read", "refused", "fault")))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

"""The front end's speed on published kernels, and how it scales: `python front_end.py`."""

import gc
import time
import tracemalloc
from pathlib import Path

import corpus

import cltrans

KERNELS = Path(__file__).parent / "kernels"


def seconds(source: str | Path, options: tuple[str, ...] = ()) -> float:
    gc.collect()  # or this run would pay for freeing the last one's tree
    start = time.process_time()
    cltrans.transform(source, [], options=options)
    gc.collect(0)  # the collection that parsing put off
    return time.process_time() - start


def peak_bytes(source: str) -> int:
    tracemalloc.start()
    cltrans.transform(source, [])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def repeated(copies: int) -> str:
    """Code with hardly a comment or a blank line: the suite, its functions renamed by macros."""
    suite = "".join(path.read_text() for path in sorted(KERNELS.glob("*.cl")))
    names = [path.stem for path in KERNELS.glob("*.cl")]
    names += ["normal_cdf", "scramble", "solve", "insertion_sort"]
    return "".join(
        "".join(f"#define {name} {name}_{copy}\n" for name in names) + suite
        for copy in range(copies)
    )


def main() -> None:
    seconds(repeated(1))  # fills the tables that are built on first use
    totals = []
    for package in corpus.FOLDERS:
        units = [unit for unit in corpus.load() if unit.name.startswith(package)]
        lines = sum(unit.path.read_bytes().count(b"\n") for unit in units)
        totals.append((package, lines, sum(seconds(unit.path, unit.options) for unit in units)))
    totals.append(("all", sum(row[1] for row in totals), sum(row[2] for row in totals)))
    for package, lines, spent in totals:
        print(f"{package:12}{lines:8,} lines {lines / spent:7,.0f} a second (includes not counted)")
    figures = []
    for source in (repeated(10), repeated(100)):
        spent, peak = min(seconds(source) for _ in range(5)), peak_bytes(source)
        lines = source.count("\n")
        figures.append((spent, peak))
        print(f"{'dense code':12}{lines:8,} lines {lines / spent:7,.0f} a second, {peak >> 20} MiB")
    time_ratio, memory_ratio = (large / small for small, large in zip(*figures, strict=True))
    print(f"ten times the lines: {time_ratio:.1f}x the time, {memory_ratio:.1f}x the memory")


if __name__ == "__main__":
    main()

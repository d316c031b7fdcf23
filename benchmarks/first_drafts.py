"""Time cltrans on the first drafts in `drafts/`, beside the originals and any rivals.

For example: `python first_drafts.py --set fresh --passes "widen:width=4 group" page_rank`.
It exits with 1 if any result differs from the original's.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from statistics import geometric_mean

import numpy as np
import pyopencl as cl
from c_header import HeaderKernel
from cases import HERE, Case
from measure import Run, plain_run, profiling_queue, speedups

import cltrans

DRAFTS = HERE / "drafts"
SETS = (
    "kernels",
    "losers",
    "fresh",
    "held_out",
    "counting",
    "tiling",
    "varied",
    "sciences",
    "unseen",
)


@dataclass
class Row:
    name: str
    seconds: float  # the original's
    speedup: float  # 0 where the results differ
    entry: str
    rivals: dict[str, float]
    untuned: float | None = None  # the standard passes' speed-up, beside a search

    def __str__(self) -> str:
        ours = f"{self.speedup:7.2f}x" if self.speedup else "   WRONG"
        rival = f"best rival {max(self.rivals.values()):6.2f}x  " if self.rivals else ""
        wrong = "".join(f"  rival {label} is WRONG" for label, r in self.rivals.items() if not r)
        return f"{self.name:18}{self.seconds * 1e3:8.2f} ms {ours}  {rival}{self.entry}{wrong}"


def launches(set_name: str) -> dict[str, Callable[[np.random.Generator, bool], Case]]:
    module = import_module(f"drafts.{set_name}.launches")
    names = sorted(path.stem for path in (DRAFTS / set_name).glob("*.cl"))
    return {name: getattr(module, name) for name in names}


def rival_source(name: str) -> str:
    source = (DRAFTS / "tuned" / f"{name}.cl").read_text()
    uses_header = "V(" in source or "AT(" in source
    return (HERE / "tuned" / "wide.h").read_text() * uses_header + source


def measure(queue, name: str, source: str, case: Case, options: argparse.Namespace) -> Row:
    launch, passes = case.launch, options.passes
    grid = {"global_size": launch.global_size, "local_size": launch.local_size}
    if options.tune:
        given = {"args": launch.args, "queue": queue, "budget": options.tune}
        passes = cltrans.tune(source, name, **given, **grid).passes
    program = cltrans.Program(queue.context, source, passes=passes).build()
    kernel = getattr(program, name)
    ours = Run(queue, kernel, launch)
    runs = {"original": plain_run(queue, source, name, launch), "cltrans": ours}
    if options.tune:
        standard = cltrans.Program(queue.context, source).build()
        runs["standard"] = Run(queue, getattr(standard, name), launch)
    if options.header:
        runs["header"] = Run(queue, HeaderKernel(queue, program.result, name), launch)
    if not options.no_rivals:
        for label, other in case.rivals.items():
            runs[label] = plain_run(queue, rival_source(name), name, other)
    seconds, ratios = speedups(runs)
    entry = kernel.choose(queue, args=ours.args, **grid).variant.entry
    if options.header:
        entry += f"  (C header: {ratios.pop('header'):.2f}x, {runs['header'].kernel.entry})"
    if untuned := ratios.pop("standard", None):
        entry += f"  ({' '.join(map(str, passes))}; untuned {untuned:.2f}x)"
    return Row(name, seconds, ratios.pop("cltrans"), entry, ratios, untuned)


def summary(rows: list[Row]) -> str:
    if wrong := [row.name for row in rows if not row.speedup]:
        return f"WRONG: {', '.join(wrong)}"
    mean = geometric_mean(row.speedup for row in rows)
    worst = min(rows, key=lambda row: row.speedup)
    scores = [row.speedup / max(1, *row.rivals.values()) for row in rows if row.rivals]
    score = f", score {geometric_mean(scores):.2f}" if scores else ""
    if shares := [row.untuned / row.speedup for row in rows if row.untuned]:
        score += f"; the standard passes reach {geometric_mean(shares):.0%} of that"
    return f"geometric mean {mean:.2f}x, worst {worst.speedup:.2f}x ({worst.name}){score}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="kernels to run; all of the set by default")
    parser.add_argument(
        "--set",
        action="append",
        choices=SETS,
        dest="sets",
        help="may be repeated; by default 'kernels', or wherever the named kernels are",
    )
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--passes", type=str.split, help="in place of the standard passes")
    how.add_argument("--tune", type=float, metavar="SECONDS", help="search for the best passes")
    parser.add_argument("--no-rivals", action="store_true", help="leave the rivals out")
    parser.add_argument("--header", action="store_true", help="also launch through the C header")
    options = parser.parse_args()
    options.sets = options.sets or (SETS if options.names else SETS[:1])
    if unknown := set(options.names).difference(*map(launches, options.sets)):
        parser.error(f"no such kernel: {', '.join(sorted(unknown))}")
    return options


def main() -> int:
    options, queue = parse_arguments(), profiling_queue()
    print(queue.device.name, "|", queue.device.platform.version)
    is_large, all_right = bool(queue.device.type & cl.device_type.GPU), True
    for set_name in options.sets:
        rows = []
        for name, make in launches(set_name).items():
            if name in options.names or not options.names:
                source = (DRAFTS / set_name / f"{name}.cl").read_text()
                case = make(np.random.default_rng(1), is_large)
                rows.append(measure(queue, name, source, case, options))
                print(rows[-1], flush=True)
        if rows:
            print(f"{set_name}: {summary(rows)}")
        all_right &= all(row.speedup and all(row.rivals.values()) for row in rows)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())

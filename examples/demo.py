"""Transform a few kernels, show a diff, verify the results and print the timings."""

import sys
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table

import cltrans

KERNELS = Path(__file__).parent / "kernels"
i32, f32 = np.int32, np.float32


def launches() -> dict[str, tuple[tuple[int, ...], list[object]]]:
    """For each kernel, the grid and the arguments that its author would pass."""
    random = np.random.default_rng(0)
    count, side = 1 << 20, 1024
    x, y = random.random((2, count), dtype=f32)
    taps = np.hanning(31).astype(f32)
    return {
        "saxpy": ((count,), [x, y, f32(2.5), i32(count)]),
        "smooth": ((count,), [x, taps, np.zeros(count, f32), i32(len(taps)), i32(count)]),
        "julia": ((side, side), [np.zeros(count, i32), f32(-0.8), f32(0.156), i32(200)]),
    }


def main() -> int:
    console = Console()
    console.rule("saxpy.cl, widened by 4 for a CPU")
    diff = cltrans.transform(KERNELS / "saxpy.cl", ["widen:width=4"], target="cpu").diff()
    console.print(Syntax(diff, "diff", background_color="default", word_wrap=True))

    table = Table("kernel", "launched as", "results", "original", "transformed", "speed-up")
    reports = [
        cltrans.compare(KERNELS / f"{name}.cl", name, ["widen"], global_size=grid, args=args)
        for name, (grid, args) in launches().items()
    ]
    for report in reports:
        table.add_row(
            report.kernel,
            report.entry,
            "match" if report.matches else "DIFFER",
            f"{report.original_seconds * 1e3:.2f} ms",
            f"{report.transformed_seconds * 1e3:.2f} ms",
            f"{report.speedup:.1f}x",
        )
    console.rule("With the width left to cltrans")
    console.print(reports[0].device, table, markup=False, highlight=False)
    return int(not all(report.matches for report in reports))


if __name__ == "__main__":
    sys.exit(main())

"""Reading the tables of docs/benchmarks.md, for the chart and the tests of the figures."""

import re
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[1] / "docs"
BENCHMARKS = (DOCS / "benchmarks.md").read_text(encoding="utf-8")


class Speedups(NamedTuple):
    gpu: float
    gpu_tuned: float
    gpu_rival: float
    cpu: float
    cpu_rival: float


def table(text: str, heading: str) -> list[list[str]]:
    """The cells of the first table under a heading, without its head."""
    lines = re.findall(rf"(?s)# {heading}\n.*?\|---\|\n(.*?)\n\n", text)[0].splitlines()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def drafts() -> dict[str, Speedups]:
    *rows, _ = table(BENCHMARKS, "Against hand-tuning")
    return {name: Speedups(*map(float, figures)) for name, *figures, _ in rows}

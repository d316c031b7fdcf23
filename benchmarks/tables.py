"""Reading the tables of docs/benchmarks.md, for the chart and the tests of the figures."""

import re
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[1] / "docs"
BENCHMARKS = (DOCS / "benchmarks.md").read_text(encoding="utf-8")


class Speedups(NamedTuple):
    default: float
    tuned: float
    rival: float


def table(text: str, heading: str) -> list[list[str]]:
    """The cells of the first table under a heading, without its head."""
    lines = re.findall(rf"(?s)# {heading}\n.*?\|---\|\n(.*?)\n\n", text)[0].splitlines()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def kernels(device: str, family: str | None = None) -> dict[str, Speedups]:
    found, current = {}, None
    for label, name, *figures, _ in table(BENCHMARKS, f"On the {device}"):
        current = label or current
        if family in (None, current):
            found[name] = Speedups(*map(float, figures))
    return found

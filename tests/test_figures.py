"""The scores and the README's headline figures follow from the benchmark tables."""

import re
from pathlib import Path
from statistics import geometric_mean
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
BENCHMARKS = (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8")


def _table(text, heading):
    """The cells of the first table under a heading, without its head."""
    lines = re.search(rf"(?s)# {heading}\n.*?\|---\|\n(.*?)\n\n", text)[1].splitlines()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def _kernels(device, family=None):
    found, current = [], None
    for label, name, *figures, _ in _table(BENCHMARKS, f"On the {device}"):
        current = label or current
        default, tuned, rival = map(float, figures)
        if family in (None, current):
            found.append(SimpleNamespace(name=name, default=default, tuned=tuned, rival=rival))
    return found


def _rounded(cell):
    """Each number of a cell, equal to whatever rounds to it."""
    numbers = re.findall(r"\d+(?:\.\d+)?", cell)
    return [pytest.approx(float(n), abs=0.51 / 10 ** len(n.partition(".")[2])) for n in numbers]


def test_the_scores_are_the_means_of_the_rows():
    for label, *cells in _table(BENCHMARKS, "Against hand-tuning"):
        means = [
            geometric_mean(getattr(each, how) / each.rival for each in kernels)
            for device in ("GPU", "CPU")
            if (kernels := _kernels(device, None if label == "All" else label))
            for how in ("default", "tuned")
        ]
        stated = [float(cell) for cell in cells if cell[:1].isdigit()]
        assert stated == pytest.approx(means, abs=0.01), label


@pytest.mark.parametrize("label", ["widen", "pad", "pool", "tune"])
def test_the_readme_repeats_the_tables(label):
    *_, gpu, cpu, scores = next(row for row in _table(README, "What it gains") if row[0] == label)
    family, how = (None, "tuned") if label == "tune" else (label, "default")
    for device, cell in (("GPU", gpu), ("CPU", cpu)):
        speedups = [getattr(each, how) for each in _kernels(device, family)]
        assert _rounded(cell) == ([min(speedups), max(speedups)] if speedups else [])
    rows = {name: cells for name, *cells in _table(BENCHMARKS, "Against hand-tuning")}
    stated = rows[family][::2] if family else rows["All"][1::2]
    assert scores.split(", ") == [cell for cell in stated if cell[:1].isdigit()]


def test_the_readme_opens_with_a_measured_speed_up():
    (brighten,) = (each for each in _kernels("GPU") if each.name == "brighten")
    assert _rounded(re.search(r"\*\*(\S+) times as fast\*\*", README)[1]) == [brighten.default]

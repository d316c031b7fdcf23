"""The scores and the README's headline figures follow from the benchmark tables."""

import re
from pathlib import Path
from statistics import geometric_mean

import pytest
from tables import BENCHMARKS, kernels, table

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def _rounded(cell):
    """Each number of a cell, equal to whatever rounds to it."""
    numbers = re.findall(r"\d+(?:\.\d+)?", cell)
    return [pytest.approx(float(n), abs=0.51 / 10 ** len(n.partition(".")[2])) for n in numbers]


def test_the_scores_are_the_means_of_the_rows():
    for label, *cells in table(BENCHMARKS, "Against hand-tuning"):
        means = [
            geometric_mean(getattr(each, how) / each.rival for each in found.values())
            for device in ("GPU", "CPU")
            if (found := kernels(device, None if label == "All" else label))
            for how in ("default", "tuned")
        ]
        stated = [float(cell) for cell in cells if cell[:1].isdigit()]
        assert stated == pytest.approx(means, abs=0.01), label


@pytest.mark.parametrize("label", ["widen", "pad", "pool", "tune"])
def test_the_readme_repeats_the_tables(label):
    *_, gpu, cpu, scores = next(row for row in table(README, "What it gains") if row[0] == label)
    family, how = (None, "tuned") if label == "tune" else (label, "default")
    for device, cell in (("GPU", gpu), ("CPU", cpu)):
        speedups = [getattr(each, how) for each in kernels(device, family).values()]
        assert _rounded(cell) == ([min(speedups), max(speedups)] if speedups else [])
    rows = {name: cells for name, *cells in table(BENCHMARKS, "Against hand-tuning")}
    stated = rows[family][::2] if family else rows["All"][1::2]
    assert scores.split(", ") == [cell for cell in stated if cell[:1].isdigit()]


def test_the_readme_opens_with_a_measured_speed_up():
    brighten = kernels("GPU")["brighten"]
    assert _rounded(re.search(r"\*\*(\S+) times as fast\*\*", README)[1]) == [brighten.default]


def test_the_readme_repeats_the_means_of_the_first_drafts():
    measured = {name: cells for name, _, *cells in table(BENCHMARKS, "First drafts")}
    for (_, *cells), name in zip(table(README, "First drafts"), ("fresh", "held_out"), strict=True):
        assert _rounded(" ".join(cells)) == [float(each) for each in measured[name][::2]]

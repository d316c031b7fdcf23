"""The scores and the README's headline figures follow from the benchmark tables."""

import re
from pathlib import Path
from statistics import geometric_mean

import pytest
from tables import BENCHMARKS, drafts, table

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_scores_and_means_follow_from_the_rows():
    rows = drafts().values()
    pairs = [(x.gpu, x.gpu_rival, x.gpu_tuned, x.gpu_rival, x.cpu, x.cpu_rival) for x in rows]
    scores = [geometric_mean(x[at] / max(1, x[at + 1]) for x in pairs) for at in (0, 2, 4)]
    stated = filter(None, table(BENCHMARKS, "Against hand-tuning")[-1][1:])
    assert [*map(float, stated)] == pytest.approx(scores, abs=0.01)
    _, _, gpu, _, cpu, *_ = table(BENCHMARKS, "First drafts")[0]
    means = geometric_mean(x.gpu for x in rows), geometric_mean(x.cpu for x in rows)
    assert (float(gpu), float(cpu)) == pytest.approx(means, rel=0.01)


def test_the_readme_opens_with_measured_speed_ups():
    stated, measured = re.findall(r"\*\*(\d+) times as fast\*\*", README), drafts()["dense_layer"]
    assert [*map(int, stated)] == [int(measured.cpu), int(measured.gpu)]


def test_the_readme_repeats_the_tables():
    *own, published = (cells for _, *cells in table(README, "What it gains"))
    sets = {name: cells[:4] for name, _, *cells in table(BENCHMARKS, "First drafts")}
    assert own == [sets[each] for each in ("fresh", "sciences", "unseen")]
    assert published == table(BENCHMARKS, "Published kernels")[-1][1:5]

"""Timing two versions in turns."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from statistics import median

_FEWEST_ROUNDS, _MOST_ROUNDS = 7, 200
_BUDGET_SECONDS = 2.0
_TIGHT = 1.04  # the interval's upper end over its lower


@dataclass(frozen=True)
class Timing:
    original_seconds: float
    transformed_seconds: float
    speedup: float
    interval: tuple[float, float]


def time_in_turns(original: Callable[[], float], transformed: Callable[[], float]) -> Timing:
    """Each callable runs once and gives its seconds. The speed-up is the median of the rounds'."""
    pairs: list[tuple[float, float]] = []
    deadline = time.monotonic() + _BUDGET_SECONDS
    while True:
        # Whoever goes second finds warmer caches, so the order alternates.
        pairs.append(
            (original(), transformed()) if len(pairs) % 2 else (transformed(), original())[::-1]
        )
        if len(pairs) < _FEWEST_ROUNDS:
            continue
        ratios = [before / after for before, after in pairs]
        low, high = median_interval(ratios)
        if high <= low * _TIGHT or len(pairs) == _MOST_ROUNDS or time.monotonic() > deadline:
            before, after = zip(*pairs, strict=True)
            return Timing(median(before), median(after), median(ratios), (low, high))


def median_interval(samples: list[float]) -> tuple[float, float]:
    """Holds the true median with at least 95% confidence, whatever the distribution."""
    ordered, count = sorted(samples), len(samples)
    trimmed, tail = 0, 1 + count  # the ways for at most one sample to fall below the median
    while 2 * tail <= 0.05 * 2**count:
        trimmed += 1
        tail += comb(count, trimmed + 1)
    return ordered[trimmed], ordered[-1 - trimmed]

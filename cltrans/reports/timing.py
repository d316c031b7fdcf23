"""The times of two versions, their ratio, and how sure that ratio is."""

from dataclasses import dataclass
from math import comb
from statistics import median

# Two builds of one text differ by about this much for good, as their code lies elsewhere.
_ALLOWANCE = 1.01


@dataclass(frozen=True)
class Timing:
    """The seconds of each round."""

    original: tuple[float, ...]
    transformed: tuple[float, ...]

    @property
    def ratios(self) -> list[float]:
        return [a / b for a, b in zip(self.original, self.transformed, strict=True)]

    @property
    def speedup(self) -> float:
        return median(self.ratios)

    @property
    def interval(self) -> tuple[float, float]:
        if self.original == self.transformed:  # the same launches
            return 1.0, 1.0
        low, high = median_interval(self.ratios)
        return low / _ALLOWANCE, high * _ALLOWANCE


def median_interval(samples: list[float]) -> tuple[float, float]:
    """Holds the true median with at least 95% confidence, whatever the distribution."""
    ordered, count = sorted(samples), len(samples)
    trimmed, tail = 0, 1 + count  # the ways for at most one sample to fall below the median
    while 40 * tail <= 2**count:
        trimmed += 1
        tail += comb(count, trimmed + 1)
    return ordered[trimmed], ordered[-1 - trimmed]

"""The cycles that local memory takes to serve an access.

A SIMD group is served in phases, each as wide as all the banks together. In a phase, a bank serves
one word a cycle, to any number of lanes.
"""

from dataclasses import dataclass

import numpy as np

from cltrans import toolkit as tk
from cltrans.toolkit import types as t

from .lanes import Numbers
from .trace import IDLE, Site

_MOST_PHASES = 512  # of one site; more are sampled


@dataclass(frozen=True)
class Banks:
    count: int
    bytes: int
    simd_width: int

    @classmethod
    def of(cls, target: tk.Target) -> "Banks":
        return cls(target.banks, target.bank_bytes, target.simd_width)

    @property
    def span(self) -> int:
        return self.count * self.bytes

    def lanes(self, width: int) -> int:
        """In one phase."""
        return max(min(self.simd_width, self.span // max(width, self.bytes)), 1)

    def cycles(self, offsets: Numbers, width: int) -> Numbers:
        """For each row, which holds the byte that each lane of a phase starts at."""
        unit = max(width, self.bytes)
        count = max(self.span // unit, 1)
        words = np.sort(np.where(offsets == IDLE, IDLE, offsets // unit), axis=1)
        is_new = words != IDLE
        is_new[:, 1:] &= words[:, 1:] != words[:, :-1]
        slots = np.arange(len(words))[:, None] * count + words % count
        load = np.bincount(slots[is_new], minlength=len(words) * count)
        most: Numbers = load.reshape(-1, count).max(axis=1)
        return most


class Phases:
    """A site's accesses, cut into the phases that the hardware serves."""

    def __init__(self, site: Site, banks: Banks) -> None:
        self.site, self._banks = site, banks
        patterns, counts = site.offsets()
        lanes = banks.lanes(site.width)
        filled = np.pad(patterns, ((0, 0), (0, -patterns.shape[1] % lanes)), constant_values=IDLE)
        rows = filled.reshape(-1, lanes)
        weights = np.repeat(counts, len(rows) // len(counts)).astype(float)
        busy = np.flatnonzero((rows != IDLE).any(axis=1))
        kept = busy
        if len(busy) > _MOST_PHASES:
            kept = np.sort(np.random.default_rng(0).choice(busy, _MOST_PHASES, replace=False))
        self.offsets: Numbers = rows[kept]
        self.weights = weights[kept] * (weights[busy].sum() / weights[kept].sum())
        self.count = float(self.weights.sum())
        # NVIDIA's driver keeps the first byte, so narrow elements start part-way into a word.
        held = site.block.type.target if isinstance(site.block.type, t.Pointer) else site.block.type
        self._lead = (held.alignment or 0) % banks.bytes
        self.end = int(patterns.max()) + site.width

    def addresses(self, offsets: Numbers | None = None) -> Numbers:
        moved = self.offsets if offsets is None else offsets
        return np.where(self.offsets == IDLE, IDLE, moved + self._lead)

    def cycles(self, offsets: Numbers | None = None) -> Numbers:
        """Of each phase, as it is or with its lanes moved to `offsets`."""
        return self._banks.cycles(self.addresses(offsets), self.site.width)

    def degree(self, offsets: Numbers | None = None) -> float:
        """The cycles for each phase on average. 1 means no conflict."""
        return float(self.cycles(offsets) @ self.weights) / self.count

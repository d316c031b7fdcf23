"""The accesses of one place in the source, as the banks of local memory meet them."""

import numpy as np

from cltrans.toolkit import cost
from cltrans.toolkit import types as t

from .lanes import Numbers
from .trace import Site

_MOST_PHASES = 512  # of one site; more are sampled


class Phases:
    """A site's accesses, cut into the phases that the hardware serves."""

    def __init__(self, site: Site, banks: cost.Banks) -> None:
        self.site, self._banks = site, banks
        patterns, counts = site.offsets()
        lanes = banks.lanes(site.width)
        filled = np.pad(
            patterns, ((0, 0), (0, -patterns.shape[1] % lanes)), constant_values=cost.IDLE
        )
        rows = filled.reshape(-1, lanes)
        weights = np.repeat(counts, len(rows) // len(counts)).astype(float)
        busy = np.flatnonzero((rows != cost.IDLE).any(axis=1))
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
        return np.where(self.offsets == cost.IDLE, cost.IDLE, moved + self._lead)

    def cycles(self, offsets: Numbers | None = None) -> Numbers:
        """Of each phase, as it is or with its lanes moved to `offsets`."""
        return self._banks.cycles(self.addresses(offsets), self.site.width)

    def degree(self, offsets: Numbers | None = None) -> float:
        """The cycles for each phase on average. 1 means no conflict."""
        return float(self.cycles(offsets) @ self.weights) / self.count

"""The cycles that local memory takes to serve an access.

A SIMD group is served in phases, each as wide as all the banks together. In a phase, a bank serves
one word a cycle, to any number of lanes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cltrans.target.properties import Target

Numbers = NDArray[np.int64]
IDLE = -1  # the offset of a lane that takes no part


@dataclass(frozen=True)
class Banks:
    count: int
    bytes: int
    simd_width: int

    @classmethod
    def of(cls, target: Target) -> "Banks":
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

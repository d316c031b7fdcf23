"""What a simulated work-group did in local memory."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from cltrans.toolkit import cost, symbols, tree
from cltrans.toolkit import types as t

from .lanes import Arguments, Lanes, Mask, Numbers

_BLOCK_BITS = 40  # an address is a block's number, and an offset that may be negative
_WIDEST_ACCESS = 16


@dataclass(eq=False)
class Site:
    """One access in the source, to one block."""

    node: tree.Expr
    block: symbols.Symbol
    width: int  # the bytes that one instruction moves for a work-item
    patterns: Counter[bytes] = field(default_factory=Counter)  # each work-item's offset, or IDLE
    strides: Arguments = frozenset()

    def offsets(self) -> tuple[Numbers, Numbers]:
        """A row for each pattern, and how often it occurred."""
        rows = [np.frombuffer(pattern, np.int64) for pattern in self.patterns]
        return np.array(rows), np.array(list(self.patterns.values()))


class Trace:
    def __init__(
        self, blocks: dict[symbols.Symbol, int | None], shape: tuple[int, int, int]
    ) -> None:
        """`blocks` holds each variable's and argument's bytes, where the source gives them."""
        self.blocks, self.shape = blocks, shape
        self.sites: dict[tuple[tree.Expr, symbols.Symbol], Site] = {}
        self.unknown: Counter[tree.Expr] = Counter()  # accesses at places that depend on data
        self.past_row: set[tree.Expr] = set()  # subscripts beyond a row that is not the first
        self.implausible: set[tree.Expr] = set()  # accesses that the kernel's author would avoid
        self._order = list(blocks)

    def start_of(self, block: symbols.Symbol) -> Lanes:
        return Lanes.of((2 * self._order.index(block) + 1) << _BLOCK_BITS)

    def is_a_start(self, address: Lanes) -> bool:
        starts = [self.start_of(block).data[0] for block in self._order]
        return bool(address.known.all() and not address.varies and address.data.flat[0] in starts)

    def record(
        self, node: tree.Expr, type_: t.Type, address: Lanes, active: Mask, is_store: bool = False
    ) -> None:
        if (active & ~address.known).any():
            self.unknown[node] += 1
            return
        size, width = type_.size or 1, min(type_.alignment or 1, _WIDEST_ACCESS)
        numbers = np.broadcast_to(address.data >> _BLOCK_BITS + 1, active.shape)
        for number in np.unique(numbers[active]):
            if not 0 <= number < len(self._order):
                continue
            block, here = self._order[number], active & (numbers == number)
            offsets = address.data - self.start_of(block).data
            inside = here & (offsets >= 0) & (offsets < (self.blocks[block] or 1 << 24))
            if not address.guessed and (
                (inside != here).any() or (is_store and _collide(offsets, here))
            ):
                self.implausible.add(node)
            inside = here & (offsets >= 0) if address.guessed else inside
            if inside.any():
                site = self.sites.setdefault((node, block), Site(node, block, width))
                site.patterns[np.where(inside, offsets, cost.IDLE).tobytes()] += max(
                    size // width, 1
                )
                site.strides |= address.strides


def _collide(offsets: Numbers, active: Mask) -> bool:
    """Whether some, but not all, work-items store to one place."""
    distinct = len(np.unique(np.broadcast_to(offsets, active.shape)[active]))
    return 1 < distinct < int(np.count_nonzero(active))

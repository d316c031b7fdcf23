"""The layouts worth trying for a region."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import gcd, lcm
from typing import Literal

import numpy as np

from cltrans.toolkit import cost

from .analyse.banks import Phases
from .layouts import Layout, RowPadding, Skew, Swizzle
from .usage import Usage

_MULTIPLES = (1, 2, 4, 8, 16)
_MOST_STRIDES = 4
_BASE_EFFORT = 0.25


@dataclass(frozen=True)
class Scheme:
    """A layout, and how accesses get to it.

    subscripts  through the dimensions of the array's type
    pointers    a pointer holds the true address, and an index is mapped from there
    base        a pointer keeps its value, and is mapped from the block's start when it is used
    """

    layout: Layout
    through: Literal["subscripts", "pointers", "base"]
    rank: int = 0  # so many of an access's last subscripts must stay in their rows

    @property
    def effort(self) -> float:
        return self.layout.effort + _BASE_EFFORT * (self.through == "base")


def candidates(
    usage: Usage, phases: list[Phases], banks: cost.Banks, kept_rank: int
) -> list[Scheme]:
    """The last `kept_rank` subscripts of every access are known to stay in their rows."""
    sizes = {each.size for each in usage.elements}
    is_mixed = len(sizes) > 1 or usage.is_retyped
    if None in sizes or (is_mixed and any(e.size != e.alignment for e in usage.elements)):
        return []
    element = max(filter(None, sizes))
    unit = lcm(element, banks.bytes)
    found = []
    if usage.shape:
        found += [s for s in _for_tile(usage, element, unit, banks) if s.rank <= kept_rank]
    for layout in _for_flat(phases, unit, banks):
        is_aligned = _is_power(layout.row) and usage.alignment % layout.period == 0
        if usage.alignment == 0 or is_aligned:
            found.append(Scheme(layout, "pointers"))
        elif len(usage.blocks) == 1:
            found.append(Scheme(layout, "base"))
    return found


def _for_tile(usage: Usage, element: int, unit: int, banks: cost.Banks) -> Iterator[Scheme]:
    shape = usage.shape
    assert shape
    amounts = sorted({1, 2, 3, *(unit // element * n for n in _MULTIPLES)})
    others = [(0, 1, 2, 4) if usage.fixed_rank > 1 else (0,)] * len(shape[-2:-1])
    for extra in product(*[(0,)] * len(shape[:-2]), *others, (0, *amounts)):
        if any(extra):
            yield Scheme(RowPadding(element, shape, extra), "subscripts", 1 + any(extra[:-1]))
    row = shape[-1] * element
    if usage.is_direct:
        for stride in dict.fromkeys([row, row * (shape[-2] if shape[1:] else 1)]):
            for swizzle in _swizzles(stride, gcd(row, banks.span), unit):
                yield Scheme(swizzle, "subscripts", 1 + (stride != row))


def _for_flat(phases: list[Phases], unit: int, banks: cost.Banks) -> Iterator[Skew | Swizzle]:
    rows = [lcm(banks.span, unit) * n for n in _MULTIPLES]
    rows += [stride for stride in _strides(phases) if stride % unit == 0]
    for row in dict.fromkeys(rows):
        yield from (Skew(row, unit * n) for n in _MULTIPLES if unit * n < row)
        yield from _swizzles(row, gcd(row, banks.span), unit)


def _swizzles(row: int, span: int, unit: int) -> Iterator[Swizzle]:
    if _is_power(unit):
        yield from (Swizzle(row, unit * n, span) for n in _MULTIPLES if unit * n < span)


def _strides(phases: list[Phases]) -> list[int]:
    """The commonest distances between neighbouring lanes where there are conflicts."""
    rows = [each.offsets[each.cycles() > 1] for each in phases]
    steps = [np.abs(np.diff(r))[(r[:, 1:] != cost.IDLE) & (r[:, :-1] != cost.IDLE)] for r in rows]
    distances, counts = np.unique(np.concatenate(steps), return_counts=True)
    return [
        int(each) for each in distances[np.argsort(-counts, kind="stable")][:_MOST_STRIDES] if each
    ]


def _is_power(number: int) -> bool:
    return number & number - 1 == 0

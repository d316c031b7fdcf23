"""Showing that subscripts stay in their rows.

In memory, `tile[y][32]` of a 32 x 32 tile is `tile[y + 1][0]`, and real kernels count on that.
Longer or reordered rows would break it, so they need proof for every launch that takes them.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from cltrans import toolkit as tk
from cltrans.toolkit import tree

from .analyse.assumptions import LARGEST_SIMULATED_GROUP


class Subscript(NamedTuple):
    expr: tree.Expr
    length: int  # of what it picks from; 0 where that is not known, as behind a pointer
    rank: int  # 1 if it picks an element, 2 for a row, and so on; 0 within a struct element


def out_of_row(
    subscripts: Iterable[Subscript], values: tk.Values, largest_group: Sequence[int]
) -> list[Subscript]:
    """Those that may leave their rows, in work-groups of up to this shape."""
    ranges = ((each, values.range(each.expr, largest_group)) for each in subscripts)
    return [each for each, (least, most) in ranges if least < 0 or most >= each.length]


def group_limits(
    subscripts: Collection[Subscript], values: tk.Values, group: Sequence[int]
) -> dict[int, int]:
    """How far a group that keeps them in their rows may grow, in the dimensions that matter."""
    limits, limited = list(group), {}

    def is_too_large(along: int, size: int) -> bool:
        return bool(out_of_row(subscripts, values, (*limits[:along], size, *limits[along + 1 :])))

    for along, size in enumerate(group):
        if is_too_large(along, tk.LARGEST_GROUP):
            larger = range(size + 1, LARGEST_SIMULATED_GROUP + 1)
            more = bisect_left(larger, True, key=partial(is_too_large, along))
            limits[along] = limited[along] = size + more
        else:
            limits[along] = tk.LARGEST_GROUP
    return limited

"""Numbers for polynomials, from a made-up launch with large sizes and scattered data."""

from collections.abc import Sequence

from cltrans.analysis.symbolic.polynomials import (
    Argument,
    Atom,
    GridValue,
    Polynomial,
    Trip,
    Unknown,
)

# Earlier arguments are larger, so that `size - radius` stays positive.
_FIRST_ARGUMENT, _ARGUMENT_STEP = 8192, 192
_TRIP = 32
_GRID = {
    "get_global_id": 64,
    "get_local_id": 0,
    "get_group_id": 2,
    "get_global_offset": 0,
    "get_global_size": 8192,
    "get_num_groups": 256,
}
_GROUP_SIDE = 32
_SCATTER = 1 << 24


def guess(value: Polynomial, moved: Sequence[int] = (0, 0, 0), later: Trip | None = None) -> int:
    """Its value in a work-item that lies so far from a typical one, in each dimension.

    The loop that `later` counts has gone one trip further.
    """

    def of_leaf(atom: Atom) -> int:
        least, most = atom.limits
        if isinstance(atom, GridValue):
            is_moved = atom.function in ("get_global_id", "get_local_id")
            return _GRID.get(atom.function, _GROUP_SIDE) + moved[atom.dimension] * is_moved
        if isinstance(atom, Argument):
            return min(_FIRST_ARGUMENT - _ARGUMENT_STEP * (atom.position % 32), most)
        if isinstance(atom, Unknown) and atom.likely:
            return atom.likely.evaluated(of_leaf)
        if isinstance(atom, Unknown):
            dimensions = atom.value.dimensions
            noise = hash(tuple(float(moved[d]) + 0.1 for d in sorted(dimensions)))
            start = max(least, min(most, 0))
            return start + noise % min(most - start + 1, _SCATTER)
        return _TRIP + (atom is later) if isinstance(atom, Trip) else 0

    return value.evaluated(of_leaf)

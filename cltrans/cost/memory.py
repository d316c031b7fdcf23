"""How many blocks of memory the work-items that run together touch.

Thirty-two neighbours that load `a[i]` touch one line of 128 bytes. With `a[i * n]` they touch 32.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto

from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.places import Place
from cltrans.analysis.symbolic.polynomials import (
    Atom,
    GridValue,
    Operation,
    Polynomial,
    Unknown,
)
from cltrans.cost.samples import guess
from cltrans.cost.trips import repeats
from cltrans.target.properties import Target

# For each work-item that runs together with the first: how far its three ids are from the first's.
Steps = Sequence[tuple[int, int, int]]

_PASS_THROUGH = ("min", "max", "select", "remainder", "&", "signed", "unsigned")
_CACHE_BYTES = 64 << 10
_STORE_WEIGHT = 1.25  # a scattered store also reads the blocks that it only partly fills


class Pattern(Enum):
    """Where the neighbours in dimension 0 find their elements."""

    UNIFORM = auto()  # all at one address
    DENSE = auto()  # side by side, or nearly
    SCATTERED = auto()  # each in a block of its own


def pattern(access: Access, target: Target) -> Pattern:
    offsets = sorted({guess(access.offset, (lane, 0, 0)) for lane in range(8)})
    if len(offsets) == 1:
        return Pattern.UNIFORM
    blocks = {offset // target.transfer_bytes[-1] for offset in offsets}
    return Pattern.SCATTERED if len(blocks) > 4 else Pattern.DENSE


def usual_step(value: Polynomial) -> int | None:
    """How it changes between neighbours in dimension 0 that are far from any edge. None if not
    by a constant. `clamp(x + k, 0, last)` and `(x + k) % n` both give 1."""
    total = 0
    for factors, number in value.terms.items():
        if any(0 in each.value.dimensions for each in factors):
            step = _usual_step_of(factors[0]) if len(factors) == 1 else None
            if step is None:
                return None
            total += number * step
    return total


def _usual_step_of(atom: Atom) -> int | None:
    if isinstance(atom, GridValue):
        return int(atom.function in ("get_global_id", "get_local_id"))
    if isinstance(atom, Unknown) and atom.likely:
        return usual_step(atom.likely)
    if not isinstance(atom, Operation) or atom.op not in _PASS_THROUGH:
        return None
    steps = [usual_step(each) for each in atom.operands[atom.op == "select" :]]
    return (
        None
        if None in steps
        else max(each or 0 for each in steps) or min(each or 0 for each in steps)
    )


def traffic(accesses: Iterable[Access], steps: Steps, target: Target) -> float:
    """The blocks that these work-items touch in global memory, over all trips of all loops.

    An access counts once in a loop that does not move it, since a register or a cache serves it.
    """
    total = 0.0
    for access in accesses:
        if access.space in ("private", "local") or not access.size:
            continue
        offsets = {guess(access.offset, each) for each in steps}
        blocks = sum(len({at // size for at in offsets}) for size in target.transfer_bytes)
        moving = (each for each in access.place.loops if each.trip in access.address.sources)
        total += blocks * repeats(moving) * (_STORE_WEIGHT if access.writes else 1)
    return total


def may_be_rare(access: Access) -> bool:
    """Whether data decides that it happens at all, as opposed to ids and arguments."""
    return hangs_on_data(access.place)


def hangs_on_data(place: Place) -> bool:
    return any(comes_from_data(each.test) for each in place.guard.below())


def comes_from_data(value: Polynomial) -> bool:
    unknowns = (each for each in value.leaves() if isinstance(each, Unknown))
    return any(each.likely is None or comes_from_data(each.likely) for each in unknowns)


def fits_a_cache(access: Access) -> bool:
    """Whether its subscripts bound it to a small table, which any order reads quickly."""
    least, most = access.place.facts.range(access.offset)
    return most - least <= _CACHE_BYTES


def slides(access: Access) -> bool:
    """Whether a loop moves it by one element, as it does `a[i + k]`."""
    steps = (access.stride(each.trip) for each in access.place.loops)
    return any(step in (access.size, -access.size) for step in steps) if access.size else False

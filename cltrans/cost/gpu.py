"""The time that a GPU spends on one work-item, by what it spends it on.

docs/benchmarks.md says how the prices were fitted.
"""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from math import log2, prod

from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.values import Values
from cltrans.cost.counting import UNKNOWN_TRIPS, Counts, Unit
from cltrans.cost.memory import may_be_rare, usual_step
from cltrans.cost.samples import guess
from cltrans.syntax import types as t
from cltrans.target.properties import Target


class Resource(Enum):
    INSTRUCTIONS = auto()
    LOADED_LINES = auto()  # of the first cache
    EVICTED_LINES = auto()  # that a loop reads again, and a wider work-item no longer finds there
    STORED_LINES = auto()
    BYTES = auto()  # of global memory
    WORK_ITEMS = auto()  # to start one, and to wait for its first load


Times = dict[Resource, float]

# Roughly in picoseconds on an H100, and the unit cost that scales each on another GPU.
_PRICES = {
    Resource.INSTRUCTIONS: (0.043, "operation"),
    Resource.LOADED_LINES: (0.115, "cached_load"),
    Resource.EVICTED_LINES: (1.5, "byte"),
    Resource.STORED_LINES: (0.5, "cached_load"),
    Resource.BYTES: (0.97, "byte"),
    Resource.WORK_ITEMS: (9.7, "work_item"),
}
_INSTRUCTIONS = dict.fromkeys(Unit, 1.0) | {
    **dict.fromkeys([Unit.DIVISION, Unit.VECTOR_DIVISION], 4),
    **dict.fromkeys([Unit.LIBRARY_CALL, Unit.VECTOR_LIBRARY_CALL, Unit.DRIVER_CALL], 24),
    Unit.LANE: 0.28,
}
_MASKED_ACCESS = 2.3  # instructions
_IRREGULAR = 1.35  # times as many, where masks or single lanes hinder the compiler
_IDLING = 0.055  # more of them, each time that twice as many lanes wait for the slowest
_REGISTER_BYTES, _MOST_SPILLING = 256, 4
_LONG_LOOPS = 2  # so much less does its start count for a work-item whose loops may be long
_RARELY = 0.3
_TOGETHER, _LINE_BYTES, _SECTOR_BYTES, _UNKNOWN_BYTES = 32, 128, 32, 16
_PLANE_BYTES = 1 << 17  # a loop that steps so far shares nothing with its neighbours' trips
# How far each price may be off, either way.
_DOUBT_IF_MEASURED, _DOUBT_OTHERWISE = 1.85, 2.5


@dataclass(frozen=True)
class GpuCode:
    """Code that does `width` neighbours in each of `rows`. `counts` are for one row."""

    counts: Counts  # with registers of 32 bits
    width: int = 1
    rows: int = 1
    private_bytes: int = 0
    masked_accesses: int = 0
    diverges: bool = False

    @property
    def is_irregular(self) -> bool:
        """Whether it has masks, or works on single lanes."""
        has_lanes = self.counts[Unit.LANE] or self.diverges or self.masked_accesses
        return self.width > 1 and bool(has_lanes)


def gpu_amounts(values: Values, code: GpuCode) -> Times:
    """How much of each resource the code takes, for one of the kernel's own work-items."""
    spilling = min(max(code.private_bytes / _REGISTER_BYTES - 1, 0), _MOST_SPILLING)
    slowing = 1 + spilling + _IDLING * log2(code.width) * code.diverges
    slowing *= _IRREGULAR if code.is_irregular else 1
    instructions = sum(_INSTRUCTIONS[unit] * count for unit, count in code.counts.items())
    instructions = instructions * slowing + _MASKED_ACCESS * code.masked_accesses
    may_be_long = any(not (each.trips and each.trips.constant) for each in values.loops)
    found = dict.fromkeys(Resource, 0.0)
    found[Resource.INSTRUCTIONS] = instructions / code.width
    found[Resource.WORK_ITEMS] = 1 / (code.width * code.rows * (_LONG_LOOPS if may_be_long else 1))
    shared = [each for each in values.accesses if each.space not in ("private", "local")]
    streamed: Counter[object] = Counter()
    for access in shared:
        lines = _lines(access, shared, code)
        found[Resource.LOADED_LINES] += lines * access.reads
        found[Resource.STORED_LINES] += lines * access.writes
        found[Resource.EVICTED_LINES] += _rereads(access) * (code.width > 1 and code.rows == 1)
        if access.address.dimensions == values.used_dimensions:
            for way in [False] * access.reads + [True] * access.writes:
                streamed |= Counter({(access.object, way): _streamed_bytes(access)})
    found[Resource.BYTES] = streamed.total()
    return found


def gpu_times(values: Values, code: GpuCode, target: Target) -> Times:
    amounts = gpu_amounts(values, code)
    return {
        each: amounts[each] * price * target.relative_cost(unit)
        for each, (price, unit) in _PRICES.items()
    }


def least_saving(before: Times, after: Times, target: Target) -> float:
    """The share of the time that is saved at the least favourable of all plausible prices."""
    doubt = _DOUBT_IF_MEASURED if target.unit_costs else _DOUBT_OTHERWISE
    savings = (before[each] - after[each] for each in Resource)
    return sum(min(each, each * doubt**2) for each in savings) / sum(before.values())


def _lines(access: Access, shared: list[Access], code: GpuCode) -> float:
    """That the work-items which run together touch, for each of the kernel's own."""
    step, size, width = _step(access), _size(access), code.width
    touched = min(max(step * width * _TOGETHER / _LINE_BYTES, 1), _TOGETHER)
    is_a_run = step == size and _is_affine(access)
    if step == 0:
        touched = 1 / width
    elif step > _LINE_BYTES or abs(usual_step(access.offset) or 0) == _LINE_BYTES:
        touched *= width  # the original's groups can be shaped to share these lines
    elif is_a_run and _is_aligned(access):
        touched /= width
    elif is_a_run and _overlaps(access, shared):
        touched *= (width + 2) / (3 * width)  # the compiler loads each element once
    moving = [x for x in access.place.loops if x.trip in access.address.sources]
    times = prod(_trips(each.trips and each.trips.constant) for each in moving)
    sharing = 1 if 1 in access.address.dimensions else code.rows
    return touched * times * (_RARELY if may_be_rare(access) else 1) / sharing


def _step(access: Access) -> float:
    """In bytes, between neighbours in dimension 0."""
    if not access.size:
        return _SECTOR_BYTES * (0 in access.address.dimensions)
    if (step := usual_step(access.offset)) is not None:
        return abs(step)
    offsets = [guess(access.offset, (lane, 0, 0)) for lane in range(8)]
    return (offsets[-1] - offsets[0]) / 7 if offsets == sorted(offsets) else _LINE_BYTES


def _size(access: Access) -> int:
    return access.size or _UNKNOWN_BYTES


def _trips(count: object) -> int:
    return min(count, UNKNOWN_TRIPS) if isinstance(count, int) and count else UNKNOWN_TRIPS


def _is_affine(access: Access) -> bool:
    ids = (x for x in access.offset.sources if x.value.dimensions == {0})
    return access.offset.stride(*ids) is not None


def _slides(access: Access) -> bool:
    steps = (access.stride(each.trip) for each in access.place.loops)
    return any(step in (_size(access), -_size(access)) for step in steps)


def _is_aligned(access: Access) -> bool:
    is_whole = access.offset.terms.get((), 0) % (4 * _size(access)) == 0
    return isinstance(access.node.type, t.Scalar) and is_whole and not _slides(access)


def _overlaps(access: Access, shared: list[Access]) -> bool:
    """Whether the next trip, or another load, takes a neighbour's element."""
    others = (x for x in shared if x.object is access.object and x.reads and access.reads)
    gaps = ((each.offset - access.offset).constant for each in others)
    return _slides(access) or any(gap and abs(gap) <= 2 * _size(access) for gap in gaps)


def _rereads(access: Access) -> int:
    """Of a work-item's own long run of elements, on each trip of an outer loop."""
    counts = [each.trips and each.trips.constant for each in access.place.loops]
    moves = [each.trip in access.address.sources for each in access.place.loops]
    is_long = any(moving and not count for count, moving in zip(counts, moves, strict=True))
    is_again = is_long and not moves[0] and not counts[0] and 0 in access.address.dimensions
    return prod(map(_trips, counts)) * is_again


def _streamed_bytes(access: Access) -> float:
    steps = ((each, access.stride(each.trip)) for each in access.place.loops)
    far = (each for each, step in steps if step and abs(guess(step)) > _PLANE_BYTES)
    own = min(max(_step(access), _size(access)), _SECTOR_BYTES)
    return own * prod(_trips(each.trips and each.trips.constant) for each in far)

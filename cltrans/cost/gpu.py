"""The time that a GPU spends on one work-item, by what it spends it on.

docs/benchmarks.md says how the prices were fitted.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from math import log2, prod

from cltrans.analysis import Analyses
from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.places import Loop
from cltrans.analysis.symbolic.polynomials import Trip, Unknown
from cltrans.analysis.values import Values
from cltrans.cost.counting import UNKNOWN_TRIPS, Counting, Counts, Unit
from cltrans.cost.memory import comes_from_data, may_be_rare, slides, usual_step
from cltrans.cost.samples import guess
from cltrans.cost.trips import known_trips
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.target.properties import Target


class Resource(Enum):
    INSTRUCTIONS = auto()
    LOADED_LINES = auto()  # of the first cache
    EVICTED_LINES = auto()  # that a loop reads again, and a wider work-item no longer finds there
    STORED_LINES = auto()
    PIXELS = auto()  # of images; lanes far apart share no texture lines
    SPILLED_ACCESSES = auto()  # to a private array that no register can hold
    BYTES = auto()  # of global memory
    WORK_ITEMS = auto()  # to start one, and to wait for its first load


Times = dict[Resource, float]
GPU_REGISTER_BITS = 32

# Roughly in picoseconds on an H100, and the unit cost that scales each on another GPU.
_PRICES = {
    Resource.INSTRUCTIONS: (0.043, "operation"),
    Resource.LOADED_LINES: (0.115, "cached_load"),
    Resource.EVICTED_LINES: (1.5, "byte"),
    Resource.STORED_LINES: (0.5, "cached_load"),
    Resource.PIXELS: (4, "cached_load"),
    Resource.SPILLED_ACCESSES: (0.5, "cached_load"),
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
_UNSPILLED_BYTES, _MOST_SPILLING = 256, 4  # private arrays past that leave the registers
_LONG_LOOPS = 2  # so much less does its start count for a work-item whose loops may be long
_RARELY = 0.3
_SLOWER_END = 80_000  # in the prices' unit, for each compute unit
_REPLAYS = 8  # lines; constant memory serves one address at a time
_ATOMIC = 8  # stored lines
_UNKNOWN_BYTES = 16  # of a struct whose layout is the driver's
_PLANE_BYTES = 1 << 17  # a loop that steps farther, as through a volume, finds nothing in the cache
# How far each price may be off, either way: with unit costs of the device or of its like, or none.
_DOUBT_WITH_COSTS, _DOUBT_OTHERWISE = 1.85, 2.5


@dataclass(frozen=True)
class GpuCode:
    """Code that does `width` neighbours in each of `rows`. `counts` are for one row."""

    counts: Counts  # with registers of `GPU_REGISTER_BITS`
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


def plain_gpu_code(kernel: tree.Function, analyses: Analyses) -> GpuCode:
    """The kernel as it is."""
    return GpuCode(Counting(analyses, GPU_REGISTER_BITS, lambda *_: None).of(kernel))


def items_to_outlast_lanes(saved: float) -> int:
    """For each compute unit: with so many work-items, saving this on each is worth the slower end
    of a launch whose last work-items do their lanes one after another."""
    return round(_SLOWER_END / saved)


def gpu_times(values: Values, code: GpuCode, target: Target) -> Times:
    """For one of the kernel's own work-items."""
    amounts = _amounts(values, code, target)
    return {
        each: amounts[each] * price * target.relative_cost(unit)
        for each, (price, unit) in _PRICES.items()
    }


def _amounts(values: Values, code: GpuCode, target: Target) -> dict[Resource, float]:
    spilling = min(max(code.private_bytes / _UNSPILLED_BYTES - 1, 0), _MOST_SPILLING)
    slowing = 1 + spilling + _IDLING * log2(code.width) * code.diverges
    in_buffers = [each for each in values.accesses if each.space not in ("private", "local")]
    is_repacked = code.width > 1 and any(map(_slides_bytes, in_buffers))
    slowing *= _IRREGULAR if code.is_irregular or is_repacked else 1
    instructions = sum(_INSTRUCTIONS[unit] * count for unit, count in code.counts.items())
    instructions = instructions * slowing + _MASKED_ACCESS * code.masked_accesses
    may_be_long = any(not known_trips(each) for each in values.loops)
    found = dict.fromkeys(Resource, 0.0)
    found[Resource.INSTRUCTIONS] = instructions / code.width
    found[Resource.WORK_ITEMS] = 1 / (code.width * code.rows * (_LONG_LOOPS if may_be_long else 1))
    streamed: Counter[object] = Counter()
    for access in in_buffers:
        if "image" in getattr(access.node, "name", ""):
            found[Resource.PIXELS] += code.width * _repeats(access.place.loops)
            continue
        lines = _lines(access, in_buffers, code, target)
        found[Resource.LOADED_LINES] += lines * access.reads
        found[Resource.STORED_LINES] += (
            lines * access.writes * (_ATOMIC if access.synchronizes else 1)
        )
        found[Resource.EVICTED_LINES] += _rereads(access) * (code.width > 1 and code.rows == 1)
        if access.address.dimensions == values.used_dimensions:
            for way in [False] * access.reads + [True] * access.writes:
                streamed |= Counter({(access.object, way): _streamed_bytes(access, target)})
    for access in (each for each in values.accesses if each.space == "private"):
        if any(isinstance(x, Unknown) for x in access.offset.leaves()):
            found[Resource.SPILLED_ACCESSES] += code.width**2 * _repeats(access.place.loops)
    found[Resource.BYTES] = streamed.total()
    return found


def least_saving(before: Times, after: Times, target: Target) -> float:
    """The share of the time that is saved at the least favourable of all plausible prices."""
    doubt = _DOUBT_WITH_COSTS if target.unit_costs else _DOUBT_OTHERWISE
    savings = (before[each] - after[each] for each in Resource)
    return sum(min(each, each * doubt**2) for each in savings) / sum(before.values())


def _lines(access: Access, in_buffers: list[Access], code: GpuCode, target: Target) -> float:
    """That the work-items which run together touch, for each of the kernel's own."""
    step, size, width = _step(access, target), _size(access), code.width
    together, line = target.simd_width, target.transfer_bytes[-1]
    touched = min(max(step * width * together / line, 1), together)
    is_a_run = step == size and _is_affine(access)
    if step == 0:
        touched = 1 / width
    elif access.space == "constant" and comes_from_data(access.offset):
        touched = _REPLAYS * width  # neighbours often want the same element, and others do not
    elif step > line or abs(usual_step(access.offset) or 0) == line:
        touched *= width  # the original's groups can be shaped to share these lines
    elif is_a_run and _is_aligned(access):
        touched /= width
    elif is_a_run and _overlaps(access, in_buffers) and not _slides_bytes(access):
        touched *= (width + 2) / (3 * width)  # the compiler loads each element once
    touched *= _parts(access)
    moving = [x for x in access.place.loops if x.trip in access.address.sources]
    sharing = 1 if 1 in access.address.dimensions else code.rows
    return touched * _repeats(moving) * (_RARELY if may_be_rare(access) else 1) / sharing


def _step(access: Access, target: Target) -> float:
    """In bytes, between neighbours in dimension 0."""
    if not access.size:
        return target.transfer_bytes[0] * (0 in access.address.dimensions)
    if (step := usual_step(access.offset)) is not None:
        return abs(step)
    offsets = [guess(access.offset, (lane, 0, 0)) for lane in range(8)]
    # Subscripts from data lose the most where the original's happen to lie side by side.
    return (offsets[-1] - offsets[0]) / 7 if offsets == sorted(offsets) else access.size


def _size(access: Access) -> int:
    return access.size or _UNKNOWN_BYTES


def _parts(access: Access) -> int:
    """A GPU splits `vload3` and its kin into their elements."""
    pointer = access.node.arguments[-1].type if isinstance(access.node, tree.Call) else None
    is_split = isinstance(pointer, t.Pointer) and access.size
    return access.size // pointer.target.size if is_split else 1  # type: ignore[union-attr]


def _repeats(loops: Iterable[Loop]) -> int:
    """Long loops count as `Counting` takes unknown ones, so that the two can be added."""
    return prod(min(known_trips(each) or UNKNOWN_TRIPS, UNKNOWN_TRIPS) for each in loops)


def _is_affine(access: Access) -> bool:
    ids = (x for x in access.offset.sources if x.value.dimensions == {0})
    return access.offset.stride(*ids) is not None


def _slides_bytes(access: Access) -> bool:
    """Narrow elements in a loop that stays a loop are loaded and packed anew on each trip."""
    return _size(access) < 4 and slides(access) and not all(map(known_trips, access.place.loops))


def _is_aligned(access: Access) -> bool:
    """Whether it will be one wide access, if the rows' lengths are even."""
    shifts = (
        factor
        for atoms, factor in access.offset.terms.items()
        if all(isinstance(x, Trip) for x in atoms) or any(isinstance(x, Unknown) for x in atoms)
    )
    is_plain = isinstance(access.node.type, t.Scalar) and not access.synchronizes
    is_forwards = usual_step(access.offset) == access.size
    return is_plain and is_forwards and not any(each % (4 * _size(access)) for each in shifts)


def _overlaps(access: Access, in_buffers: list[Access]) -> bool:
    """Whether the next trip, or another load, takes a neighbour's element."""
    others = (x for x in in_buffers if x.object is access.object and x.reads and access.reads)
    gaps = ((each.offset - access.offset).constant for each in others)
    return slides(access) or any(gap and abs(gap) <= 2 * _size(access) for gap in gaps)


def _rereads(access: Access) -> int:
    """Of a work-item's own long run of elements, on each trip of an outer loop."""
    counts = [known_trips(each) for each in access.place.loops]
    moves = [each.trip in access.address.sources for each in access.place.loops]
    is_long = any(moving and not count for count, moving in zip(counts, moves, strict=True))
    is_again = is_long and not moves[0] and not counts[0] and 0 in access.address.dimensions
    return _repeats(access.place.loops) * is_again


def _streamed_bytes(access: Access, target: Target) -> float:
    steps = ((each, access.stride(each.trip)) for each in access.place.loops)
    far = (each for each, step in steps if step and abs(guess(step)) > _PLANE_BYTES)
    own = min(max(_step(access, target), _size(access)), target.transfer_bytes[0])
    return own * _repeats(far)

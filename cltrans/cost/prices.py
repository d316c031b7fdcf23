"""What each unit of work costs a CPU, in cycles. docs/benchmarks.md says how they were fitted."""

from dataclasses import dataclass

from cltrans.analysis.values import Values
from cltrans.cost.counting import UNKNOWN_TRIPS, Counts, Unit
from cltrans.cost.memory import Pattern, pattern
from cltrans.cost.samples import guess
from cltrans.target.properties import Target

CYCLES = {
    Unit.INTEGER: 0.3,
    Unit.FLOAT: 1.05,
    Unit.DIVISION: 3.7,
    Unit.LIBRARY_CALL: 28,
    Unit.LOAD: 0.27,
    Unit.STORE: 1.05,
    Unit.BRANCH: 0.8,
    Unit.TRIP: 2,
    Unit.DRIVER_CALL: 36,
    Unit.BARRIER: 14,
    Unit.LANE: 1.4,
    Unit.CONVERSION: 45,
    Unit.SHORT_VECTOR: 3.8,
    Unit.VECTOR: 0.4,
    Unit.VECTOR_DIVISION: 7,
    Unit.VECTOR_LIBRARY_CALL: 34,
    Unit.VECTOR_ACCESS: 1,
}
_SCALED_BY = dict.fromkeys(Unit, "operation") | {
    **dict.fromkeys([Unit.VECTOR, Unit.VECTOR_DIVISION, Unit.VECTOR_ACCESS], "vector_operation"),
    **dict.fromkeys([Unit.LOAD, Unit.STORE, Unit.LANE], "cached_load"),
    Unit.LIBRARY_CALL: "library_call",
    Unit.VECTOR_LIBRARY_CALL: "vector_library_call",
}
WORK_ITEM_CYCLES = 1.75
_BYTE, _NEW_LINE, _OWN_ROW = 0.17, 1.5, 0.2
_FAR = 256  # bytes


def cycles(counts: Counts, *units: Unit, on: Target | None = None) -> float:
    """Of these units, or of all. `on` a target, its measured costs scale them."""
    return sum(
        CYCLES[unit] * counts[unit] * (on.relative_cost(_SCALED_BY[unit]) if on else 1)
        for unit in units or CYCLES
    )


@dataclass(frozen=True)
class MemoryCycles:
    """What a work-item waits for memory, beside the instructions that access it."""

    streamed: float  # whatever the code
    down_columns: float  # for a new cache line on each trip, which neighbours on a vector share
    along_rows: float  # the extra, if neighbours walk their own rows at once


def memory_cycles(values: Values, target: Target) -> MemoryCycles:
    streamed = down = along = 0.0
    for access in (x for x in values.accesses if x.space in ("global", "constant") and x.size):
        loops, times = access.place.loops, access.reads + access.writes
        if not loops:
            streamed += _BYTE * (access.size or 0) * times * bool(access.address.dimensions)
        elif (kind := pattern(access, target)) is Pattern.DENSE:
            step = access.stride(loops[-1].trip)
            down += (
                _NEW_LINE * UNKNOWN_TRIPS ** len(loops) * bool(step and abs(guess(step)) >= _FAR)
            )
        elif kind is Pattern.SCATTERED and any(x.trip in access.address.sources for x in loops):
            along += _OWN_ROW * UNKNOWN_TRIPS ** len(loops) * times
    factor = target.relative_cost("byte")
    return MemoryCycles(streamed * factor, down * factor, along * factor)

"""What private arrays cost a GPU: in registers, in its cached memory, or in local memory."""

from collections.abc import Collection

from cltrans.analysis.symbolic.polynomials import Atom
from cltrans.analysis.values import Values
from cltrans.cost.counting import UNKNOWN_TRIPS
from cltrans.cost.gpu import GpuCode, Resource, gpu_times
from cltrans.cost.trips import known_trips, repeats
from cltrans.syntax.symbols import Symbol
from cltrans.target.properties import Target

# In picoseconds on an H200, for a word. A private store goes through to the second cache.
_LOAD, _STORE = 0.145, 0.85
_SCATTERED = 8  # times as much in private memory, where neighbours take different elements
_EVICTING_BYTES = 700  # a work-item's arrays of this size double what their accesses cost
# The work-items that a compute unit must hold to keep local memory busy, and all the rest.
_ITEMS_FOR_LOCAL, _ITEMS_FOR_REST = 680, 430
_REAL = 0.35  # the fitted prices of bytes and work-items are about three times their measured ones


def unrolled_arrays(values: Values) -> set[Symbol | None]:
    """The private ones whose subscripts are all constant, once the compiler unrolls loops."""
    known: set[Atom] = set()
    for loop in values.loops:
        own = known | {loop.trip}
        own |= {x for x, ways in loop.carried.items() if all(w.leaves() <= own | {x} for w in ways)}
        known = own if loop.test != 1 and loop.test.leaves() <= own else known
    private = [each for each in values.accesses if each.space == "private"]
    return {x.object for x in private} - {x.object for x in private if x.offset.leaves() - known}


def gain_in_local_memory(
    values: Values, code: GpuCode, arrays: Collection[Symbol], size: int, target: Target
) -> float:
    """From moving these arrays there. Their `size` for each work-item leaves fewer in flight."""
    own = [each for each in values.accesses if each.object in arrays]
    times = gpu_times(values, code, target)
    times[Resource.SPILLED_ACCESSES] = 0
    rest = sum(times.values()) - (1 - _REAL) * (times[Resource.BYTES] + times[Resource.WORK_ITEMS])
    before = after = 0.0
    load, store = _LOAD * target.relative_cost("cached_load"), _STORE * target.relative_cost("byte")
    for access in own:
        words = repeats(access.place.loops, UNKNOWN_TRIPS) * max((access.size or 0) // 4, 1)
        price = load * access.reads + store * access.writes
        before += words * price * (_SCATTERED if 0 in access.address.dimensions else 1)
        after += words * load * (access.reads + access.writes)
    held = max(target.local_memory_per_unit, target.local_memory_bytes, 1) / max(size, 1)
    slowing = max(_ITEMS_FOR_REST / held, 1)
    busy = {loop for each in own for loop in each.place.loops}
    if slowing > 1 and not all(each in busy or known_trips(each) for each in values.loops):
        rest *= UNKNOWN_TRIPS  # a loop that does not touch them may take nearly all the time
    before = rest + before * (1 + size / _EVICTING_BYTES)
    return before / (rest * slowing + after * max(_ITEMS_FOR_LOCAL / held, 1))

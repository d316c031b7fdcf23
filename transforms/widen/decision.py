"""Choosing a width, or none. The rules come from the measurements in docs/benchmarks.md."""

from dataclasses import dataclass

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle

from .tally import Tally, Work

_MAX_LANES = 16
_ROWS = 4  # where they share loads
_LIGHT = 8  # operations; a GPU has the registers for twice the rows of such a kernel
_MATHS_COST = 10  # in plain operations
_BY_ELEMENT_COST = 2  # of an access that a CPU takes apart
_SCATTERED_STORE_COST = 5  # in a loop, where each lane writes a row of its own
_LIGHT_ROW_WORK = 2  # operations for each load, where each lane reads a row of its own
_CACHE_WAYS = 8
_MANY_MASKED_ACCESSES = 8  # one in a loop counts as this many
_GPU_ITEMS_PER_UNIT = 4096
_GPU_TILES_PER_UNIT = 224  # work-items that each do several rows


@dataclass(frozen=True)
class Decision:
    width: int
    lanes: int
    reason: str
    min_items: int = 0  # smaller launches run the original
    whole_rows: bool = False  # and so do those whose rows are no multiple of the width
    rows: int = 1


def as_asked(width: int) -> Decision:
    return Decision(width, min(width, _MAX_LANES), "as asked")


def require_vector_work(tally: Tally) -> None:
    if not any(tally.work[kind] for kind in (Work.ARITHMETIC, Work.MATHS, Work.WIDE_ACCESS)):
        at = next(iter(tally.per_lane), None)
        raise Obstacle("nothing in it has a vector form, so it would only be looped over", at)


def require_profit(
    tally: Tally, loops: tk.cost.LoopWork, target: tk.Target, keeps_groups: bool
) -> None:
    """Raises an `Obstacle` where widening would lose. `tally` is from a trial widening."""
    work, at = tally.work, next(iter(tally.per_lane), None)
    advice = "; give a width to widen it anyway"
    if target.vectorizes_itself:
        raise Obstacle("this driver vectorises across work-items itself" + advice)
    if keeps_groups and not target.runs_groups_on_one_thread:
        raise Obstacle("on a GPU, smaller work-groups would hide less latency" + advice)
    if target.has_vector_registers:
        arithmetic = work[Work.ARITHMETIC] + _MATHS_COST * work[Work.MATHS]
        taken_apart = work[Work.GATHER] + work[Work.DATA_MASKED_ACCESS]
        accesses = work[Work.WIDE_ACCESS] + work[Work.GATHER] + work[Work.PER_LANE]
        if _BY_ELEMENT_COST * taken_apart + work[Work.PER_LANE] >= max(arithmetic, 1):
            raise Obstacle("most of its work would run lane by lane" + advice, at)
        # An operation on a vector was one instruction before, and each access now needs a shuffle.
        if tally.source_lanes >= 4 and arithmetic / tally.source_lanes <= 1.5 * accesses:
            raise Obstacle("it already works on vectors" + advice)
        scattering = loops.scattered_loads + _SCATTERED_STORE_COST * loops.scattered_stores
        if loops.scattered_stores and scattering > loops.arithmetic:
            raise Obstacle("its loop does little but write a row of its own" + advice, at)
    elif work[Work.DIVERGENCE]:
        raise Obstacle("on a GPU, lanes would idle through a loop or costly maths" + advice)
    elif work[Work.MASKED_ACCESS] >= _MANY_MASKED_ACCESSES:
        raise Obstacle("on a GPU, its many masked accesses would cost more than they save" + advice)
    elif 2 * loops.rereads >= max(loops.accesses, 1) and not tally.shares_loads:
        raise Obstacle("on a GPU, what its loop reads again would no longer fit the cache" + advice)
    elif _has_narrow_work(tally) and work[Work.UNCOALESCED]:
        raise Obstacle("on a GPU, work done lane by lane loses its coalescing" + advice, at)


def decide(
    tally: Tally, loops: tk.cost.LoopWork, target: tk.Target, keeps_groups: bool
) -> Decision:
    if keeps_groups:
        lanes = min(target.native_vector_bits // 32, _MAX_LANES)
        return Decision(lanes, lanes, "one vector divides most work-groups")
    if target.has_vector_registers:
        return _narrow(tally, loops, target) or _for_cpu(
            tally, target, all_on_vectors=not _has_narrow_work(tally)
        )
    widest = max(tally.access_bytes, default=4)
    chosen = max(2, target.native_vector_bits // 8 // widest)
    reason = f"{chosen * widest} bytes make one memory access"
    rows = _ROWS * (2 if tally.vector_operations <= _LIGHT else 1) if tally.shares_loads else 1
    fewest = target.compute_units * max(_GPU_ITEMS_PER_UNIT, _GPU_TILES_PER_UNIT * chosen * rows)
    return Decision(chosen, chosen, reason, fewest, tally.has_aligned_loops, rows)


def _has_narrow_work(tally: Tally) -> bool:
    return bool(tally.work[Work.GATHER] + tally.work[Work.PER_LANE])


def _narrow(tally: Tally, loops: tk.cost.LoopWork, target: tk.Target) -> Decision | None:
    """For a CPU, where each further lane risks more than it gains."""
    lanes = min(target.native_vector_bits // 32, _MAX_LANES)
    if loops.scattered_loads and loops.arithmetic <= _LIGHT_ROW_WORK * loops.scattered_loads:
        lanes, reason = min(lanes, _CACHE_WAYS), "more rows at once could evict each other"
    elif 2 * tally.work[Work.MASKED_MATHS] > tally.work[Work.MATHS]:
        lanes = max(lanes * 4 // max(4, *tally.access_bytes, 0), 2)
        reason = "one lane in a costly branch makes all the others wait"
    elif loops.has_uneven_trips:
        reason = "one lane with many trips makes all the others wait"
    else:
        return None
    return Decision(lanes, lanes, reason, lanes * target.compute_units)


def _for_cpu(tally: Tally, target: tk.Target, all_on_vectors: bool) -> Decision:
    lanes = min(target.native_vector_bits // 32, _MAX_LANES)
    has_32_registers = target.native_vector_bits >= 512
    vectors, reason = 2, "two vectors keep the processor's pipelines busy"
    if all_on_vectors and not tally.work[Work.DIVERGENCE]:
        if tally.has_loops:
            vectors, reason = 4, "four vectors hide the latency of a loop's trips"
        elif max(tally.access_bytes, default=4) < 4:
            vectors, reason = 4, "narrow elements take many to fill a cache line"
        elif has_32_registers:
            vectors, reason = 4, "four vectors keep the processor's pipelines busy"
    rows = _ROWS if tally.shares_loads and all_on_vectors else 1
    vectors = 2 if rows > 1 and not has_32_registers else vectors
    return Decision(
        vectors * lanes, lanes, reason, vectors * lanes * target.compute_units, rows=rows
    )

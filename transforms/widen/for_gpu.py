"""Choosing for a GPU, which has no vector arithmetic: it gains from wide and shared loads alone."""

from collections.abc import Callable

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle

from .assembly import Widened
from .decision import MOST_LANES, SHARING_ROWS, Decision
from .facts import KernelFacts
from .tally import Tally, Work

_LIGHT = 8  # operations; there are registers for twice the rows of such a kernel
_MANY_MASKED_ACCESSES = 8  # one in a loop counts as this many
_ITEMS_PER_UNIT = 4096
_TILES_PER_UNIT = 224  # work-items that each do several rows


def decide(
    facts: KernelFacts, one_vector: Callable[[int], Widened], shares_loads: Callable[[], bool]
) -> Decision:
    """`one_vector` widens the kernel to so many lanes."""
    target, tally = facts.target, one_vector(2).tally
    if facts.keeps_groups:
        lanes = min(target.native_vector_bits // 32, MOST_LANES)
        why = Obstacle("on a GPU, smaller work-groups would hide less latency")
        return Decision(lanes, lanes, "one vector divides most work-groups", objection=why)
    widest, is_shared = max(tally.access_bytes, default=4), shares_loads()
    width = max(2, target.native_vector_bits // 8 // widest)
    reason = f"{width * widest} bytes make one memory access"
    rows = SHARING_ROWS * (2 if tally.vector_operations <= _LIGHT else 1) if is_shared else 1
    fewest = target.compute_units * max(_ITEMS_PER_UNIT, _TILES_PER_UNIT * width * rows)
    objection = _objection(facts, tally, is_shared)
    return Decision(width, width, reason, fewest, tally.has_aligned_loops, rows, objection)


def _objection(facts: KernelFacts, tally: Tally, shares_loads: bool) -> Obstacle | None:
    work, at = tally.work, next(iter(tally.per_lane), None)
    loops = tk.cost.loop_work(facts.values, facts.target) if tally.has_loops else tk.cost.LoopWork()
    if work[Work.DIVERGENCE]:
        return Obstacle("on a GPU, lanes would idle through a loop or costly maths")
    if work[Work.MASKED_ACCESS] >= _MANY_MASKED_ACCESSES:
        return Obstacle("on a GPU, its many masked accesses would cost more than they save")
    if 2 * loops.rereads >= max(loops.accesses, 1) and not shares_loads:
        return Obstacle("on a GPU, what its loop reads again would no longer fit the cache")
    if work[Work.GATHER] + work[Work.PER_LANE] and work[Work.UNCOALESCED]:
        return Obstacle("on a GPU, work done lane by lane loses its coalescing", at)
    return None

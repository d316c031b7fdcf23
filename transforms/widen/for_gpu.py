"""Choosing for a GPU, which has no vector arithmetic.

It gains from fewer work-items, and from wide and shared loads. Each width is priced, and counts
only if it wins at all plausible prices.
"""

from collections.abc import Callable
from dataclasses import replace

from cltrans.toolkit import Obstacle, cost

from .assembly import Widened
from .decision import MOST_LANES, SHARING_ROWS, Decision
from .facts import KernelFacts
from .tally import Tally, Work
from .workload import sparse_counts, widened_counts

_LIGHT = 8  # operations; there are registers for twice the rows of such a kernel
_ITEMS_PER_UNIT = 4096
_TILES_PER_UNIT = 224  # work-items that each do several rows
_LEAST_SAVING = 0.02
_LOSSES = {
    cost.Resource.INSTRUCTIONS: "its masks, idle lanes and registers would cost more than it saves",
    cost.Resource.LOADED_LINES: "loads that go lane by lane would lose their coalescing",
    cost.Resource.STORED_LINES: "stores that go lane by lane would lose their coalescing",
    cost.Resource.PIXELS: "neighbours would no longer share what they read from an image",
    cost.Resource.SPILLED_ACCESSES: "each lane would index its own private array in memory",
    cost.Resource.EVICTED_LINES: "what its loop reads again would no longer fit the cache",
}


def decide(
    facts: KernelFacts, one_vector: Callable[[int], Widened], shares_loads: Callable[[], bool]
) -> Decision:
    """`one_vector` widens the kernel to so many lanes."""
    target, tally = facts.target, one_vector(2).tally
    if facts.keeps_groups:
        lanes = min(target.native_vector_bits // 32, MOST_LANES)
        why = Obstacle("on a GPU, smaller work-groups would hide less latency")
        return Decision(lanes, lanes, "one vector divides most work-groups", objection=why)
    original, *widened = _candidates(facts, one_vector)
    rows = SHARING_ROWS * (2 if tally.vector_operations <= _LIGHT else 1)
    is_cut = cost.has_a_diagonal(facts.values.loops)  # then some items run lane after lane
    suits_rows = not (widened[0].is_irregular or widened[0].private_bytes or is_cut)
    rows = rows if suits_rows and shares_loads() else 1
    widened = [replace(each, rows=rows) for each in widened]
    before = cost.gpu_times(facts.values, original, target)
    times = {each.width: cost.gpu_times(facts.values, each, target) for each in widened}
    if any(each.diverges for each in widened):  # then rare branches are the worst data
        sparse = replace(original, counts=sparse_counts(facts, cost.GPU_REGISTER_BITS))
        at_its_best = cost.gpu_times(facts.values, sparse, target)
    else:
        at_its_best = before
    savings = {n: cost.least_saving(at_its_best, each, target) for n, each in times.items()}
    width = max(savings, key=savings.__getitem__)
    is_safe = savings[width] > _LEAST_SAVING
    reason = cost.expectation(sum(before.values()) / sum(times[width].values()))
    saved = sum(before.values()) - sum(times[width].values())
    is_in_turn = is_cut or any(x.is_irregular for x in widened if x.width == width)
    paying = cost.items_to_outlast_lanes(saved) if is_safe and is_in_turn else 0
    fewest = target.compute_units * max(_ITEMS_PER_UNIT, _TILES_PER_UNIT * width * rows, paying)
    objection = None if is_safe else _objection(at_its_best, times[width], tally)
    return Decision(
        width, width, reason, fewest, tally.has_aligned_loops, rows=rows, objection=objection
    )


def _objection(before: cost.Times, after: cost.Times, tally: Tally) -> Obstacle:
    worst = max(_LOSSES, key=lambda each: after[each] - before[each])
    why = _LOSSES[worst] if after[worst] > before[worst] else "it would save too little"
    return Obstacle(f"on a GPU, {why}", next(iter(tally.per_lane), None))


def _candidates(facts: KernelFacts, one_vector: Callable[[int], Widened]) -> list[cost.GpuCode]:
    """The original, and then each width up to the one that fills a memory access."""
    found = [cost.plain_gpu_code(facts.function, facts.analyses)]
    widest = facts.target.native_vector_bits // 8 // max(one_vector(2).tally.access_bytes or [4])
    for width in (2, 4) if widest > 2 else (2,):
        made = one_vector(width)
        work, counts = made.tally.work, widened_counts(facts, made, cost.GPU_REGISTER_BITS)
        masked, diverges = work[Work.MASKED_ACCESS], bool(work[Work.DIVERGENCE])
        found.append(cost.GpuCode(counts, width, 1, made.private_bytes, masked, diverges))
    for width in (each for each in (8, 16) if each <= widest and not found[-1].is_irregular):
        # Each further lane adds what the third and the fourth did.
        counts = found[2].counts + cost.scaled(found[2].counts - found[1].counts, (width - 4) / 2)
        private_bytes = found[2].private_bytes * width // 4
        found.append(replace(found[2], counts=counts, width=width, private_bytes=private_bytes))
    return found

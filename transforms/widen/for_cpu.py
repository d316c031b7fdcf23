"""Choosing for a CPU: the original and each way to widen it are priced, and the cheapest wins."""

from collections.abc import Callable
from dataclasses import dataclass

from cltrans.toolkit import Obstacle, cost

from .assembly import Widened
from .decision import MOST_LANES, SHARING_ROWS, Decision
from .facts import KernelFacts
from .tally import Work
from .workload import Workload, workloads

_MODEL_ERROR = 1.35
_ERRATIC_ERROR = 2  # for work by lane in short kernels, in uneven loops, or beside barriers
_DIVERGENT_ERROR = 1.1  # on the worst data
_WORTH_MORE_CODE = 1.08
_LEAST_CYCLES = 20_000  # in a launch; below that, its fixed costs decide
_LEAST_STRAIGHT_CYCLES = 150_000  # once widened; in the cache, the driver's own vectors do as well
_FEWEST_LANES, _MOST_VECTORS = 8, 4
_SPILLING = 1.5  # on the work by lane, with more lanes than there are scalar registers
_BY_THE_DRIVER = 0.5  # on straight code, which the driver may put on vectors itself
_MOSTLY_VECTORS = 0.25  # of its cycles go to work by lane
_WAITING = 0.6  # of a loop's vector work, for the trip before, unless other vectors fill the gaps
_ROW_LENGTH = 2048
_SAFE_FOR_MORE = 2  # on the worst data; a second vector waits for the first one's slowest lane
_VECTOR_UNITS = cost.Unit.VECTOR, cost.Unit.VECTOR_DIVISION
_SCALAR_UNITS = cost.Unit.INTEGER, cost.Unit.FLOAT, cost.Unit.LOAD, cost.Unit.BRANCH, cost.Unit.TRIP
_CALLS = cost.Unit.LIBRARY_CALL, cost.Unit.DRIVER_CALL, cost.Unit.BARRIER


@dataclass(frozen=True)
class _Priced:
    """In cycles for one of the original work-items."""

    made: Widened
    usual: Workload
    before: float
    after: float
    least_gain: float  # on the worst data

    @property
    def gain(self) -> float:
        return self.before / self.after

    @property
    def is_on_vectors(self) -> bool:
        counts = self.usual.widened
        return cost.cycles(counts, cost.Unit.LANE) < _MOSTLY_VECTORS * cost.cycles(counts)


def decide(
    facts: KernelFacts, one_vector: Callable[[int], Widened], shares_loads: Callable[[], bool]
) -> Decision:
    """`one_vector` widens the kernel to so many lanes."""
    target = facts.target
    lanes = register_lanes = min(target.native_vector_bits // 32, MOST_LANES)
    options = [_priced(facts, one_vector(lanes))]
    tally = options[0].made.tally
    if options[0].made.tile.lanes > _FEWEST_LANES and tally.per_lane:
        options.append(_priced(facts, one_vector(_FEWEST_LANES)))
    if options[-1].made.tally.row_lengths:  # more rows at once would evict each other
        options = [_priced(facts, one_vector(_FEWEST_LANES))]
    elif tally.access_bytes == {1} and not (tally.per_lane or tally.work[Work.DIVERGENCE]):
        # Eight bytes would fill a quarter of a register.
        options += [_priced(facts, one_vector(MOST_LANES))] * (lanes < MOST_LANES)
    best = max(options, key=lambda each: (each.least_gain >= 1, each.gain))
    lanes, vectors, rows = best.made.tile.lanes, 1, 1
    if best.is_on_vectors and not facts.keeps_groups:
        rows = SHARING_ROWS if not best.made.tally.per_lane and shares_loads() else 1
        registers = 2 if rows > 1 and target.native_vector_bits < 512 else _MOST_VECTORS
        vectors = min(
            _vectors(best), max(registers * register_lanes // max(lanes, register_lanes), 1)
        )
    paying = _LEAST_CYCLES / best.before
    if facts.own_vectors is cost.OwnVectors.MAYBE:
        paying = _LEAST_STRAIGHT_CYCLES / best.after
    return Decision(
        width=vectors * lanes,
        lanes=lanes,
        reason=cost.expectation(best.gain),
        min_items=max(vectors * lanes * target.compute_units, round(paying)),
        needs_short_groups=facts.own_vectors is cost.OwnVectors.IN_LONG_GROUPS,
        rows=rows,
        objection=_objection(best, facts),
    )


def _priced(facts: KernelFacts, made: Widened) -> _Priced:
    memory, lanes = cost.memory_cycles(facts.values, facts.target), made.tile.lanes

    def before_and_after(work: Workload) -> tuple[float, float]:
        before, after = (
            cost.cycles(x, on=facts.target) + cost.WORK_ITEM_CYCLES
            for x in (work.original, work.widened)
        )
        if facts.own_vectors is cost.OwnVectors.MAYBE:
            before *= _BY_THE_DRIVER
        if lanes > _FEWEST_LANES:
            after += (_SPILLING - 1) * cost.cycles(work.widened, cost.Unit.LANE)
        after = (after + memory.down_columns) / lanes + memory.along_rows * (
            not made.tally.row_lengths
        )
        return before + memory.down_columns + memory.streamed, after + memory.streamed

    loads = workloads(facts, made)
    pairs = [*map(before_and_after, loads)]
    return _Priced(made, loads[0], *pairs[0], min(before / after for before, after in pairs))


def _vectors(one: _Priced) -> int:
    """More vectors share the scalar work and hide latency, but leave more to the scalar edges."""
    counts, tally, lanes = one.usual.widened, one.made.tally, one.made.tile.lanes
    if tally.row_lengths:
        return 1
    shared = cost.cycles(counts, *_SCALAR_UNITS) + 4 * cost.WORK_ITEM_CYCLES
    waiting = _WAITING * cost.cycles(counts, *_VECTOR_UNITS) * bool(counts[cost.Unit.TRIP])
    own = max(cost.cycles(counts) + 4 * cost.WORK_ITEM_CYCLES - shared - waiting, 1)
    edge = one.before * lanes * lanes * tally.edges / _ROW_LENGTH
    prices = {n: own + (shared + waiting) / n + edge * n for n in (1, 2, 4)}
    if one.made.spares_stragglers:
        return 1 if one.least_gain < _SAFE_FOR_MORE else 2
    if tally.work[Work.DIVERGENCE]:
        del prices[4]
    return next(
        n for n, price in prices.items() if price <= _WORTH_MORE_CODE * min(prices.values())
    )


def _objection(best: _Priced, facts: KernelFacts) -> Obstacle | None:
    at, counts = next(iter(best.made.tally.per_lane), None), best.usual.original
    if facts.target.vectorizes_itself:
        return Obstacle("this driver vectorises across work-items itself")
    diverges = best.made.tally.work[Work.DIVERGENCE]
    is_short = not (facts.values.loops or cost.cycles(counts, *_CALLS))
    is_erratic = (diverges or is_short or counts[cost.Unit.BARRIER] > 2) and not best.is_on_vectors
    if best.gain >= cost.margin(facts.target, _ERRATIC_ERROR if is_erratic else _MODEL_ERROR):
        needed = _DIVERGENT_ERROR if diverges else 1
        is_safe = best.least_gain >= (_MODEL_ERROR if facts.always_parts_neighbours else needed)
        return (
            None
            if is_safe
            else Obstacle("it would lose where few work-items take a branch or make many trips", at)
        )
    if 2 * cost.cycles(counts, cost.Unit.DRIVER_CALL) > cost.cycles(counts):
        return Obstacle("its time goes to images or atomics, which have no vector form", at)
    if 4 * cost.cycles(
        counts, cost.Unit.SHORT_VECTOR, cost.Unit.VECTOR_ACCESS, *_VECTOR_UNITS
    ) > cost.cycles(counts):
        return Obstacle("it already works on vectors")
    if best.is_on_vectors:
        return Obstacle("it has too little arithmetic to gain")
    return Obstacle("most of its work would run lane by lane", at)

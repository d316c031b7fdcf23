"""What the original and its widened form make a device do, on usual data and on the worst."""

from dataclasses import dataclass
from functools import partial

from cltrans.toolkit import cost, find, tree

from .assembly import Widened
from .facts import KernelFacts
from .lower.codegen import Role
from .odds import FEW, in_widened, when_idle
from .worst_data import costly_branches, costly_sides, data_branches, rare_ways

_DRIVERS_LANES = 8
_SHUFFLING = 2.5  # times the price of as many plain operations
_LONGER = 16  # times the trips that a loop is otherwise taken to make


@dataclass(frozen=True)
class Workload:
    """For one of the original work-items, and for one vector of them."""

    original: cost.Counts
    widened: cost.Counts


def workloads(facts: KernelFacts, made: Widened) -> list[Workload]:
    """One for each kind of data that the kernel can meet:

    - usual data, which comes first;
    - data on which a few lanes need a branch or a long loop, and the rest wait;
    - data on which no lane needs the costly functions;
    - data with long loops, beside which all else counts for little.
    """
    analyses, bits = facts.analyses, facts.target.native_vector_bits
    usual: dict[tree.Node, float] = {
        each.node: 1 / _DRIVERS_LANES
        for each in facts.values.loops
        if cost.is_vectorized(each, facts.values, facts.target)
    }
    hoisted = cost.hoisted_calls(facts.values)
    weights = _weights_in_widened(made, hoisted)

    def workload(
        rare: dict[tree.Node, float], chance: cost.Chance, trips: int = cost.UNKNOWN_TRIPS
    ) -> Workload:
        shares = partial(_in_original, usual | rare)
        before = cost.Counting(analyses, bits, shares, (), rare | hoisted, trips)
        after = cost.Counting(analyses, bits, chance, made.functions, weights, trips)
        return Workload(before.of(facts.function), after.of(made.usual_path))

    ways = [{}, *filter(None, rare_ways(facts, made))]
    found = [workload(each, partial(in_widened, made, bool(each))) for each in ways]
    if idle := dict.fromkeys([*costly_sides(facts), *costly_branches(facts)], 0.0):
        found.append(workload(idle, partial(when_idle, made)))
    if not all(map(cost.known_trips, facts.values.loops)):
        outside = workload({}, partial(in_widened, made, False), trips=0)
        found.append(_with_long_loops(found[0], outside))
    return found


def _weights_in_widened(made: Widened, hoisted: dict[tree.Node, float]) -> dict[tree.Node, float]:
    """Shuffles cost more than their count. Calls that the original has `hoisted` cost less."""
    shares = {call.origin: share for call, share in hoisted.items() if call.origin}
    calls = (x for each in (made.usual_path, *made.functions) for x in find(each, tree.Call))
    weights: dict[tree.Node, float] = {x: shares[x.origin] for x in calls if x.origin in shares}
    shuffling = (x for x in made.functions if made.support.get(x.name) is Role.SHUFFLING)
    return weights | dict.fromkeys(shuffling, _SHUFFLING)


def _with_long_loops(usual: Workload, outside: Workload) -> Workload:
    """Shrinks the work `outside` the loops, so that a gain there cannot hide a loss in them."""

    def shrunk(whole: cost.Counts, part: cost.Counts) -> cost.Counts:
        return whole - cost.scaled(part, 1 - 1 / _LONGER)

    return Workload(
        shrunk(usual.original, outside.original), shrunk(usual.widened, outside.widened)
    )


def widened_counts(facts: KernelFacts, made: Widened, register_bits: int) -> cost.Counts:
    chance = partial(in_widened, made, False)
    return cost.Counting(facts.analyses, register_bits, chance, made.functions).of(made.usual_path)


def sparse_counts(facts: KernelFacts, register_bits: int) -> cost.Counts:
    """Of the original, where few work-items take the branches that hang on data."""
    chance = partial(_in_original, dict.fromkeys(data_branches(facts), FEW))
    sides = dict.fromkeys(costly_sides(facts), FEW)
    return cost.Counting(facts.analyses, register_bits, chance, (), sides).of(facts.function)


def _in_original(
    shares: dict[tree.Node, float], node: tree.If | tree.Loop, _: tree.Function
) -> float | None:
    return shares.get(node)

"""What the original and its widened form make a device do, on usual data and on the worst."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from cltrans import toolkit as tk
from cltrans.toolkit import cost, find, tree

from .assembly import Widened
from .facts import KernelFacts
from .forms import is_costly, is_lengthy
from .lower import stragglers
from .lower.codegen import Role
from .tally import Work

_LEFT_OVER = 0.1  # of a row's trips
_FEW, _EVEN = 0.2, 0.5  # of the lanes
_USUAL_PATH, _IN_GROUPS = 0.95, 0.7
_DRIVERS_LANES = 8
_MANY_ACCESSES = 3
_SHUFFLING = 2.5  # times the price of as many plain operations
_LONGER = 16  # times the trips that a loop is otherwise taken to make


@dataclass(frozen=True)
class Workload:
    """For one of the original work-items, and for one vector of them."""

    original: cost.Counts
    widened: cost.Counts


def workloads(facts: KernelFacts, made: Widened) -> list[Workload]:
    """The usual one first. In the others, just too many lanes need something for it to be theirs
    alone, and all the rest wait. Or nobody needs the costly functions, or the loops are long."""
    analyses, bits = facts.analyses, facts.target.native_vector_bits
    usual: dict[tree.Node, float] = {
        each.node: 1 / _DRIVERS_LANES
        for each in facts.values.loops
        if cost.is_vectorized(each, facts.values, facts.target)
    }
    hoisted = cost.hoisted_calls(facts.values)
    weights = _weights_of_calls(made, hoisted)

    def workload(
        rare: dict[tree.Node, float], chance: cost.Chance, trips: int = cost.UNKNOWN_TRIPS
    ) -> Workload:
        shares = partial(_in_original, usual | rare)
        before = cost.Counting(analyses, bits, shares, (), rare | hoisted, trips)
        after = cost.Counting(analyses, bits, chance, made.functions, weights, trips)
        return Workload(before.of(facts.function), after.of(made.usual_path))

    ways = [{}, *filter(None, _rare_ways(facts, made))]
    found = [workload(each, partial(_in_widened, made, bool(each))) for each in ways]
    if idle := dict.fromkeys([*_costly_sides(facts), *_costly_branches(facts)], 0.0):
        found.append(workload(idle, partial(_when_idle, made)))
    if not all(map(cost.known_trips, facts.values.loops)):
        outside = workload({}, partial(_in_widened, made, False), trips=0)
        found.append(_with_long_loops(found[0], outside))
    return found


def _weights_of_calls(made: Widened, hoisted: dict[tree.Node, float]) -> dict[tree.Node, float]:
    """Those that cost less or more than their count. `hoisted` are the original's."""
    shares = {call.origin: share for call, share in hoisted.items() if call.origin}
    weights: dict[tree.Node, float] = {}
    for call in (x for each in (made.usual_path, *made.functions) for x in find(each, tree.Call)):
        if made.support.get(call.name) is Role.SHUFFLING:
            weights[call] = _SHUFFLING
        elif call.origin in shares:
            weights[call] = shares[call.origin]
    return weights


def _with_long_loops(usual: Workload, outside: Workload) -> Workload:
    """What lies outside them then counts for little, and cannot make up for a loss in them."""

    def shrunk(whole: cost.Counts, part: cost.Counts) -> cost.Counts:
        return whole - cost.scaled(part, 1 - 1 / _LONGER)

    return Workload(
        shrunk(usual.original, outside.original), shrunk(usual.widened, outside.widened)
    )


def widened_counts(
    facts: KernelFacts, made: Widened, register_bits: int, is_sparse: bool = False
) -> cost.Counts:
    chance = partial(_in_widened, made, is_sparse)
    return cost.Counting(facts.analyses, register_bits, chance, made.functions).of(made.usual_path)


def sparse_counts(facts: KernelFacts, register_bits: int) -> cost.Counts:
    """Of the original, where few work-items take the branches that hang on data."""
    branches = (x for each in facts.functions for x in find(each, tree.If) if facts.tests_data(x))
    staying = (x for x in branches if not isinstance(_last_of(x.then), tk.jumps.Jump))
    chance = partial(_in_original, dict.fromkeys(staying, _FEW))
    sides = dict.fromkeys(_costly_sides(facts), _FEW)
    return cost.Counting(facts.analyses, register_bits, chance, (), sides).of(facts.function)


def _costly_sides(facts: KernelFacts) -> list[tree.Node]:
    """Of each `?:` that hangs on data, and whose other side is cheap."""
    choices = (x for each in facts.functions for x in find(each, tree.Conditional))
    found = (
        [x for x in (each.then, each.otherwise) if any(map(cost.is_library_call, tk.walk(x)))]
        for each in filter(facts.tests_data, choices)
    )
    return [sides[0] for sides in found if len(sides) == 1]


def _costly_branches(facts: KernelFacts) -> list[tree.Node]:
    """Each `if` that hangs on data, and has a root or a function such as `exp` in its first arm."""
    branches = (x for each in facts.functions for x in find(each, tree.If) if facts.tests_data(x))
    return [x for x in branches if any(map(is_costly, tk.walk(x.then)))]


def _when_idle(made: Widened, node: tree.If | tree.Loop, function: tree.Function) -> float | None:
    is_skipped = isinstance(node, tree.If) and _tests_lanes(node, made)
    return 0 if is_skipped else _in_widened(made, False, node, function)


def _in_original(
    shares: dict[tree.Node, float], node: tree.If | tree.Loop, _: tree.Function
) -> float | None:
    return shares.get(node)


def _in_widened(
    made: Widened, is_sparse: bool, node: tree.If | tree.Loop, function: tree.Function
) -> float | None:
    if isinstance(node, tree.Loop):
        if function.name in made.support and _loads_words(function):
            return 1 / made.tile.lanes  # the loop becomes one masked instruction
        if _moves_squares(node, made):
            return 1 / made.tile.lanes
        return _LEFT_OVER if _moves_squares(_predecessors(function).get(node), made) else None
    if function.name in made.support and node is next(find(function, tree.If)):
        if (role := made.support[function.name]) is Role.MASKED_GATHER:
            # Most other masks are those of edges.
            return _USUAL_PATH if made.tally.work[Work.DIVERGENCE] else 1 - _USUAL_PATH
        # A test of the local id parts the lanes of most vectors.
        is_masked = role is Role.MASKED and (is_sparse or made.tile.keeps_groups)
        return _USUAL_PATH if not is_masked else 1 - _USUAL_PATH if is_sparse else _IN_GROUPS
    if made.calls(Role.COUNT, node.condition):
        return 0
    if not _tests_lanes(node, made):
        return _FEW if is_sparse and any(find(node.condition, tree.AddressOf)) else None
    inner = (each for each in find(node.then, tree.If) if _tests_lanes(each, made))
    is_for_extremes = any(map(cost.is_geometric, tk.walk(node.then))) and not any(inner)
    return 0 if is_for_extremes else 1


def _moves_squares(node: tree.Stmt | None, made: Widened) -> bool:
    """Whether it is a loop over squares of the lanes' rows. The next loop takes the last trips."""
    return isinstance(node, tree.While) and made.calls(Role.SQUARE, node.body)


@tk.visit.per_node
def _predecessors(function: tree.Function) -> dict[tree.Stmt, tree.Stmt]:
    pairs = (pair for x in find(function, tree.Block) for pair in pairwise(x.statements))
    return {second: first for first, second in pairs}


def _loads_words(accessor: tree.Function) -> bool:
    result = accessor.symbol.type
    return isinstance(result, tk.types.Vector) and result.element.size >= 4


def _tests_lanes(node: tree.If, made: Widened) -> bool:
    test = tk.as_written(node.condition)
    if not isinstance(test, tree.Call):
        return False
    return test.name in made.support if test.callee else test.name == "any"


def _rare_ways(facts: KernelFacts, made: Widened) -> list[dict[tree.Node, float]]:
    """How often the code that hangs on data runs: the `if`s seldom, and then the `else`s."""
    lanes, are_spared = made.tile.lanes, made.spares_stragglers
    few = (stragglers.most(lanes) + 1) / lanes
    loops = [each.node for each in facts.values.loops if facts.is_uneven(each.node)]
    ending = {each for loop in loops for each in tk.exits(loop.body)}
    seldom: dict[tree.Node, float] = dict.fromkeys(loops, few if are_spared else 1 / lanes)
    seldom |= dict.fromkeys(_costly_sides(facts), few)
    seldom |= {x.node: 0 for x in facts.values.loops if cost.may_be_skipped(x, facts.values)}
    others: dict[tree.Node, float] = {}
    for function in facts.functions:
        seldom |= {x: _EVEN for x in _loading_operands(function, facts) if x not in seldom}
        blocks = (each.statements for each in find(function, tree.Block))
        following = {x: block[at + 1 :] for block in blocks for at, x in enumerate(block)}
        for node in filter(facts.parts_neighbours, find(function, tree.If)):
            last, rest = _last_of(node.then), tk.body_of(node.otherwise)
            if not isinstance(last, tk.jumps.Jump):
                seldom[node] = few
            elif isinstance(last, tree.Continue) or last not in ending:
                rest += following.get(node, ())
            if is_lengthy(block := tree.Block(rest), facts.analyses.effects) or _is_busy(block):
                others[node] = 1 - few
    ways = [seldom, seldom | others if others else {}]
    return [_not_multiplied(each, loops) for each in ways] if are_spared else ways


def _not_multiplied(
    shares: dict[tree.Node, float], uneven: list[tree.Loop]
) -> dict[tree.Node, float]:
    """Any fewer lanes in an uneven loop than in the rare branch around it would be stragglers."""
    branches = (x for x in shares if isinstance(x, tree.If))
    arms = (x.then if shares[x] < _EVEN else x.otherwise for x in branches)
    inside = {loop for arm in filter(None, arms) for loop in find(arm, tree.Loop)}
    return {x: share for x, share in shares.items() if not (x in inside and x in uneven)}


def _loading_operands(function: tree.Function, facts: KernelFacts) -> Iterator[tree.Node]:
    """The second of each `?:`, `&&` and `||` at which data decides whether there is a load."""
    for node in find(function, tree.Expr):
        match node:
            case tree.Conditional(condition=test) | tree.Binary(op="&&" | "||", left=test):
                _, *skipped = tk.visit.children(node)
                if facts.is_data(test) and any(any(find(x, tree.Index)) for x in skipped):
                    yield skipped[0]


def _is_busy(code: tree.Block) -> bool:
    return sum(1 for _ in find(code, tree.Index)) >= _MANY_ACCESSES


def _last_of(branch: tree.Stmt) -> tree.Stmt | None:
    return next(reversed(tk.body_of(branch)), None)

"""What the original and its widened form make a CPU do, on usual data and on the worst."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from cltrans import toolkit as tk
from cltrans.toolkit import cost, find, tree
from cltrans.toolkit import types as t

from .assembly import Widened
from .facts import KernelFacts, is_loaded
from .lower import own_rows, stragglers

_LEFT_OVER = 0.1  # of a row's trips
_FEW = 0.2  # of the lanes
_USUAL_PATH, _IN_GROUPS = 0.95, 0.7
_DRIVERS_LANES = 8


@dataclass(frozen=True)
class Workload:
    """For one of the original work-items, and for one vector of them."""

    original: cost.Counts
    widened: cost.Counts


def workloads(facts: KernelFacts, made: Widened) -> list[Workload]:
    """The usual one first. In the other, just too many lanes need something for it to be theirs
    alone, and all the rest wait."""
    rare, analyses, lanes = _up_to_data(facts), facts.analyses, made.tile.lanes
    bits, found, vectorized = facts.target.native_vector_bits, [], _vectorized(facts)
    for own in [set(), rare][: 1 + bool(rare)]:
        shares = dict.fromkeys(vectorized, 1 / _DRIVERS_LANES)
        shares |= dict.fromkeys(own, (stragglers.most(lanes) + 1) / lanes)
        before = cost.Counting(analyses, bits, partial(_in_original, shares))
        after = cost.Counting(analyses, bits, partial(_in_widened, made, bool(own)), made.functions)
        found.append(Workload(before.of(facts.function), after.of(made.usual_path)))
    return found


def _in_original(
    shares: dict[tree.Stmt, float], node: tree.If | tree.Loop, _: tree.Function
) -> float | None:
    return shares.get(node)


def _in_widened(
    made: Widened, is_sparse: bool, node: tree.If | tree.Loop, function: tree.Function
) -> float | None:
    if isinstance(node, tree.Loop):
        if node in _squares(function):
            return 1 / made.tile.lanes
        return _LEFT_OVER if node in _squares(function).values() else None
    if function.name in made.support and node is next(find(function, tree.If)):
        # A test of the local id parts the lanes of most vectors.
        is_masked = "_if" in function.name and (is_sparse or made.tile.keeps_groups)
        return _USUAL_PATH if not is_masked else 1 - _USUAL_PATH if is_sparse else _IN_GROUPS
    if stragglers.is_test_for_few(node):
        return 0
    if not _tests_lanes(node, made):
        return _FEW if is_sparse and any(find(node.condition, tree.AddressOf)) else None
    inner = (each for each in find(node.then, tree.If) if _tests_lanes(each, made))
    is_for_extremes = any(map(cost.is_geometric, tk.walk(node.then))) and not any(inner)
    return 0 if is_for_extremes else 1


@tk.visit.per_node
def _squares(function: tree.Function) -> dict[tree.Stmt, tree.Stmt]:
    """Each loop over squares, with the one after it that takes the last trips."""
    pairs = (pair for x in find(function, tree.Block) for pair in pairwise(x.statements))
    return {
        loop: rest
        for loop, rest in pairs
        if isinstance(loop, tree.While)
        and any(own_rows.SUFFIX in x.name for x in find(loop.body, tree.Call))
    }


def _tests_lanes(node: tree.If, made: Widened) -> bool:
    test = tk.as_written(node.condition)
    if not isinstance(test, tree.Call):
        return False
    return test.name in made.support if test.callee else test.name == "any"


def _up_to_data(facts: KernelFacts) -> set[tree.Stmt]:
    """The branches, and the counted loops, that may hang on what each work-item has loaded."""

    values, found = facts.values, set[tree.Stmt]()
    for node in (node for each in facts.functions for node in find(each, tree.If)):
        is_exit = isinstance(next(reversed(tk.body_of(node.then)), None), tk.jumps.Jump)
        if not is_exit and any(
            is_loaded(x.value) for x in values.evaluations.get(node.condition, ())
        ):
            found.add(node)
    return found | {each.node for each in values.loops if facts.is_uneven(each.node)}


def _vectorized(facts: KernelFacts) -> set[tree.Stmt]:
    """The loops that a driver puts on vectors itself: along memory, with no sum of floats."""
    found = set[tree.Stmt]()
    for loop in facts.values.loops:
        own = (each for each in facts.values.accesses if loop in each.place.loops)
        steps = [
            (each.stride(loop.trip), each.size or 0) for each in own if each.space != "private"
        ]
        is_along = all(step in (0, size) for step, size in steps) and any(x != 0 for x, _ in steps)
        carried = tk.assigned(loop.node) - set(tk.declared(loop.node))
        is_plain = not any(
            isinstance(x, tree.Loop | tk.jumps.Jump) or cost.is_library_call(x)
            for x in tk.walk(loop.node.body)
        )
        is_open = cost.repeats([loop]) >= _DRIVERS_LANES
        if (
            is_along
            and is_plain
            and is_open
            and not any(t.is_float(t.element_of(x.type)) for x in carried)
        ):
            found.add(loop.node)
    return found

"""How often widened code takes its own branches, and which share of their trips its loops make."""

from itertools import pairwise

from cltrans import toolkit as tk
from cltrans.toolkit import cost, find, tree

from .assembly import Widened
from .lower.codegen import Role
from .tally import Work

FEW = 0.2  # of the lanes
_LEFT_OVER = 0.1  # of a row's trips
_USUAL_PATH, _IN_GROUPS = 0.95, 0.7


def in_widened(
    made: Widened, is_sparse: bool, node: tree.If | tree.Loop, function: tree.Function
) -> float | None:
    """A `cost.Chance`. `is_sparse` says that most masks have few active lanes."""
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
        return FEW if is_sparse and any(find(node.condition, tree.AddressOf)) else None
    inner = (each for each in find(node.then, tree.If) if _tests_lanes(each, made))
    is_for_extremes = any(map(cost.is_geometric, tk.walk(node.then))) and not any(inner)
    return 0 if is_for_extremes else 1


def when_idle(made: Widened, node: tree.If | tree.Loop, function: tree.Function) -> float | None:
    """Where no lane takes any branch."""
    is_skipped = isinstance(node, tree.If) and _tests_lanes(node, made)
    return 0 if is_skipped else in_widened(made, False, node, function)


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

"""How a kernel depends on its grid, and so how freely it can be launched."""

from dataclasses import dataclass

from cltrans.analysis import Analyses
from cltrans.analysis.effects import dimension
from cltrans.analysis.groups import requires_a_size, sees_groups, uses_local_memory
from cltrans.analysis.waiting import waiting_place
from cltrans.syntax import tree
from cltrans.syntax.visit import walk_with_bounds

# What a group that loops over the grid would get wrong.
ANSWERED = ("get_global_id", "get_global_size", "get_group_id", "get_num_groups")
LINEAR_ID = "get_global_linear_id"


@dataclass(frozen=True)
class GridUse:
    dimensions: tuple[int, ...]  # the first, and those that it asks about
    sees_groups: bool  # so its local size must stay
    has_local_memory: bool
    may_wait: bool  # for another group, which therefore must not queue behind it


def grid_use(kernel: tree.Function, analyses: Analyses) -> GridUse:
    functions, asked = analyses.call_graph.reachable(kernel), {0}
    waits = any(waiting_place(function, analyses.effects) for function in functions)
    for node in (node for function in functions for node in walk_with_bounds(function)):
        if isinstance(node, tree.Call) and not node.callee and node.name in (*ANSWERED, LINEAR_ID):
            along = dimension(node)
            asked |= {0, 1, 2} if along is None else {along} & {0, 1, 2}
        elif isinstance(node, tree.Expr):
            waits |= node.type.qualifiers.volatile and node.type.qualifiers.space == "global"
    keeps_groups = requires_a_size(kernel) or sees_groups(functions)
    return GridUse(tuple(sorted(asked)), keeps_groups, uses_local_memory(functions), waits)

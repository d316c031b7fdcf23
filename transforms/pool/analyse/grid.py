"""How a kernel depends on its grid, and so how freely it can be launched."""

from dataclasses import dataclass

from cltrans import toolkit as tk
from cltrans.toolkit import tree

# What a group that loops over the grid would get wrong, and the right answer.
ANSWERS = {
    "get_global_id": "$id",
    "get_global_size": "$size",
    "get_group_id": "($id - get_global_offset($d)) / get_local_size($d)",
    "get_num_groups": "$size / get_local_size($d)",
}
_QUESTIONS = (*ANSWERS, "get_global_linear_id")


@dataclass(frozen=True)
class GridUse:
    dimensions: tuple[int, ...]  # the first, and those that it asks about
    sees_groups: bool  # so its local size must stay
    has_local_memory: bool
    may_wait: bool  # for another group, which therefore must not queue behind it


def grid_use(kernel: tree.Function, analyses: tk.Analyses) -> GridUse:
    functions, asked = analyses.call_graph.reachable(kernel), {0}
    waits = any(tk.waiting.waiting_place(function, analyses.effects) for function in functions)
    for node in (node for function in functions for node in tk.visit.walk_with_bounds(function)):
        if isinstance(node, tree.Call) and not node.callee and node.name in _QUESTIONS:
            along = tk.effects.dimension(node)
            asked |= {0, 1, 2} if along is None else {along} & {0, 1, 2}
        elif isinstance(node, tree.Expr):
            waits |= node.type.qualifiers.volatile and node.type.qualifiers.space == "global"
    keeps_groups = tk.requires_a_size(kernel) or tk.sees_groups(functions)
    return GridUse(
        tuple(sorted(asked)), keeps_groups, tk.groups.uses_local_memory(functions), waits
    )

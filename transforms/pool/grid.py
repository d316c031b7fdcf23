"""How a kernel depends on its grid, and so how freely it can be launched."""

from dataclasses import dataclass

from cltrans.analysis import Analyses
from cltrans.analysis.effects import dimension
from cltrans.analysis.waiting import may_wait
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.visit import walk_with_bounds

# What a group that loops over the grid would get wrong, and what it gets right by itself.
ANSWERED = ("get_global_id", "get_global_size", "get_group_id", "get_num_groups")
LINEAR_ID = "get_global_linear_id"
_OF_THE_GRID = (*ANSWERED[:2], LINEAR_ID, "get_global_offset", "get_work_dim")


@dataclass(frozen=True)
class GridUse:
    dimensions: tuple[int, ...]  # the first, and those that it asks about
    sees_groups: bool  # so its local size must stay
    has_local_memory: bool
    may_wait: bool  # for another group, which therefore must not queue behind it


def grid_use(kernel: tree.Function, analyses: Analyses) -> GridUse:
    asked = {0}
    sees_groups = any("reqd_work_group_size" in each for each in kernel.symbol.attributes)
    has_local_memory = waits = False
    for function in analyses.call_graph.reachable(kernel):
        for node in walk_with_bounds(function):
            if isinstance(node, tree.Call) and not node.callee and (called := builtin(node.name)):
                if node.name in (*ANSWERED, LINEAR_ID):
                    along = dimension(node)
                    asked |= {0, 1, 2} if along is None else {along} & {0, 1, 2}
                if called.kind in (Kind.COLLECTIVE, Kind.WORK_ITEM):
                    sees_groups |= node.name not in _OF_THE_GRID
            elif isinstance(node, tree.Declarator | tree.Parameter):
                type_ = node.symbol.type
                held = type_.target if isinstance(type_, t.Pointer) else type_
                has_local_memory |= held.qualifiers.space == "local"
            elif isinstance(node, tree.Loop):
                waits |= may_wait(node, analyses.effects)
            elif isinstance(node, tree.Expr):
                waits |= node.type.qualifiers.volatile and node.type.qualifiers.space == "global"
    return GridUse(tuple(sorted(asked)), sees_groups or has_local_memory, has_local_memory, waits)

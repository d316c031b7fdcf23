"""How a kernel depends on its work-groups and on dimension 1."""

from cltrans.analysis import Analyses
from cltrans.analysis.effects import dimension
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.visit import find, walk

_OF_THE_GRID = (
    "get_global_id",
    "get_global_size",
    "get_global_offset",
    "get_global_linear_id",
    "get_work_dim",
)


def sees_groups(kernel: tree.Function, analyses: Analyses) -> bool:
    """Whether its work-groups must stay as they are."""
    for node in (n for function in analyses.call_graph.reachable(kernel) for n in walk(function)):
        if isinstance(node, tree.Call) and not node.callee and (function := builtin(node.name)):
            if function.kind in (Kind.COLLECTIVE, Kind.WORK_ITEM) and node.name not in _OF_THE_GRID:
                return True
        elif isinstance(node, tree.Declarator | tree.Parameter):
            type_ = node.symbol.type
            if (
                type_.target if isinstance(type_, t.Pointer) else type_
            ).qualifiers.space == "local":
                return True
    return False


def asks_for_rows(kernel: tree.Function, analyses: Analyses) -> bool:
    calls = (call for f in analyses.call_graph.reachable(kernel) for call in find(f, tree.Call))
    return any(call.name == "get_global_id" and dimension(call) == 1 for call in calls)

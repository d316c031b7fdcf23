"""How a kernel depends on its work-groups."""

from cltrans.analysis import Analyses
from cltrans.analysis.effects import dimension
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.visit import find, walk_with_bounds

_OF_THE_GRID = (
    "get_global_id",
    "get_global_size",
    "get_global_offset",
    "get_global_linear_id",
    "get_work_dim",
)


def grid_rank(functions: list[tree.Function]) -> int:
    """The dimensions that they ask for ids in."""
    calls = (call for function in functions for call in find(function, tree.Call))
    asked = (
        dimension(call) or 0 for call in calls if not call.callee and call.name.endswith("_id")
    )
    return min(max([0, *asked]), 2) + 1


def array_bytes(root: tree.Node, analyses: Analyses) -> int:
    """Of private arrays and structs. A CPU's driver keeps a copy for each call that it inlines."""
    needs: dict[str, int] = {}

    def need(code: tree.Node) -> int:
        own = analyses.footprint.of(code)
        return own + sum(needs.get(call.name, 0) for call in find(code, tree.Call))

    called = filter(None, map(analyses.effects.definition, find(root, tree.Call)))
    for function in analyses.call_graph.reachable(*called):
        needs[function.name] = need(function)
    return need(root)


def requires_a_size(kernel: tree.Function) -> bool:
    """A prototype's attributes count too."""
    return any("reqd_work_group_size" in each for each in kernel.symbol.attributes)


def uses_local_memory(functions: list[tree.Function]) -> bool:
    nodes = (node for function in functions for node in walk_with_bounds(function))
    types = (n.symbol.type for n in nodes if isinstance(n, tree.Declarator | tree.Parameter))
    held = (each.target if isinstance(each, t.Pointer) else each for each in types)
    return any(each.qualifiers.space == "local" for each in held)


def sees_groups(functions: list[tree.Function]) -> bool:
    """Whether the work-groups of a kernel that reaches these functions must stay as they are."""
    for node in (node for function in functions for node in walk_with_bounds(function)):
        called = builtin(node.name) if isinstance(node, tree.Call) and not node.callee else None
        if (
            called
            and called.kind in (Kind.COLLECTIVE, Kind.WORK_ITEM)
            and called.name not in _OF_THE_GRID
        ):
            return True
    return uses_local_memory(functions)

"""How a kernel depends on its work-groups."""

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.visit import walk_with_bounds

_OF_THE_GRID = (
    "get_global_id",
    "get_global_size",
    "get_global_offset",
    "get_global_linear_id",
    "get_work_dim",
)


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

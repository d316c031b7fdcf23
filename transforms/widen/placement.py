"""Where the new functions go in the module."""

from dataclasses import replace

from cltrans.syntax import tree
from cltrans.syntax.visit import find

from .obstacle import Obstacle


def placed(
    module: tree.Module, involved: list[tree.Function], functions: list[tree.Function]
) -> tree.Module:
    """Put them together after the last function involved, unless a pragma forbids that.

    A copy must stand where the same floating-point pragmas hold as at its original.
    """
    items = module.items
    position = {function.origin: items.index(function) for function in involved}
    pragmas = [n for n, item in enumerate(items) if _sets_float_mode(item)]

    def reach(at: int) -> int:
        """The last involved function before the next pragma."""
        limit = next((n for n in pragmas if n > at), len(items))
        return max(n for n in position.values() if n < limit)

    homes: dict[str, int] = {}
    for function in reversed(functions):
        callers = [homes[f.name] for f in functions if f.name in homes and _calls(f, function)]
        own = reach(position[function.origin]) if function.origin else min(callers)
        if own > min(callers, default=own):
            raise Obstacle("a pragma stands between this helper and an earlier caller; "
                           "move the helper up", function)  # fmt: skip
        homes[function.name] = own
    result: list[tree.Stmt] = []
    for at, item in enumerate(items):
        result += [item, *(function for function in functions if homes[function.name] == at)]
    return replace(module, items=tuple(result))


def _sets_float_mode(item: tree.Stmt) -> bool:
    return isinstance(item, tree.Pragma) and "EXTENSION" not in item.text


def _calls(caller: tree.Function, callee: tree.Function) -> bool:
    return any(call.name == callee.name for call in find(caller, tree.Call))

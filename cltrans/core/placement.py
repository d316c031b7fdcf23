"""Where the new functions go in the module."""

import re
from bisect import bisect
from dataclasses import replace

from cltrans.core.obstacle import Obstacle
from cltrans.syntax import tree
from cltrans.syntax.visit import find

_CONTRACTION_ON = re.compile(r"FP_CONTRACT (ON|DEFAULT)$|fp contract ?\(on\)$")


def placed(
    module: tree.Module, involved: list[tree.Function], functions: list[tree.Function]
) -> tree.Module:
    """Put them together after the last function involved, unless a pragma forbids that.

    A copy must stand where the same floating-point pragmas hold as at its original.
    """
    items = module.items
    position = {function.origin: items.index(function) for function in involved}
    pragmas = _mode_changes(items)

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


def float_modes(module: tree.Module) -> dict[object, int]:
    """By each function's origin, a number that is the same where the same pragmas hold."""
    pragmas = _mode_changes(module.items)
    return {item.origin: bisect(pragmas, at) for at, item in enumerate(module.items)}


def _mode_changes(items: tuple[tree.Stmt, ...]) -> list[int]:
    """The pragmas that may change how floats are computed. Contraction is on to begin with."""
    found: list[int] = []
    for at, item in enumerate(items):
        text = item.text if isinstance(item, tree.Pragma) else ""
        if text and "EXTENSION" not in text and (found or not _CONTRACTION_ON.search(text)):
            found.append(at)
    return found


def _calls(caller: tree.Function, callee: tree.Function) -> bool:
    return any(call.name == callee.name for call in find(caller, tree.Call))

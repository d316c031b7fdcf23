"""Where the new functions go in the module."""

import re
from bisect import bisect
from collections import defaultdict
from dataclasses import replace

from cltrans.analysis.obstacle import Obstacle
from cltrans.syntax import tree
from cltrans.syntax.names import declared_names
from cltrans.syntax.visit import find, per_node

_CONTRACTION_ON = re.compile(r"FP_CONTRACT (ON|DEFAULT)$|fp contract ?\(on\)$")
_NO_MODE = re.compile("EXTENSION|diagnostic")


def placed(
    module: tree.Module, involved: list[tree.Function], functions: list[tree.Function]
) -> tree.Module:
    """Put them together after the last function involved, unless a pragma forbids that.

    A copy must stand where the same floating-point pragmas hold as at its original. Raises
    an `Obstacle` where it cannot, or where a name of the user's hides a built-in that it needs.
    """
    _require_visible_builtins(functions, module)
    items = module.items
    index = dict(zip(items, range(len(items)), strict=True))
    position = {function.origin: index[function] for function in involved}
    places = sorted(position.values())
    pragmas = _mode_changes(items)

    def reach(at: int) -> int:
        """The last involved function before the next pragma."""
        limit = next((n for n in pragmas if n > at), len(items))
        return places[bisect(places, limit) - 1]

    earliest: dict[str, int] = {}  # by name, the home of the first new function that calls it
    homes: dict[int, list[tree.Function]] = defaultdict(list)
    for function in reversed(functions):
        own = reach(position[function.origin]) if function.origin else earliest[function.name]
        if own > earliest.get(function.name, own):
            raise Obstacle("a pragma stands between this helper and an earlier caller; "
                           "move the helper up", function)  # fmt: skip
        homes[own].append(function)
        for call in find(function, tree.Call):
            earliest[call.name] = min(own, earliest.get(call.name, own))
    result = list(items)
    for at in sorted(homes, reverse=True):
        result[at + 1 : at + 1] = reversed(homes[at])
    return replace(module, items=tuple(result))


@per_node
def float_modes(module: tree.Module) -> dict[object, int]:
    """By each function's origin, a number that is the same where the same pragmas hold."""
    pragmas = _mode_changes(module.items)
    return {item.origin: bisect(pragmas, at) for at, item in enumerate(module.items)}


def _require_visible_builtins(functions: list[tree.Function], module: tree.Module) -> None:
    for function in functions:
        needed = {c.name for c in find(function, tree.Call) if not c.callee and not c.origin}
        if hidden := needed & declared_names(function) | needed & _file_scope_names(module):
            message = f"the source's own '{min(hidden)}' hides the built-in; rename it"
            raise Obstacle(message, function)


@per_node
def _file_scope_names(module: tree.Module) -> set[str]:
    functions = {item.name for item in module.items if isinstance(item, tree.Function)}
    declarations = (item for item in module.items if isinstance(item, tree.Declaration))
    return functions.union(*map(declared_names, declarations))


def _mode_changes(items: tuple[tree.Stmt, ...]) -> list[int]:
    """The pragmas that may change how floats are computed. Contraction is on to begin with."""
    found: list[int] = []
    for at, text in [(at, i.text) for at, i in enumerate(items) if type(i) is tree.Pragma]:
        if not _NO_MODE.search(text) and (found or not _CONTRACTION_ON.search(text)):
            found.append(at)
    return found

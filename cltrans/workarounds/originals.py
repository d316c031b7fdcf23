"""Bringing back kernels that passes changed in place, beside their changed versions."""

from collections.abc import Collection
from dataclasses import replace

from cltrans.analysis import Analyses
from cltrans.rewrite.clone import Clone, with_signature
from cltrans.syntax import tree
from cltrans.syntax.names import Names
from cltrans.syntax.visit import rewrite


def is_changed(entry: str, now: Analyses, original: Analyses) -> bool:
    """Whether a pass made or changed the kernel, or something that it calls."""
    functions = now.call_graph.reachable(now.module.functions[entry])
    return any(original.module.functions.get(each.name) is not each for each in functions)


def with_originals(
    kernels: Collection[str], now: Analyses, original: Analyses, names: Names, suffix: str
) -> tuple[tree.Module, dict[str, str]]:
    """The module in which these kernels and their helpers are as written, and the new names.

    Each changed version stays under a new name, and all other code goes on calling that.
    """
    functions = now.module.functions
    restored = {
        name
        for name in original.call_graph.callees_of(kernels)
        if name not in functions or is_changed(name, now, original)
    }
    renamed = {name: names.fresh(f"{name}_{suffix}") for name in functions if name in restored}
    clones = {old: Clone(with_signature(functions[old], new)) for old, new in renamed.items()}

    def redirected(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Call) and node.callee and node.name in clones:
            return clones[node.name].redirect(node)
        return node

    waiting = [f for f in original.module.items if type(f) is tree.Function and f.name in restored]
    items: list[tree.Stmt] = []
    for item in now.module.items:
        if isinstance(item, tree.Function) and item.name in restored:
            alike = [(f.name, f.body is None) == (item.name, item.body is None) for f in waiting]
            count = alike.index(True) + 1 if any(alike) else 0
            items += waiting[:count]
            del waiting[:count]
            item = replace(item, symbol=clones[item.name].function.symbol)
        items.append(rewrite(item, redirected))
    return replace(now.module, items=tuple(items)), renamed


def without_unused(
    module: tree.Module, kept: Collection[str], original: tree.Module
) -> tree.Module:
    """Without the functions that none of those in `kept` leads to.

    If no new function is left, the types that passes declared for them go too.
    """
    defined = module.functions.keys()
    unused = defined - Analyses(module).call_graph.callees_of(defined & kept)
    items = tuple(
        i for i in module.items if not (isinstance(i, tree.Function) and i.name in unused)
    )
    new, lost = {*items} - {*original.items}, {*original.items} - {*items}
    if not lost and not any(isinstance(each, tree.Function) for each in new):
        return original
    return replace(module, items=items)

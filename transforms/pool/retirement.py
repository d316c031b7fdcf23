"""Removing the functions that no driver would build."""

from dataclasses import replace

from cltrans.analysis import Analyses
from cltrans.analysis.call_graph import CallGraph
from cltrans.syntax import tree

from .decision import has_original


def without_unbuildable(
    module: tree.Module, retired: list[tree.Function], before: Analyses
) -> tree.Module:
    """The retired kernels go, and with them each helper that was copied or cannot be built.

    A helper that another kernel still needs stays.
    """
    copied = {
        f.origin for name, f in module.functions.items() if name not in before.module.functions
    }
    served = {f for kernel in retired for f in before.call_graph.reachable(kernel)}
    doomed = {
        function.name
        for function in before.module.functions.values()
        if function in retired
        or (function in served and function.origin in copied and not function.is_kernel)
        or (not function.is_kernel and not has_original(function, before))
    }
    if not doomed:
        return module
    graph = CallGraph(module)
    kept = (function for name, function in module.functions.items() if name not in doomed)
    doomed -= {needed.name for function in kept for needed in graph.reachable(function)}
    items = (i for i in module.items if not (isinstance(i, tree.Function) and i.name in doomed))
    return replace(module, items=tuple(items))

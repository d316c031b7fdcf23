"""Removing the functions that no driver would build."""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import tree

from .decision import has_run_time_sizes


def without_unbuildable(
    module: tree.Module, retired: list[tree.Function], before: tk.Analyses
) -> tree.Module:
    """The retired kernels go, and with them each helper that was copied or cannot be built.

    A helper that another kernel still needs stays.
    """
    copied = {
        f.origin for name, f in module.functions.items() if name not in before.module.functions
    }
    graph, functions = before.call_graph, before.module.functions
    gone = {kernel.name for kernel in retired}
    served = graph.callees_of(gone)
    unbuildable = graph.callers_of(n for n, f in functions.items() if has_run_time_sizes(f, before))
    doomed = gone | {
        name
        for name, function in functions.items()
        if not function.is_kernel
        and (name in unbuildable or (name in served and function.origin in copied))
    }
    if not doomed:
        return module
    doomed -= tk.Analyses(module).call_graph.callees_of(module.functions.keys() - doomed)
    items = (i for i in module.items if not (isinstance(i, tree.Function) and i.name in doomed))
    return replace(module, items=tuple(items))

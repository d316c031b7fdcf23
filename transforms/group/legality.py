"""Whether a kernel may get other work-groups than its host asks for."""

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, tree


def require_blind(kernel: tree.Function, analyses: tk.Analyses) -> None:
    tk.require_readable(kernel, analyses)
    functions = analyses.call_graph.reachable(kernel)
    if tk.requires_a_size(kernel):
        raise Obstacle("it requires a work-group size of its own")
    if tk.sees_groups(functions):
        raise Obstacle("it depends on its work-groups")
    for function in functions:
        if hazard := tk.scheduling_hazard(function, analyses.effects):
            raise Obstacle(*hazard)
        for each in tk.find(function, tree.Declarator):
            if tk.types.open_bounds(each.symbol.type):
                message = f"the length of '{each.symbol.name}' names a variable"
                raise Obstacle(f"{message}; use a macro, or run pool first", each)


def require_stack_room(kernel: tree.Function, analyses: tk.Analyses, items: int) -> None:
    if items * tk.array_bytes(kernel, analyses) > tk.CPU_GROUP_STACK_BYTES:
        raise Obstacle(f"the private memory of {items} work-items could overflow a CPU's stack")

"""Whether a kernel may get other work-groups than its host asks for."""

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, tree, types

_STACK_BYTES = 1 << 20  # a CPU's driver may keep a whole group's variables on one thread's stack


def require_blind(kernel: tree.Function, analyses: tk.Analyses) -> None:
    tk.require_readable(kernel, analyses)
    functions = analyses.call_graph.reachable(kernel)
    for item in analyses.module.items:
        is_own = isinstance(item, tree.Function) and item.name == kernel.name
        if is_own and isinstance(item, tree.Function) and _requires_a_size(item):
            raise Obstacle("it requires a work-group size of its own")
    if tk.sees_groups(functions):
        raise Obstacle("it depends on its work-groups")
    nodes = [node for function in functions for node in tk.walk(function)]
    addressed = {node.operand for node in nodes if isinstance(node, tree.AddressOf)}
    for node in nodes:
        match node:
            case tree.Declarator(symbol=array) if types.open_bounds(array.type):
                message = f"the length of '{array.name}' is not constant; run pool first"
                raise Obstacle(message, node)
            case tree.Loop() if tk.may_wait(node, analyses.effects):
                raise Obstacle("this loop may wait for a work-item of its own group", node)
            case tree.Index() | tree.Dereference() | tree.Member() if node not in addressed:
                if node.type.qualifiers.volatile:
                    message = "a volatile access may rely on how work-items are scheduled"
                    raise Obstacle(message, node)


def require_stack_room(kernel: tree.Function, analyses: tk.Analyses, items: int) -> None:
    variables = (v for each in analyses.call_graph.reachable(kernel) for v in tk.declared(each))
    private = (v.type for v in variables if v.type.qualifiers.space in (None, "private"))
    if items * sum(each.size or 0 for each in private) > _STACK_BYTES:
        raise Obstacle(f"the private memory of {items} work-items could overflow a CPU's stack")


def _requires_a_size(function: tree.Function) -> bool:
    words = *function.specifiers, *function.symbol.attributes
    return any("reqd_work_group" in word for word in words)

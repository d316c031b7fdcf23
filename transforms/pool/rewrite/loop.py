"""Running a kernel's body once for each work-item that a real one stands for."""

from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect
from cltrans.rewrite.outermost import split_outermost
from cltrans.rewrite.templates import call, declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax.names import Names
from cltrans.syntax.visit import find, map_children

from .workshop import Workshop

# NVIDIA's driver gives an offset past 2^31 as a negative number, where a sum would wrap.
_STRIDING = """
    for (size_t $id = get_global_id($d); $id - get_global_offset($d) < $size;
         $id += get_global_size($d)) $body;"""
_IN_SHARES = "for (size_t $id = $first; $id < $next; $id++) $body;"


def looped(
    parameters: tuple[tree.Parameter, ...],
    body: tree.Block,
    shop: Workshop,
    names: Names,
    is_gpu: bool,
) -> tuple[tuple[tree.Parameter, ...], list[tree.Stmt], tree.Stmt]:
    """The parameters, the statements that must stay outermost, and the loop."""
    outermost, statements = split_outermost(body, shop.analyses.constants)
    changing = variables.assigned(body) | variables.escaping(body)
    first: list[tree.Stmt] = []
    given = []
    for parameter in parameters:
        symbol = parameter.symbol
        if symbol in changing:
            parameter = replace(
                parameter, symbol=replace(symbol, name=names.fresh(f"given_{symbol.name}"))
            )
            first.append(declare(symbol, expression("$v", v=parameter.symbol)))
        given.append(parameter)
    grid = shop.decision.grid
    statements = _round(statements, shop, names)
    loop: tree.Stmt = tree.Block((*first, *statements))
    for along, id_ in shop.ids.items():
        size = shop.sizes[along]
        if is_gpu or grid.sees_groups:
            loop = statement(_STRIDING, id=id_, d=along, size=size, body=loop)
        else:
            ends = [expression(text, d=along, s=size) for text in ("$d", "$s", "0", "1")]
            start, end = (call(shop.support.share, *ends[:2], which) for which in ends[2:])
            loop = statement(_IN_SHARES, id=id_, first=start, next=end, body=loop)
    return tuple(given), outermost, loop


def _round(statements: list[tree.Stmt], shop: Workshop, names: Names) -> list[tree.Stmt]:
    """The body for one work-item, in which a `return` ends only the round.

    A group that gives up leaves the kernel. If it joined the others' way out of the round, PoCL
    would take the branches after a barrier alike for all work-items.
    """
    label, kernel = names.fresh("next"), shop.decision.versions[-1].function
    returns = {found for each in statements for found in find(each, tree.Return)}
    # Work-items that `continue` to the next round's barrier by different paths crash PoCL.
    waits = shop.decision.grid.has_local_memory or (
        bool(returns) and bool(shop.analyses.effects.of(kernel) & Effect.COLLECTIVE)
    )
    jump = tree.Break() if waits else tree.Continue()
    statements = [_without_returns(each, jump, label, shop) for each in statements]
    if waits and returns - shop.group_exits:
        statements = [statement("do $body; while (0);", body=tree.Block(tuple(statements)))]
    if any(goto.label == label for each in statements for goto in find(each, tree.Goto)):
        statements.append(tree.Label(label))
    if waits:
        wait = statement("barrier(CLK_LOCAL_MEM_FENCE);")
        statements.append(replace(wait, comment="The group finishes a round before the next."))
    return statements


def _without_returns(node: tree.Stmt, jump: tree.Stmt, label: str, shop: Workshop) -> tree.Stmt:
    if node in shop.group_exits:
        return node
    if isinstance(node, tree.Return):
        jump = replace(jump, origin=node.origin)
        return tree.Block((tree.ExprStmt(node.value), jump)) if node.value else jump
    catches = tree.Loop | tree.Switch if isinstance(jump, tree.Break) else tree.Loop
    inner = tree.Goto(label) if isinstance(node, catches) else jump
    return map_children(
        node, lambda c: _without_returns(c, inner, label, shop) if isinstance(c, tree.Stmt) else c
    )

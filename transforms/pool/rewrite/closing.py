"""One way out for the work-items of a group that voted to go on.

A vote lets a group skip the barriers after it. PoCL then takes each branch that follows alike for
all work-items, unless its sides meet again at a barrier that the group which gave up never sees.
"""

from dataclasses import replace

from cltrans.analysis.jumps import exits
from cltrans.frontend.templates import declare, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import find, map_children, update


def first_sure_vote(body: tree.Block, group_exits: set[tree.Stmt]) -> int | None:
    """The first statement that cannot run without a vote, so that only whole groups reach it."""
    return next((at for at, each in enumerate(body.statements) if _votes(each, group_exits)), None)


def _votes(node: tree.Stmt, group_exits: set[tree.Stmt]) -> bool:
    if isinstance(node, tree.Block):
        at = first_sure_vote(node, group_exits)
        return at is not None and not any(any(exits(each)) for each in node.statements[:at])
    return isinstance(node, tree.If) and node.then in group_exits


def closed(
    body: tree.Block, start: int, result: t.Type, group_exits: set[tree.Stmt], names: Names
) -> tree.Block:
    """Ends with a barrier. A whole group must reach the statement at `start`, or none of it."""
    label = names.fresh("done")
    kept = None if result == t.VOID else Variable(names.fresh("result"), result.plain)

    def ending(node: tree.Return) -> list[tree.Stmt]:
        if node.value and kept:
            return [statement("$r = $v;", r=kept, v=node.value)]
        return [tree.ExprStmt(node.value)] if node.value else []

    def redirected(node: tree.Stmt) -> tree.Stmt:
        if isinstance(node, tree.Return) and node not in group_exits:
            steps = ending(node)
            return tree.Block((*steps, tree.Goto(label))) if steps else tree.Goto(label)
        return map_children(node, lambda c: redirected(c) if isinstance(c, tree.Stmt) else c)

    head, (*middle, last) = body.statements[:start], body.statements[start:]
    tail = [redirected(each) for each in middle]
    tail += ending(last) if isinstance(last, tree.Return) else [redirected(last)]
    if any(jump.label == label for each in tail for jump in find(each, tree.Goto)):
        tail.append(tree.Label(label))
    wait = statement("barrier(CLK_LOCAL_MEM_FENCE);")
    tail.append(replace(wait, comment="Without it, PoCL may take the branches above alike."))
    if kept:
        tail = [declare(kept, None), *tail, statement("return $r;", r=kept)]
    return update(body, statements=(*head, *tail))

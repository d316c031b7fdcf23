"""One way out for the work-items of a group that passed a barrier which others may skip.

PoCL takes each branch after such a barrier alike for all work-items, unless its sides meet again
at a barrier that a group which skipped the first never sees.
"""

from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import takewhile

from cltrans.analysis.effects import Effect, Effects
from cltrans.rewrite.templates import declare, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import find, map_children, walk

_BARRIERS = ("barrier", "work_group_barrier")


def is_barrier(node: tree.Stmt) -> bool:
    called = node.expr if isinstance(node, tree.ExprStmt) else None
    return isinstance(called, tree.Call) and not called.callee and called.name in _BARRIERS


def may_skip_a_barrier(function: tree.Function, effects: Effects) -> bool:
    """By a branch around it, or by returning before it."""
    has_returned = False
    for node in walk(function) if Effect.COLLECTIVE in effects.of(function) else ():
        has_returned |= isinstance(node, tree.Return)
        is_skippable = isinstance(node, tree.If | tree.Switch) or (
            has_returned and isinstance(node, tree.Call)
        )
        if is_skippable and Effect.COLLECTIVE in effects.of(node):
            return True
    return False


def closing_barrier() -> tree.Stmt:
    comment = "Without it, PoCL may take the branches above alike for the whole group."
    return replace(statement("barrier(CLK_LOCAL_MEM_FENCE);"), comment=comment)


def opened_with(first: tree.Stmt, statements: Sequence[tree.Stmt]) -> list[tree.Stmt]:
    """Only pragmas stay ahead of `first`, since some must open their block."""
    pragmas = list(takewhile(lambda each: isinstance(each, tree.Pragma), statements))
    return [*pragmas, first, *statements[len(pragmas) :]]


def closed(
    head: Sequence[tree.Stmt],
    tail: Sequence[tree.Stmt],
    names: Names,
    result: t.Type = t.VOID,
    group_exits: Container[tree.Stmt] = (),
) -> list[tree.Stmt]:
    """A function's body, ending with a barrier. A whole group must reach `tail`, or none of it.

    Each `return` in `tail` leads to it, except the `group_exits`.
    """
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

    *middle, last = tail
    found = [redirected(each) for each in middle]
    found += ending(last) if isinstance(last, tree.Return) else [redirected(last)]
    if any(jump.label == label for each in found for jump in find(each, tree.Goto)):
        found.append(tree.Label(label))
    found.append(closing_barrier())
    if not kept:
        return [*head, *found]
    # At the top, no variable hides the name of the result's type.
    return [*opened_with(declare(kept, None), [*head, *found]), statement("return $r;", r=kept)]

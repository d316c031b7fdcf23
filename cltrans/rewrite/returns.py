"""Removing `return`, so that a function's body can stand inside other code."""

from collections.abc import Container, Sequence
from dataclasses import replace

from cltrans.analysis.jumps import body_of, exits
from cltrans.rewrite.statements import guard_names, map_statements, negated
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import find

_MOST_BRANCHES = 16  # each nests a level deeper than the one before


def without_returns(
    statements: Sequence[tree.Stmt],
    names: Names,
    result: Variable | None = None,
    keep: Container[tree.Stmt] = (),
) -> list[tree.Stmt]:
    """The same statements, which run to their end where they would have returned.

        if (i >= n) return;      becomes      if (i < n) { out[i] = 0; }
        out[i] = 0;

    Where branches are not enough, they go into `do { ... } while (0)`, and a flag leads out of
    inner loops. A returned value is assigned to `result`. The returns in `keep` stay.
    """
    return _Remover(names, result, keep).removed(tree.Block(tuple(statements)))


class _Remover:
    def __init__(self, names: Names, result: Variable | None, keep: Container[tree.Stmt]) -> None:
        self._names, self._result, self._keep = names, result, keep
        self._flag: Variable | None = None

    def removed(self, body: tree.Block) -> list[tree.Stmt]:
        count = len(self._returns(body))
        if not count:
            return list(body.statements)
        if count <= _MOST_BRANCHES and not any(find(body, tree.Label)):
            branches = self._as_branches(body.statements)
            if branches is not None:
                return branches
        once = statement("do $body; while (0);", body=self._as_breaks(body, in_loop=False))
        return [declare(self._flag, expression("0")), once] if self._flag else [once]

    def _returns(self, node: tree.Stmt) -> list[tree.Return]:
        return [j for j in exits(node) if isinstance(j, tree.Return) and j not in self._keep]

    def _as_branches(self, statements: Sequence[tree.Stmt]) -> list[tree.Stmt] | None:
        """What follows `if (...) return` becomes its `else`. None where that is not enough."""
        at = next((n for n, each in enumerate(statements) if self._returns(each)), None)
        if at is None:
            return list(statements)
        before, node, rest = statements[:at], statements[at], statements[at + 1 :]
        if isinstance(node, tree.Return):
            return [*before, *self._giving(node)]
        if isinstance(node, tree.Block) and not rest:
            inner = self._as_branches(node.statements)
            return None if inner is None else [*before, replace(node, statements=tuple(inner))]
        if not isinstance(node, tree.If):
            return None
        sides = [list(body_of(node.then)), list(body_of(node.otherwise))]
        going_on = [side for side in sides if not (side and isinstance(side[-1], tree.Return))]
        if rest and len(going_on) > 1:
            return None
        for side in going_on:
            side[:] = [*guard_names(side, rest), *rest]
        then, otherwise = (self._as_branches(side) for side in sides)
        if then is None or otherwise is None:
            return None
        if not then:
            node, then, otherwise = replace(node, condition=negated(node.condition)), otherwise, []
        other = tree.Block(tuple(otherwise)) if otherwise else None
        return [*before, replace(node, then=tree.Block(tuple(then)), otherwise=other)]

    def _as_breaks(self, node: tree.Stmt, in_loop: bool) -> list[tree.Stmt]:
        if not self._returns(node):
            return [node]
        if isinstance(node, tree.Return):
            marking = [statement("$flag = 1;", flag=self._returned())] if in_loop else []
            return [*self._giving(node), *marking, tree.Break()]
        catches = isinstance(node, tree.Loop | tree.Switch)
        new = map_statements(node, lambda child: self._as_breaks(child, in_loop or catches))
        return [new, statement("if ($flag) break;", flag=self._returned())] if catches else [new]

    def _returned(self) -> Variable:
        self._flag = self._flag or Variable(self._names.fresh("returned"), t.INT)
        return self._flag

    def _giving(self, jump: tree.Return) -> list[tree.Stmt]:
        if jump.value and self._result:
            return [
                replace(statement("$r = $v;", r=self._result, v=jump.value), origin=jump.origin)
            ]
        return [tree.ExprStmt(jump.value)] if jump.value else []

"""Which variables may still be read at each point of a function that has no `goto`."""

from typing import NamedTuple

from cltrans.analysis.jumps import comma_parts
from cltrans.analysis.variables import used
from cltrans.syntax import tree
from cltrans.syntax.symbols import Symbol

Live = frozenset[Symbol]
_NONE: Live = frozenset()


class _Targets(NamedTuple):
    after_break: Live
    after_continue: Live


class Liveness:
    def __init__(self, body: tree.Stmt) -> None:
        self.before: dict[tree.Stmt, Live] = {}
        self.after: dict[tree.Stmt, Live] = {}
        self.at_continue: dict[tree.Loop, Live] = {}
        self._at_head: dict[tree.Loop, Live] = {}
        previous = None
        while previous != self._at_head:
            previous = dict(self._at_head)
            self._statement(body, _NONE, _Targets(_NONE, _NONE))

    def _statement(self, node: tree.Stmt | None, live: Live, targets: _Targets) -> Live:
        if node is None:
            return live
        self.after[node] = live
        match node:
            case tree.Block():
                for statement in reversed(node.statements):
                    live = self._statement(statement, live, targets)
            case tree.If():
                then = self._statement(node.then, live, targets)
                live = then | self._statement(node.otherwise, live, targets) | used(node.condition)
            case tree.Loop():
                live = self._loop(node, live, targets)
            case tree.Break():
                live = targets.after_break
            case tree.Continue():
                live = targets.after_continue
            case tree.Return():
                live = frozenset(used(node))
            case tree.ExprStmt():
                live = _before(node.expr, live)
            case tree.Declaration():
                for declarator in reversed(node.declarators):
                    live = (live - {declarator.symbol}) | used(declarator)
            case _:
                live = live | targets.after_continue | used(node)
        self.before[node] = live
        return live

    def _loop(self, loop: tree.Loop, after: Live, outer: _Targets) -> Live:
        # The head is the test, which stands before the body or, in a `do`, after it.
        head = self._at_head.get(loop, _NONE) | after
        head |= used(loop.condition) if loop.condition else _NONE
        self.at_continue[loop] = _before(loop.step if isinstance(loop, tree.For) else None, head)
        inner = _Targets(after, self.at_continue[loop])
        body = self._statement(loop.body, inner.after_continue, inner)
        self._at_head[loop] = head | body
        if isinstance(loop, tree.DoWhile):
            return body
        return self._statement(
            loop.start if isinstance(loop, tree.For) else None, head | body, outer
        )


def _before(expr: tree.Expr | None, live: Live) -> Live:
    for part in reversed(comma_parts(expr)):
        if isinstance(part, tree.Assign) and part.op == "=" and isinstance(part.target, tree.Name):
            live = (live - {part.target.symbol}) | used(part.value)
        else:
            live |= used(part)
    return live

"""Which variables may still be read at each point of a function that has no `goto`."""

from typing import NamedTuple

from cltrans.analysis.jumps import comma_parts
from cltrans.analysis.variables import used
from cltrans.syntax import tree
from cltrans.syntax.symbols import Symbol

Live = int  # a bit for each variable: with sets, many variables would take gigabytes
_NONE: Live = 0


class _Targets(NamedTuple):
    after_break: Live
    after_continue: Live


class Liveness:
    def __init__(self, body: tree.Stmt) -> None:
        self.before: dict[tree.Stmt, Live] = {}
        self.after: dict[tree.Stmt, Live] = {}
        self.at_continue: dict[tree.Loop, Live] = {}
        self._at_head: dict[tree.Loop, Live] = {}
        self._positions: dict[Symbol, int] = {}
        previous = None
        while previous != self._at_head:
            previous = dict(self._at_head)
            self._statement(body, _NONE, _Targets(_NONE, _NONE))

    def bit(self, variable: Symbol) -> Live:
        return 1 << self._positions.setdefault(variable, len(self._positions))

    def _used(self, node: tree.Node) -> Live:
        return sum(map(self.bit, used(node)))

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
                otherwise = self._statement(node.otherwise, live, targets)
                live = then | otherwise | self._used(node.condition)
            case tree.Loop():
                live = self._loop(node, live, targets)
            case tree.Break():
                live = targets.after_break
            case tree.Continue():
                live = targets.after_continue
            case tree.Return():
                live = self._used(node)
            case tree.ExprStmt():
                live = self._before(node.expr, live)
            case tree.Declaration():
                for declarator in reversed(node.declarators):
                    live = (live & ~self.bit(declarator.symbol)) | self._used(declarator)
            case _:
                live = live | targets.after_continue | self._used(node)
        self.before[node] = live
        return live

    def _loop(self, loop: tree.Loop, after: Live, outer: _Targets) -> Live:
        # The head is the test, which stands before the body or, in a `do`, after it.
        head = self._at_head.get(loop, _NONE) | after
        head |= self._used(loop.condition) if loop.condition else _NONE
        step = loop.step if isinstance(loop, tree.For) else None
        self.at_continue[loop] = self._before(step, head)
        inner = _Targets(after, self.at_continue[loop])
        body = self._statement(loop.body, inner.after_continue, inner)
        self._at_head[loop] = head | body
        if isinstance(loop, tree.DoWhile):
            return body
        return self._statement(
            loop.start if isinstance(loop, tree.For) else None, head | body, outer
        )

    def _before(self, expr: tree.Expr | None, live: Live) -> Live:
        for part in reversed(comma_parts(expr)):
            match part:
                case tree.Assign(op="=", target=tree.Name(symbol=variable)):
                    live = (live & ~self.bit(variable)) | self._used(part.value)
                case _:
                    live |= self._used(part)
        return live

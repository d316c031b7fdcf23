"""Giving up after a stack overflow.

A kernel cannot abort, so each function returns as soon as a call of its own has failed. Where a
barrier may follow, the work-item instead skips to a point that its whole group passes. There the
group votes, and gives up together.
"""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, Variable, expression, find, statement, tree, walk
from cltrans.toolkit import types as t

from .state import EntryState

_ADVICE = "; bound the array's length with min() instead of stack_bytes, or set check_bounds=false"


class Overflow:
    def __init__(self, state: EntryState, effects: tk.effects.Effects, names: tk.Names) -> None:
        self.votes = False
        self._state, self._effects, self._names = state, effects, names

    def may_fail(self, node: tree.Node | None) -> bool:
        nodes = walk(node, lambda each: not isinstance(each, tree.SizeOf)) if node else ()
        return any(self._fails(each) for each in nodes)

    def guarded(self, body: tree.Block, result: t.Type) -> tree.Block:
        if self._has_barrier(body) and (jump := next(find(body, tree.Goto), None)):
            raise Obstacle("after an overflow, a goto may lead to a barrier" + _ADVICE, jump)
        nothing = None if result == t.VOID else _nothing(result)
        return self._block(body, False, tree.Return(nothing))

    def _fails(self, node: tree.Node | None) -> bool:
        return isinstance(node, tree.Call) and node.name in self._state.failing

    def _has_barrier(self, node: tree.Node) -> bool:
        return bool(self._effects.of(node) & Effect.COLLECTIVE)

    def _always_waits(self, body: tree.Stmt) -> bool:
        """Whether it has a barrier that stands under no condition, so that all must enter it."""
        plain = [
            s
            for s in tk.body_of(body)
            if isinstance(s, tree.ExprStmt | tree.Declaration | tree.Return)
        ]
        for each in (each for part in plain for each in find(part, tree.Call)):
            callee = self._effects.definition(each)
            if self._has_barrier(each) and (
                not callee or self._always_waits(callee.body or callee)
            ):
                return True
        return False

    def _block(self, body: tree.Stmt, barrier_follows: bool, give_up: tree.Stmt) -> tree.Block:
        statements = [each for old in tk.body_of(body) for each in self._separated(old)]
        last = max((n for n, each in enumerate(statements) if self._has_barrier(each)), default=-1)
        found: list[tree.Stmt] = []
        for position, each in enumerate(statements):
            if barrier_follows and position > last and self.may_fail(each):
                _require_no_way_out(statements[last + 1 : position])
            if isinstance(each, tree.Declaration) and found and isinstance(found[-1], tree.Case):
                found.append(tree.ExprStmt(None))
            found += self._statement(each, barrier_follows or position < last, give_up)
        block = body if isinstance(body, tree.Block) else tree.Block(())
        return tk.update(block, statements=tuple(found))

    def _statement(
        self, node: tree.Stmt, barrier_follows: bool, give_up: tree.Stmt
    ) -> list[tree.Stmt]:
        if not self.may_fail(node):
            return [node]
        if isinstance(node, tree.ExprStmt | tree.Declaration):
            return [node, self._check(barrier_follows, give_up)]
        if self._has_barrier(node) or not barrier_follows:
            for branch in (node.then, node.otherwise) if isinstance(node, tree.If) else ():
                if (
                    branch
                    and self.may_fail(branch)
                    and self._has_barrier(branch)
                    and not self._always_waits(branch)
                ):
                    message = "only some of a group may take this branch, and then could not vote"
                    raise Obstacle(f"{message} on an overflow{_ADVICE}", branch)
            barrier_follows |= isinstance(node, tree.Loop) and self._has_barrier(node)
            return [self._inside(node, barrier_follows, give_up)]
        _require_no_way_out([node])
        label = self._names.fresh("overflowed")
        inner = self._inside(node, False, tree.Goto(label))
        return [inner, tree.Label(label), self._check(True, give_up)]

    def _inside(self, node: tree.Stmt, barrier_follows: bool, give_up: tree.Stmt) -> tree.Stmt:
        if isinstance(node, tree.Block):
            return self._block(node, barrier_follows, give_up)

        def change(child: tree.Node) -> tree.Node:
            if isinstance(child, tree.Stmt) and self.may_fail(child):
                return self._block(child, barrier_follows, give_up)
            return child

        return tk.map_children(node, change)

    def _check(self, together: bool, give_up: tree.Stmt) -> tree.Stmt:
        status = expression("$s", s=self._state.status)
        self.votes |= together
        failed = (
            tk.call(self._state.support.vote, status)
            if together
            else expression("$s->failed", s=status)
        )
        give_up = replace(give_up)  # each exit is known by its identity
        if together:
            self._state.group_exits.add(give_up)
        return tree.If(failed, give_up)

    def _separated(self, node: tree.Stmt) -> list[tree.Stmt]:
        """Each call that may fail gets a statement of its own, so that nothing uses its result."""
        before: list[tree.Stmt] = []
        if not self.may_fail(node):
            return [node]
        if isinstance(node, tree.Declaration):
            if len(node.declarators) > 1:
                first, *others = node.declarators
                singles = [tree.Declaration((each,), node.specifiers) for each in others]
                singles.insert(0, replace(node, declarators=(first,)))
                return [part for each in singles for part in self._separated(each)]
            (only,) = node.declarators
            assert only.initializer
            value = self._lifted(only.initializer, before, is_last=True)
            return [*before, tk.update(node, declarators=(tk.update(only, initializer=value),))]
        if isinstance(node, tree.Loop):
            if self.may_fail(node.condition) or self.may_fail(getattr(node, "step", None)):
                raise Obstacle("a call that may overflow the stack cannot stand in a loop's test "
                               "or step; move it into the body", node)  # fmt: skip
            if isinstance(node, tree.For) and node.start and self.may_fail(node.start):
                return [tree.Block((node.start, replace(node, start=None)))]
            return [node]
        if isinstance(node, tree.ExprStmt) and node.expr:
            value = self._lifted(node.expr, before, is_last=True)
            return [*before, tk.update(node, expr=value)]
        node = tk.map_children(
            node, lambda c: self._lifted(c, before) if isinstance(c, tree.Expr) else c
        )
        return [*before, node]

    def _lifted(self, expr: tree.Expr, before: list[tree.Stmt], is_last: bool = False) -> tree.Expr:
        """With `is_last`, nothing follows the expression in its statement."""
        if not self.may_fail(expr):
            return expr
        expr = tk.as_written(expr)
        if isinstance(expr, tree.Binary) and expr.op == ",":
            before += self._separated(tree.ExprStmt(expr.left))
            return self._lifted(expr.right, before, is_last)
        if (choice := _as_choice(expr)) and (self.may_fail(choice[1]) or self.may_fail(choice[2])):
            test = self._lifted(choice[0], before)
            if expr.type == t.VOID:
                before.append(tree.If(test, tree.ExprStmt(choice[1]), tree.ExprStmt(choice[2])))
                return expression("(void)0")
            result = self._temporary(expr, before, None)
            then, otherwise = (statement("$r = $v;", r=result, v=each) for each in choice[1:])
            before.append(tree.If(test, then, otherwise))
            return result
        expr = tk.typed(tk.map_children(expr, lambda child: self._lifted(child, before)))
        if is_last or not self._fails(expr):
            return expr
        if expr.type == t.VOID:
            before.append(tree.ExprStmt(expr))
            return expression("(void)0")
        return self._temporary(expr, before, expr)

    def _temporary(
        self, like: tree.Expr, before: list[tree.Stmt], value: tree.Expr | None
    ) -> tree.Expr:
        variable = Variable(self._names.fresh("result"), like.type.plain)
        before.append(tk.declare(variable, value))
        return expression("$v", v=variable)


def _require_no_way_out(statements: list[tree.Stmt]) -> None:
    """Of statements that stand between a group's last barrier and its vote."""
    if jumps := [jump for each in statements for jump in tk.exits(each)]:
        raise Obstacle("some work-items could take this way out while the others vote on an "
                       "overflow" + _ADVICE, jumps[0])  # fmt: skip


def _as_choice(expr: tree.Expr) -> tuple[tree.Expr, tree.Expr, tree.Expr] | None:
    """The test and the two sides of what evaluates only one side. On vectors, all are."""
    if isinstance(expr, tree.Conditional) and not isinstance(expr.condition.type, t.Vector):
        return expr.condition, expr.then, expr.otherwise
    if isinstance(expr, tree.Binary) and expr.op in ("&&", "||") and expr.type == t.INT:
        right = expression("$v != 0", v=expr.right)
        sides = (right, expression("0")) if expr.op == "&&" else (expression("1"), right)
        return expr.left, *sides
    return None


def _nothing(type_: t.Type) -> tree.Expr:
    return expression("($T){0}" if isinstance(type_, t.Record) else "0", T=type_.plain)

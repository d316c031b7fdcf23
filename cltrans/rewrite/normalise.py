"""Bringing a function into the form where only statements have effects.

Afterwards a statement declares one variable, makes one assignment or makes one call that writes,
and everything inside it is free of effects. So is every condition. A `for` may keep plain
assignments as its step. Statements that have this form already stay as they are.

    out[k++] = next(&seed) + 1;      becomes      int returned = next(&seed);
                                                  int before = k;
                                                  k++;
                                                  out[before] = returned + 1;
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of, comma_parts, continues, exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.uniformity import new_value
from cltrans.rewrite import chains
from cltrans.rewrite.hints import without_stale_hints
from cltrans.rewrite.inline import CallFilter, Inliner
from cltrans.rewrite.scalarise.leaves import is_spread_bool
from cltrans.rewrite.statements import carrying, guard_names
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked, typed
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import as_written, children, copied, find, map_children, update

CHANGES = Effect.ASSIGNS | Effect.WRITES


def normalised(
    function: tree.Function, effects: Effects, names: Names, inline: CallFilter = lambda *_: False
) -> tree.Function:
    """The function in normal form, with the calls that `inline(call, helper)` chooses written in.

    A call stays if its helper is very large, or has a `goto`, a pragma or a type of its own.
    Raises an `Obstacle` for the rare loop whose header cannot be moved into its body.
    """
    return Normaliser(function, effects, names, inline).normalised()


class Normaliser:
    """A pass that needs a stricter form overrides `statement` and `must_branch`."""

    def __init__(
        self, function: tree.Function, effects: Effects, names: Names, inline: CallFilter
    ) -> None:
        self._function, self._effects, self._names = function, effects, names
        self._inliner = Inliner(function, effects, names, inline)
        self._escaping = self._inliner.escaping
        self._out: list[tree.Stmt] = []
        self._needs: dict[tree.Expr, bool] = {}
        self._settled: set[tree.Expr] = set()  # what no call can change

    def normalised(self, reserved: Iterable[str] = ()) -> tree.Function:
        """No variable of the body keeps a name that is `reserved`, or that inlined code needs."""
        assert self._function.body
        function = update(self._function, body=self._body(self._function.body))
        assert function.body
        own = set(variables.declared(function))
        outer = {n.symbol.name for n in find(function, tree.Name) if n.symbol not in own}
        outer |= {*reserved, *(call.name for call in find(function, tree.Call))}
        if hiding := [v for v in variables.declared(function.body) if v.name in outer]:
            renamed: dict[Symbol, Symbol] = {
                v: replace(v, name=self._names.fresh(v.name)) for v in hiding
            }
            body = without_stale_hints(copied(function.body, renamed), hiding)
            function = replace(function, body=body)
        return checked(function)

    def must_branch(self, expr: tree.Expr, skipped: list[tree.Expr]) -> bool:
        """Whether an `&&`, `||` or `?:`, which may skip these operands, must become an `if`."""
        needs = [self._needs_statements(part) for part in skipped]
        return any(needs)

    def sequence(self, statements: Sequence[tree.Stmt]) -> list[tree.Stmt]:
        outer, result = self._out, []
        for each in statements:
            self._out = []
            self.statement(each)
            result += carrying(each, self._out)
        self._out = outer
        return result

    def _body(self, body: tree.Stmt, statements: Sequence[tree.Stmt] | None = None) -> tree.Stmt:
        """A block, a branch or a loop's body: the same node if nothing in it changes."""
        new = tuple(self.sequence(body_of(body) if statements is None else statements))
        if isinstance(body, tree.Block):
            return update(body, statements=new)
        is_else_if = isinstance(body, tree.If) and len(new) == 1
        return new[0] if new == (body,) or is_else_if else tree.Block(new)

    def statement(self, node: tree.Stmt) -> None:
        """Emit what takes its place."""
        match node:
            case tree.Block():
                self._emit(self._body(node))
            case tree.Declaration():
                self._declaration(node)
            case tree.ExprStmt():
                for part in comma_parts(node.expr):
                    self._effect(part, node)
            case tree.If():
                self._if(node)
            case tree.Loop():
                self._loop(node)
            case tree.Switch():
                subject = self._value(node.subject)
                self._emit(update(node, subject=subject, body=self._body(node.body)))
            case tree.Return(value=tree.Expr(type=t.VOID) as value):
                self._effect(value, tree.ExprStmt(None))
                self._emit(tree.Return())
            case tree.Return(value=tree.Expr() as value):
                self._emit(update(node, value=self._value(value)))
            case _:
                self._emit(node)

    def _emit(self, *nodes: tree.Stmt) -> None:
        self._out += nodes

    def _declaration(self, node: tree.Declaration) -> None:
        if node.definition or "typedef" in node.specifiers:
            values = [each.initializer for each in node.declarators if each.initializer]
            if any(self._needs_statements(value) for value in values):
                raise Obstacle("define this type apart from the variable's initialiser", node)
            self._emit(node)
            return
        for declarator in node.declarators:
            start = len(self._out)
            value = declarator.initializer and self._result(declarator.initializer)
            names = (x for each in self._out[start:] for x in find(each, tree.Name))
            if any(each.symbol is declarator.symbol for each in names):
                raise Obstacle("give it its first value in a statement of its own", declarator)
            own = (update(declarator, initializer=value),)
            alone = len(node.declarators) == 1
            self._emit(
                update(node, declarators=own) if alone else tree.Declaration(own, node.specifiers)
            )

    def _if(self, node: tree.If) -> None:
        then, test = body_of(node.then), node.condition
        if isinstance(test, tree.Binary) and not node.otherwise and self._is_lazy(test):
            if test.op == "&&" and not chains.is_long(test):
                self.statement(tree.If(test.left, tree.If(test.right, node.then)))
                return
            is_jump = len(then) == 1 and exits(then[0]) == [then[0]] and not children(then[0])
            if test.op == "||" and is_jump:
                for side in (test.left, test.right):
                    self.statement(tree.If(side, replace(then[0])))
                return
        condition = self._value(test)
        other = node.otherwise and self._body(node.otherwise)
        self._emit(update(node, condition=condition, then=self._body(node.then), otherwise=other))

    def _loop(self, loop: tree.Loop) -> None:
        if counted := _counting_down(loop):
            for each in counted:
                self.statement(each)
            return
        start = self.sequence([loop.start]) if isinstance(loop, tree.For) and loop.start else []
        step = loop.step if isinstance(loop, tree.For) else None
        test, body = loop.condition, list(body_of(loop.body))
        head: list[tree.Stmt] = []
        tail: list[tree.Stmt] = []
        while test and self._needs_statements(test):
            last, test = test, None
            if (
                isinstance(last, tree.Binary)
                and last.op == "&&"
                and not isinstance(loop, tree.DoWhile)
            ):
                test, last = last.left, last.right
            leave = statement("if (!$test) break;", test=last)
            (tail if isinstance(loop, tree.DoWhile) else head).insert(0, leave)
        if step and not all(self._is_plain_write(part) for part in comma_parts(step)):
            tail, step = [tree.ExprStmt(step)], None
        if tail and continues(loop):
            raise Obstacle("`continue` would skip this loop's header; simplify the header", loop)
        block = self._body(loop.body, [*head, *guard_names(body, [*head, *tail]), *tail])
        if isinstance(loop, tree.For):
            first = start.pop() if len(start) == 1 else None
            result: tree.Loop = update(loop, start=first, condition=test, step=step, body=block)
        else:
            result = update(loop, condition=test or expression("1"), body=block)
        self._emit(tree.Block((*start, replace(result, origin=None))) if start else result)

    def _is_plain_write(self, expr: tree.Expr) -> bool:
        parts = [child for child in children(expr) if isinstance(child, tree.Expr)]
        return bool(variables.written_object(expr)) and not any(map(self._needs_statements, parts))

    def _is_lazy(self, expr: tree.Expr) -> bool:
        if isinstance(expr, tree.Binary) and expr.op in ("&&", "||"):
            skipped, decider = [expr.right], expr.type
        elif isinstance(expr, tree.Conditional):
            skipped, decider = [expr.then, expr.otherwise], expr.condition.type
        else:
            return False
        return not isinstance(decider, t.Vector) and self.must_branch(expr, skipped)

    def _needs_statements(self, expr: tree.Expr) -> bool:
        if isinstance(expr, tree.SizeOf):  # whose operand is not evaluated
            return False
        if expr not in self._needs:
            own = self._is_lazy(expr) or (isinstance(expr, tree.Binary) and expr.op == ",")
            own |= self._inliner.wants(expr)
            inner = [self._needs_statements(c) for c in children(expr) if isinstance(c, tree.Expr)]
            self._needs[expr] = own or any(inner) or bool(self._effects.of(expr) & CHANGES)
        return self._needs[expr]

    def _effect(self, expr: tree.Expr, model: tree.ExprStmt) -> None:
        """Evaluate for the effects alone."""
        expr = as_written(expr)
        if self._inliner.wants(expr):
            self._inlined(expr)
        elif isinstance(expr, tree.Assign):
            self._emit(update(model, expr=self._assignment(expr)))
        elif isinstance(expr, tree.Increment) or self._writes(expr):
            self._emit(update(model, expr=self._operands(expr)))
        elif isinstance(expr, tree.Conditional) and self._is_lazy(expr):
            self.statement(
                tree.If(expr.condition, tree.ExprStmt(expr.then), tree.ExprStmt(expr.otherwise))
            )
        elif self._is_lazy(expr) and isinstance(expr, tree.Binary):
            test = expr.left if expr.op == "&&" else expression("!$e", e=expr.left)
            self.statement(tree.If(test, tree.ExprStmt(expr.right)))
        elif expr.type.qualifiers.volatile and not self._needs_statements(expr):
            self._emit(update(model, expr=expr))
        else:
            for child in [] if isinstance(expr, tree.SizeOf) else children(expr):
                if isinstance(child, tree.Expr) and self._effects.of(child) & CHANGES:
                    self._effect(child, tree.ExprStmt(None))

    def _writes(self, expr: tree.Expr) -> bool:
        if not isinstance(expr, tree.Call):
            return False
        return bool(self._effects.of(replace(expr, arguments=())) & Effect.WRITES)

    def _assignment(self, write: tree.Assign) -> tree.Assign:
        value = self._value(write.value)  # clang evaluates the right side first
        if self._effects.of(write.target) & Effect.WRITES:
            value = self._snapshot(value)
        return update(write, value=value, target=self._operands(write.target))

    def _result(self, expr: tree.Expr) -> tree.Expr:
        """An initialiser, which may be a call that writes if it needs no conversion."""
        is_plain = self._writes(expr) and not self._inliner.wants(expr)
        return self._operands(expr) if is_plain else self._value(expr)

    def _inlined(self, call: tree.Expr) -> tree.Expr:
        call = typed(self._operands(call))
        assert isinstance(call, tree.Call)
        escaping = len(self._escaping)
        statements, result = self._inliner.expansion(call)
        if len(self._escaping) > escaping:
            self._settled.clear()
        self._inliner.depth += 1
        self._out += self.sequence(statements)
        self._inliner.depth -= 1
        return result or expression("(void)0")

    def _operands(self, expr: tree.Expr) -> tree.Expr:
        """The same operation, on operands that are free of effects."""
        parts = [child for child in children(expr) if isinstance(child, tree.Expr)]
        is_component = isinstance(expr, tree.Index) and isinstance(expr.base.type, t.Vector)
        if is_component and self._effects.of(parts[1]) & CHANGES:
            raise Obstacle("work this subscript of a vector out in a statement of its own", expr)
        values = []
        for position, part in enumerate(parts):
            later = [p for p in parts[position + 1 :] if self._effects.of(p) & CHANGES]
            values.append(self._before(later, self._value(part)))
        remaining = iter(values)
        return map_children(expr, lambda _: next(remaining))

    def _before(self, later: list[tree.Expr], value: tree.Expr) -> tree.Expr:
        """A value that the effects of the later operands cannot change."""
        if later and isinstance(value, tree.InitList | tree.Designated):
            return map_children(value, partial(self._before, later))
        if any(self._effects.of(each) & Effect.WRITES for each in later):
            value = self._snapshot(value)
        written = {variable for each in later for variable in variables.assigned(each)}
        if written and variables.used(value) & written:
            value = self._held("earlier", value)  # as in `{++k, ++k}`
        return value

    def _snapshot(self, expr: tree.Expr) -> tree.Expr:
        """Read now whatever a later call could overwrite."""
        is_read = isinstance(expr, tree.Index | tree.Dereference | tree.Member | tree.Call)
        # An operand that may be skipped must not be read on its own.
        is_read |= isinstance(expr, tree.Conditional) or getattr(expr, "op", "") in ("&&", "||")
        escapes = isinstance(expr, tree.Name) and expr.symbol in self._escaping
        if isinstance(expr, tree.AddressOf | tree.SizeOf) or isinstance(expr.type, t.Array):
            return expr
        if escapes or (
            is_read and (self._effects.of(expr) or variables.used(expr) & self._escaping)
        ):
            return self._held("earlier", expr)
        if expr not in self._settled:
            expr = map_children(expr, self._snapshot)
            self._settled.add(expr)
        return expr

    def _held(self, name: str, value: tree.Expr) -> tree.Expr:
        variable = Variable(self._names.fresh(name), value.type.plain)
        self._emit(declare(variable, value))
        return expression("$v", v=variable)

    def _value(self, expr: tree.Expr) -> tree.Expr:
        """Emit the expression's effects, and give what is left of it."""
        if not self._needs_statements(expr):
            return expr
        match expr:
            case tree.Increment(prefix=False):
                write = self._operands(expr)
                assert isinstance(write, tree.Increment)
                before = self._held("before", write.target)
                self._emit(tree.ExprStmt(write))
                return before
            case tree.Assign() | tree.Increment():
                is_assign = isinstance(expr, tree.Assign)
                write = self._assignment(expr) if is_assign else self._operands(expr)  # type: ignore[arg-type]
                return self._written_value(write)
            case tree.Binary(op=","):
                self._effect(expr.left, tree.ExprStmt(None))
                return self._value(expr.right)
            case tree.Binary() | tree.Conditional() if self._is_lazy(expr):
                return self._branched(expr)
            case tree.Call() if self._inliner.wants(expr):
                return self._inlined(expr)
            case tree.Call() if self._writes(expr):
                return self._held("returned", self._operands(expr))
        return typed(self._operands(expr))

    def _written_value(self, write: tree.Expr) -> tree.Expr:
        assert isinstance(write, tree.Assign | tree.Increment)
        if isinstance(write.target, tree.Name):
            self._emit(tree.ExprStmt(write))
            return write.target
        # Reading the object back could find another element, as in `x = a[a[0]] = 1`.
        value = self._held("stored", new_value(write))
        self._emit(statement("$target = $value;", target=write.target, value=value))
        return value

    def _branched(self, expr: tree.Binary | tree.Conditional) -> tree.Expr:
        is_choice = isinstance(expr, tree.Conditional)
        result = Variable(self._names.fresh("chosen" if is_choice else "holds"), expr.type.plain)
        self._emit(declare(result))
        if isinstance(expr, tree.Conditional):
            arms = chains.choices(expr, None if chains.is_long(expr) else 1)
            tests, values = (
                [a.condition for a in arms],
                [*(a.then for a in arms), arms[-1].otherwise],
            )
        else:
            tests, values = [expr.left], [expression("!!$e", e=expr.right), expression("0")]
            values = values if expr.op == "&&" else [expression("1"), values[0]]
        if spread := next(filter(is_spread_bool, values), None):
            raise Obstacle("as a statement, this bool would give -1; cast it to int", spread)
        *sides, chain = (statement("$r = $v;", r=result, v=value) for value in values)
        for test, side in zip(reversed(tests), reversed(sides), strict=True):
            chain = tree.If(test, side, chain)
        self.statement(chain)
        return expression("$r", r=result)


def _counting_down(loop: tree.Loop) -> list[tree.Stmt] | None:
    """`while (n--) ...` as `while (n != 0) { n--; ... } n--;`, whose trips can be counted."""
    if not isinstance(loop, tree.While) or not loop.condition:
        return None
    op, step = "!=", as_written(loop.condition)
    if isinstance(step, tree.Binary) and step.op in (">", "!=") and integer_value(step.right) == 0:
        op, step = step.op, step.left
    match step:
        case tree.Increment(op="--", prefix=False, target=tree.Name(symbol=Variable() as counter)):
            breaks = any(isinstance(jump, tree.Break) for jump in exits(loop.body))
            if breaks or not t.is_integer(counter.type) or counter.type.qualifiers.volatile:
                return None
            first, last = (statement("$n--;", n=counter) for _ in range(2))
            body = tree.Block((first, *guard_names(list(body_of(loop.body)), [first])))
            return [replace(loop, condition=expression(f"$n {op} 0", n=counter), body=body), last]
    return None

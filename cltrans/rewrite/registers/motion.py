"""Spelling an expression so that it can stand at the start of the code that holds it.

for (k = 0; k < n; k++) {
    int at = row * n + k;
    sum += a[at];                 two trips ahead, from the top:   a[row * n + (k + 2)]
}
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from cltrans.analysis import jumps
from cltrans.analysis.effects import Effect
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.variables import assigned, declared, escaping, used
from cltrans.rewrite.registers.memory import Memory
from cltrans.rewrite.templates import expression
from cltrans.syntax import symbols, tree, types
from cltrans.syntax.check import checked
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import as_written, copied, find, replaced, walk

Replacements = Mapping[tree.Node, tree.Expr]
_NONE: Replacements = MappingProxyType({})
_LARGEST = 200  # nodes; writing out a chain of variables may double an expression at each link


class Step(NamedTuple):
    position: int  # of the statement that takes it
    sign: str  # + or -
    size: tree.Expr  # as it can stand at the top of the body
    written: tree.Expr


class Region:
    """Statements that follow one another."""

    def __init__(self, statements: Sequence[tree.Stmt], memory: Memory) -> None:
        self.first, self._memory = next(iter(statements), None), memory
        declarators = [each for s in statements for each in find(s, tree.Declarator)]
        self._initializers = {each.symbol: each.initializer for each in declarators}
        self._assigned = {variable for each in statements for variable in assigned(each)}
        # Their names, and those of an enum's constants, mean something else at the start.
        self._defines_types = any(
            each.definition or "typedef" in each.specifiers
            for statement in statements
            for each in find(statement, tree.Declaration)
        )

    def at_start(self, expr: tree.Expr, given: Replacements = _NONE) -> tree.Expr | None:
        """None if it may have another value there. `given` spells out some of its parts.

        If `expr` is itself an access, that is the same place, whatever it holds.
        """
        moved = None if self._defines_types else self._moved(expr, given, expr)
        if moved is None or sum(1 for _ in walk(moved)) > _LARGEST:
            return None
        return checked(copied(moved, {}))

    def hides_a_name_of(self, expr: tree.Expr) -> bool:
        """Then the expression could not be repeated at every place in the region."""
        own = {each.name for each in self._initializers}
        names = (
            x.symbol.name if isinstance(x, tree.Name) else getattr(x, "name", "")
            for x in walk(expr)
        )
        return not own.isdisjoint(names)

    def _moved(self, expr: tree.Expr, given: Replacements, place: tree.Expr) -> tree.Expr | None:
        memory = self._memory
        if memory.effects.of(expr) & (Effect.WRITES | Effect.ASSIGNS):
            return None
        if not all(
            each.node is place or memory.never_changes(each) for each in memory.within(expr)
        ):
            return None
        new: dict[tree.Node, tree.Expr] = {}
        for node in walk(expr, lambda each: each is place or each not in given):
            if isinstance(node, tree.CompoundLiteral | tree.SizeOf) and used(node):
                return None
            if node in given and node is not place:
                new[node] = given[node]
            elif isinstance(node, tree.Name) and node.symbol in self._initializers:
                value = self._initializers[node.symbol]
                is_fixed = node.symbol not in memory.changing and _is_a_value(node.symbol)
                if not value or not is_fixed or node.symbol in used(value):
                    return None
                if not (moved := self._moved(value, given, place)):
                    return None
                new[node] = converted(moved, node.type)
            elif isinstance(node, tree.Name) and node.symbol in self._assigned:
                return None
        moved = replaced(expr, new)
        return moved if sum(1 for _ in walk(moved)) <= _LARGEST else None


class Trips:
    """A `for` or `while` loop, with the variables that each trip moves by the same step."""

    def __init__(self, loop: tree.Loop, memory: Memory) -> None:
        self.loop, self._memory = loop, memory
        self.body = body_of(loop.body)
        step = jumps.comma_parts(getattr(loop, "step", None))
        self._trip = [*self.body, *(tree.ExprStmt(each) for each in step)]
        self._region = Region(self._trip, memory)

    def position(self, node: tree.Node) -> int:
        """Of the statement that holds it. The loop's test has -1."""
        return self._positions.get(node, -1)

    @cached_property
    def steps(self) -> dict[symbols.Symbol, Step]:
        found = {}
        skips = (
            at
            for at, s in enumerate(self.body)
            if any(isinstance(x, tree.Continue) for x in exits(s))
        )
        skipped = range(next(skips, len(self.body)), len(self.body))
        fixed = escaping(self._memory.kernel) | set(declared(self.loop.body))
        for at, statement in enumerate(self._trip):
            is_own = not self._memory.effects.of(statement) & Effect.WRITES  # no helper changes it
            if at not in skipped and is_own and (update := _as_update(statement)):
                variable, sign, step = update
                is_alone = sum(variable in assigned(each) for each in self._trip) == 1
                moved = self.invariant(step) if is_alone and variable not in fixed else None
                if moved:
                    found[variable] = Step(at, sign, moved, step)
        return found

    def invariant(self, expr: tree.Expr) -> tree.Expr | None:
        """An expression whose value no trip changes, as it can stand before the loop's body."""
        is_steady = all(map(self._memory.never_changes, self._memory.within(expr)))
        return self._region.at_start(expr) if is_steady else None

    def later(
        self, expr: tree.Expr, trips: tree.Expr | int, given: Replacements = _NONE
    ) -> tree.Expr | None:
        """What it will be so many trips on, as it can stand at the top of the body."""
        new = dict(given)
        for name in (each for statement in self._trip for each in find(statement, tree.Name)):
            if name.symbol in self.steps:
                at, sign, step, _ = self.steps[name.symbol]
                new[name] = _stepped(name, sign, step, trips, int(at < self.position(name)))
        return self._region.at_start(expr, new)

    def on_entry(self, expr: tree.Expr) -> tree.Expr | None:
        """For an expression that can stand at the top of the body: its first value."""
        start = getattr(self.loop, "start", None)
        firsts: dict[symbols.Symbol, tree.Expr | None] = {}
        match start:
            case tree.Declaration(declarators=[only]):
                firsts[only.symbol] = only.initializer
            case tree.ExprStmt(expr=tree.Assign(op="=", target=tree.Name() as name) as assignment):
                firsts[name.symbol] = assignment.value
            case tree.ExprStmt(expr=tree.Expr()) | tree.Declaration():
                return None
        new = {}
        for name in (each for each in find(expr, tree.Name) if each.symbol in firsts):
            first = firsts[name.symbol]
            if not first or not self._is_steady(first) or not _is_a_value(name.symbol):
                return None
            new[name] = converted(first, name.type)
        return replaced(expr, new)

    def first_test(self) -> tree.Expr | None:
        """Whether there is any trip, as it can stand before the loop."""
        test = self.loop.condition
        return self.on_entry(test) if test and self._is_steady(test) else None

    def _is_steady(self, expr: tree.Expr) -> bool:
        """Whether evaluating it once more, nearby, does nothing and gives the same."""
        changes = self._memory.effects.of(expr) & (Effect.WRITES | Effect.ASSIGNS)
        return not changes and all(map(self._memory.never_changes, self._memory.within(expr)))

    @cached_property
    def _positions(self) -> dict[tree.Node, int]:
        return {node: at for at, each in enumerate(self._trip) for node in walk(each)}


def converted(value: tree.Expr, type_: types.Type) -> tree.Expr:
    value = as_written(checked(value))
    return value if value.type == type_ else expression("($T)$v", T=type_.plain, v=value)


def _is_a_value(symbol: symbols.Symbol) -> bool:
    is_simple = isinstance(symbol.type, types.Scalar | types.Pointer)
    return is_simple and not symbol.type.qualifiers.volatile


def _as_update(statement: tree.Stmt) -> tuple[symbols.Symbol, str, tree.Expr] | None:
    """Of `i++`, `i += n` and `i = i + n`. A narrow integer would wrap too soon."""
    write = statement.expr if isinstance(statement, tree.ExprStmt) else None
    if not isinstance(write, tree.Increment | tree.Assign) or not isinstance(
        write.target, tree.Name
    ):
        return None
    variable, sign = write.target.symbol, write.op[0]
    step = write.value if isinstance(write, tree.Assign) else expression("1")
    if sign == "=":
        match as_written(step):
            case tree.Binary(op="+" | "-" as sign, left=left, right=step):
                if getattr(as_written(left), "symbol", None) is not variable:
                    return None
    type_, step = variable.type, as_written(step)
    is_wide = isinstance(type_, types.Pointer) or (types.is_integer(type_) and type_.bits >= 32)
    is_update = sign in "+-" and is_wide and _is_a_value(variable) and types.is_integer(step.type)
    return (variable, sign, step) if is_update else None


def _stepped(
    name: tree.Name, sign: str, step: tree.Expr, trips: tree.Expr | int, more: int
) -> tree.Expr:
    if isinstance(trips, int):
        if trips + more == 0:
            return name
        count = expression(str(trips + more))
    else:
        count = expression("$u + 1", u=trips) if more else trips
    if (size := integer_value(step)) != 1:
        is_small = size is not None and abs(size) < 1 << 16 and step.type == types.INT
        # In 64 bits, which wrap as the variable does and cannot overflow before it does.
        count = expression("$u * $s" if is_small else "$u * (long)$s", u=count, s=step)
    return converted(expression(f"$v {sign} $n", v=name, n=count), name.type)

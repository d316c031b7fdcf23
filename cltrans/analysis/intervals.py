"""The least and the greatest value that each integer expression of a function can have."""

from collections.abc import Sequence
from operator import add, mul, sub

from cltrans.analysis import variables
from cltrans.analysis.constants import Constants
from cltrans.analysis.effects import dimension
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check.operators import MIRRORED, NEGATED
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import children, find

Interval = tuple[int, int]
_State = dict[Symbol, Interval] | None  # None where nothing arrives; a missing variable is open

_MONOTONIC = {"+": add, "-": sub, "*": mul}
LARGEST_GROUP = 1 << 16
_EXACT_ROUNDS, _EXACT_DEPTH = 2, 3  # after these, a bound that still moves is given up


class Intervals:
    """`group` is the work-group's shape, where every launch must have it."""

    def __init__(
        self, function: tree.Function, constants: Constants, group: Sequence[int] | None
    ) -> None:
        self._constants, self._group = constants, group
        self._found: dict[tree.Expr, Interval] = {}
        own = set(variables.declared(function)) - variables.escaping(function)
        self._tracked = {v for v in own if t.is_integer(v.type) and not v.type.qualifiers.space}
        self._state: _State = {}
        self._jumps: list[tuple[list[_State], list[_State]]] = []  # at breaks, and at continues
        if any(find(function, tree.Label)) or any(find(function, tree.Switch)):
            self._tracked -= variables.assigned(function)
            self._tracked &= {p.symbol for p in function.parameters}
            for expr in find(function, tree.Expr):
                if expr not in self._found:
                    self._value(expr)
        else:
            self._statement(function.body)

    def of(self, expr: tree.Expr) -> Interval:
        return self._found.get(expr) or _limits(expr.type)

    def _statement(self, node: tree.Stmt | None) -> None:
        if self._state is None or node is None:
            return
        match node:
            case tree.If():
                self._state, otherwise = self._branches(node.condition)
                self._statement(node.then)
                then, self._state = self._state, otherwise
                self._statement(node.otherwise)
                self._state = _joined(then, self._state)
            case tree.Loop():
                self._loop(node)
                self._leave_scope([node.start] if isinstance(node, tree.For) else [])
            case tree.Break() | tree.Continue():
                self._jumps[-1][isinstance(node, tree.Continue)].append(self._state)
                self._state = None
            case tree.Declaration():
                for each in node.declarators:
                    self._set(
                        each.symbol, self._value(each.initializer) if each.initializer else None
                    )
            case _:
                for child in children(node):
                    if isinstance(child, tree.Stmt):
                        self._statement(child)
                    elif isinstance(child, tree.Expr):
                        self._value(child)
                self._state = None if isinstance(node, tree.Return) else self._state
                self._leave_scope(node.statements if isinstance(node, tree.Block) else [])

    def _leave_scope(self, statements: Sequence[tree.Stmt | None]) -> None:
        """States are copied at every branch, so they must not pile up variables."""
        declarations = (each for each in statements if isinstance(each, tree.Declaration))
        for declarator in (d for each in declarations for d in each.declarators):
            self._set(declarator.symbol, None)

    def _loop(self, loop: tree.Loop) -> None:
        self._statement(loop.start if isinstance(loop, tree.For) else None)
        head, rounds = self._state, 0
        if head and len(self._jumps) >= _EXACT_DEPTH:
            changing = variables.assigned(loop)
            head = {v: interval for v, interval in head.items() if v not in changing}
        while True:
            self._state = head
            leaving = self._round(loop)
            following = _joined(head, self._state)
            if following == head:
                self._state = leaving
                return
            rounds += 1
            head = following if rounds <= _EXACT_ROUNDS else _widened(head, following)

    def _round(self, loop: tree.Loop) -> _State:
        """Gives the state after the loop, and leaves the one for the next round."""
        exits: list[_State] = []
        continued: list[_State] = []
        self._jumps.append((exits, continued))
        if loop.condition and not isinstance(loop, tree.DoWhile):
            self._state, failed = self._branches(loop.condition)
            exits.append(failed)
        self._statement(loop.body)
        self._state = _joined(self._state, *continued)
        if loop.condition and isinstance(loop, tree.DoWhile):
            self._state, failed = self._branches(loop.condition)
            exits.append(failed)
        if isinstance(loop, tree.For) and loop.step:
            self._value(loop.step)
        self._jumps.pop()
        return _joined(*exits)

    def _branches(self, test: tree.Expr) -> tuple[_State, _State]:
        """The states in which it holds and in which it does not."""
        if isinstance(test, tree.Binary) and test.op in ("&&", "||") and test.type == t.INT:
            holds, fails = self._branches(test.left)
            self._state = holds if test.op == "&&" else fails
            both, neither = self._branches(test.right)
            if test.op == "&&":
                return both, _joined(fails, neither)
            return _joined(holds, both), neither
        self._value(test)
        if not (isinstance(test, tree.Binary) and test.op in NEGATED) or variables.assigned(test):
            return self._state, self._state
        return self._assuming(test, test.op), self._assuming(test, NEGATED[test.op])

    def _assuming(self, test: tree.Binary, op: str) -> _State:
        if (
            self._state is None
            or not t.is_integer(test.left.type)
            or not t.is_integer(test.right.type)
        ):
            return self._state
        state = dict(self._state)
        for side, other, relation in (
            (test.left, test.right, op),
            (test.right, test.left, MIRRORED[op]),
        ):
            name = side.operand if isinstance(side, tree.Convert) else side
            if not isinstance(name, tree.Name) or name.symbol not in self._tracked:
                continue
            low, high = state.get(name.symbol) or _limits(name.type)
            if _fitted((low, high), side.type) != (low, high):
                continue  # the conversion changes some of its values
            least, most = self.of(other)
            if relation in ("<", "<=", "=="):
                high = min(high, most - (relation == "<"))
            if relation in (">", ">=", "=="):
                low = max(low, least + (relation == ">"))
            if low > high:
                return None
            state[name.symbol] = low, high
        return state

    def _set(self, variable: Symbol | None, value: Interval | None) -> None:
        if self._state is not None and variable in self._tracked and variable:
            interval = _fitted(value, variable.type)
            if interval != _limits(variable.type):
                self._state = {**self._state, variable: interval}
            elif variable in self._state:
                self._state = dict(self._state)
                del self._state[variable]

    def _value(self, expr: tree.Expr) -> Interval:
        if self._state is None:
            return _limits(expr.type)
        number = (
            self._constants.value(expr)
            if isinstance(expr, tree.Name | tree.Literal | tree.SizeOf)
            else None
        )
        value = _fitted(self._computed(expr) if number is None else (number, number), expr.type)
        self._found[expr] = _hull(value, self._found.get(expr, value))
        return value

    def _computed(self, expr: tree.Expr) -> Interval | None:
        match expr:
            case tree.SizeOf():
                return None
            case tree.Name():
                return (self._state or {}).get(expr.symbol)
            case tree.Binary(op="&&" | "||") if expr.type == t.INT:
                self._state = _joined(*self._branches(expr))
                return 0, 1
            case tree.Conditional() if not isinstance(expr.condition.type, t.Vector):
                self._state, otherwise = self._branches(expr.condition)
                first, then, self._state = self._value(expr.then), self._state, otherwise
                second = self._value(expr.otherwise)
                self._state = _joined(then, self._state)
                return _hull(first, second)
        parts = [child for child in children(expr) if isinstance(child, tree.Expr)]
        given = [self._value(part) for part in parts]
        are_integers = all(t.is_integer(part.type) for part in parts)
        match expr:
            case tree.Assign() | tree.Increment():
                return self._write(expr, given if are_integers else None)
            case tree.Convert() | tree.Cast() if are_integers:
                return given[0]
            case tree.Binary() if are_integers:
                return arithmetic(expr.op, given[0], given[1])
            case tree.Call(callee=None, name="min" | "max") if are_integers:
                pick = min if expr.name == "min" else max
                return pick(given[0][0], given[1][0]), pick(given[0][1], given[1][1])
            case tree.Call(callee=None, name="get_local_id"):
                along = dimension(expr)
                is_fixed = self._group and along in (0, 1, 2)
                return 0, (
                    self._group[along or 0] if self._group and is_fixed else LARGEST_GROUP
                ) - 1
        return None

    def _write(
        self, write: tree.Assign | tree.Increment, given: list[Interval] | None
    ) -> Interval | None:
        new = None
        if given and write.op == "=":
            new = given[1]
        elif given:
            operand = given[1] if isinstance(write, tree.Assign) else (1, 1)
            new = arithmetic(write.op[:-1], given[0], operand)
        self._set(write.target.symbol if isinstance(write.target, tree.Name) else None, new)
        is_postfix = isinstance(write, tree.Increment) and not write.prefix
        return given[0] if given and is_postfix else new


def arithmetic(op: str, left: Interval, right: Interval) -> Interval | None:
    """In whole numbers, which do not wrap. None where there is no rule."""
    if op in _MONOTONIC:
        corners = [_MONOTONIC[op](a, b) for a in left for b in right]
        return min(corners), max(corners)
    if op == "&" and max(left[0], right[0]) >= 0:
        return 0, min(high for low, high in (left, right) if low >= 0)
    if left[0] < 0 or right[0] < 0:
        return None
    if op in ("/", "%") and right[0] > 0:
        return (0, left[1] // right[0]) if op == "/" else (0, min(left[1], right[1] - 1))
    if op in ("<<", ">>") and right[1] < 32:
        return (0, left[1] << right[1]) if op == "<<" else (0, left[1] >> right[0])
    return None


def _limits(type_: t.Type) -> Interval:
    return type_.limits if t.is_integer(type_) else t.LONG_LONG.limits


def _fitted(value: Interval | None, type_: t.Type) -> Interval:
    least, most = _limits(type_)
    fits = value and t.is_integer(type_) and least <= value[0] and value[1] <= most
    return value if value and fits else (least, most)


def _hull(a: Interval, b: Interval) -> Interval:
    return min(a[0], b[0]), max(a[1], b[1])


def _joined(*states: _State) -> _State:
    arriving = [state for state in states if state is not None]
    if not arriving:
        return None
    first = arriving[0]
    for other in arriving[1:]:
        differing, first = first.items() - other.items(), dict(first)
        for variable, interval in differing:
            if variable in other:
                first[variable] = _hull(interval, other[variable])
            else:
                del first[variable]
    return first


def _widened(old: _State, new: _State) -> _State:
    if old is None or new is None:
        return new
    widened = {}
    for variable, (low, high) in new.items():
        least, most = _limits(variable.type)
        was = old[variable]
        widened[variable] = (least if low < was[0] else low, most if high > was[1] else high)
    return widened

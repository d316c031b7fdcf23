"""The least and the greatest value that each floating-point expression can have."""

from collections.abc import Sequence
from math import ceil, floor, inf, isfinite, nextafter, sqrt
from operator import add, mul, sub, truediv
from typing import NamedTuple

from cltrans.analysis import variables
from cltrans.analysis.uniformity import new_value
from cltrans.analysis.values import Values
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check.operators import MIRRORED, NEGATED
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import as_written, children, find


class Range(NamedTuple):
    """For a vector, it holds every component."""

    low: float = -inf
    high: float = inf
    may_be_nan: bool = True

    def hull(self, other: "Range") -> "Range":
        nan = self.may_be_nan or other.may_be_nan
        return Range(min(self.low, other.low), max(self.high, other.high), nan)


_State = dict[Symbol, Range]  # a missing variable may hold anything
_OPERATIONS = {"+": add, "-": sub, "*": mul, "/": truediv}
_ROUNDING = 1e-6  # relative; more than one operation on floats can err
_HUGE = 1e38  # past this, a float may overflow


class FloatRanges:
    """For a kernel's functions, callees first. Parameters and memory may hold any float.

    `clamp(x, 0.0f, 1.0f) * 255` has the range 0 to 255, and is never NaN.
    """

    def __init__(self, functions: Sequence[tree.Function], integers: Values) -> None:
        self._integers = integers
        self._found: dict[tree.Expr, Range] = {}
        self._results: dict[str, Range] = {}
        for function in functions:
            own = set(variables.declared(function)) - variables.escaping(function)
            self._tracked = {v for v in own if not v.type.qualifiers.space}
            if any(find(function, tree.Label)):
                self._tracked = set()
            self._statement(function.body, {})
            results = [self.of(each.value) for each in find(function, tree.Return) if each.value]
            self._results[function.name] = _hull(results)

    def of(self, expr: tree.Expr) -> Range:
        return self._found.get(expr, Range())

    def _statement(self, node: tree.Stmt | None, state: _State) -> _State:
        """Gives the state after it. Code that jumps away is taken to go on, which is safe."""
        match node:
            case None:
                return state
            case tree.Block():
                for each in node.statements:
                    state = self._statement(each, state)
            case tree.Declaration():
                for declarator in (each for each in node.declarators if each.initializer):
                    assert declarator.initializer
                    state = self._set(declarator.symbol, declarator.initializer, state)
            case tree.ExprStmt(expr=tree.Assign(target=tree.Name(symbol=symbol)) as write):
                return self._set(symbol, new_value(write), state)
            case tree.If():
                state = _without(state, node.condition)
                self._value(node.condition, state)
                then = self._statement(node.then, self._assuming(node.condition, True, state))
                other = self._statement(
                    node.otherwise, self._assuming(node.condition, False, state)
                )
                return {v: then[v].hull(other[v]) for v in then.keys() & other.keys()}
            case _:
                # In a loop or a switch, control may come from anywhere inside.
                state = _without(state, node)
                parts = children(node.body) if isinstance(node, tree.Switch) else children(node)
                for part in parts:
                    if isinstance(part, tree.Stmt):
                        self._statement(part, state)
                    elif isinstance(part, tree.Expr):
                        self._value(part, state)
        return state

    def _set(self, variable: Symbol, value: tree.Expr, state: _State) -> _State:
        state = _without(state, value)
        found = self._value(value, state)
        is_tracked = variable in self._tracked and t.is_float(t.element_of(variable.type))
        return state | {variable: found} if is_tracked else state

    def _assuming(self, test: tree.Expr, holds: bool, state: _State) -> _State:
        if test.type != t.INT or not isinstance(test, tree.Binary) or variables.assigned(test):
            return state
        if test.op == ("&&" if holds else "||"):
            return self._assuming(test.right, holds, self._assuming(test.left, holds, state))
        if test.op not in ("<", "<=", ">", ">="):
            return state
        op = test.op if holds else NEGATED[test.op]
        is_strict = op in ("<", ">")
        for side, other, relation in (
            (test.left, test.right, op),
            (test.right, test.left, MIRRORED[op]),
        ):
            name, bound = as_written(side), self.of(other)
            is_tracked = isinstance(name, tree.Name) and name.symbol in self._tracked
            if is_tracked and t.is_float(name.type) and (holds or not bound.may_be_nan):
                assert isinstance(name, tree.Name)
                low, high, nan = state.get(name.symbol, Range())
                if relation[0] == "<":
                    high = min(high, nextafter(bound.high, -inf) if is_strict else bound.high)
                else:
                    low = max(low, nextafter(bound.low, inf) if is_strict else bound.low)
                state = state | {name.symbol: Range(low, high, nan and not holds)}
        return state

    def _value(self, expr: tree.Expr, state: _State) -> Range:
        if isinstance(expr, tree.Conditional):
            self._value(expr.condition, state)
            then = self._value(expr.then, self._assuming(expr.condition, True, state))
            other = self._value(expr.otherwise, self._assuming(expr.condition, False, state))
            found = then.hull(other)
        else:
            parts = [self._value(c, state) for c in children(expr) if isinstance(c, tree.Expr)]
            found = self._computed(expr, parts, state)
        self._found[expr] = found
        return found

    def _computed(self, expr: tree.Expr, parts: list[Range], state: _State) -> Range:
        element = t.element_of(expr.type)
        if t.is_integer(element):
            low, high = element.limits if element is not expr.type else self._integers.range(expr)
            return Range(low, high, False)
        if element not in (t.FLOAT, t.DOUBLE):
            return Range()
        match expr:
            case tree.Literal(value=float(number) | int(number)):
                return _rounded(number, number, False)
            case tree.Name():
                return state.get(expr.symbol, Range())
            case tree.Convert() | tree.Cast() | tree.VectorLiteral():
                return _rounded(*_hull(parts))
            case tree.Member() if isinstance(expr.base.type, t.Vector):
                return parts[0]
            case tree.Unary(op="-"):
                return Range(-parts[0].high, -parts[0].low, parts[0].may_be_nan)
            case tree.Binary() if expr.op in _OPERATIONS:
                return _arithmetic(expr.op, *parts)
            case tree.Call(callee=None):
                return _builtin(expr.name, parts)
            case tree.Call():
                return self._results.get(expr.name, Range())
        return Range()


def _without(state: _State, code: tree.Node) -> _State:
    assigned = variables.assigned(code) if state else set()
    return {v: found for v, found in state.items() if v not in assigned} if assigned else state


def _hull(ranges: Sequence[Range]) -> Range:
    if not ranges:
        return Range()
    lows, highs, nans = zip(*ranges, strict=True)
    return Range(min(lows), max(highs), any(nans))


def _rounded(low: float, high: float, may_be_nan: bool) -> Range:
    """Widened by what rounding to a float may add. Small whole numbers are exact."""
    low, high = (
        bound
        if abs(bound) <= 1 << 24 and bound == int(bound)
        else bound + side * abs(bound) * _ROUNDING
        for bound, side in ((min(low, _HUGE), -1), (max(high, -_HUGE), 1))
    )
    return Range(-inf if low < -_HUGE else low, inf if high > _HUGE else high, may_be_nan)


def _arithmetic(op: str, left: Range, right: Range) -> Range:
    is_finite = all(map(isfinite, (*left[:2], *right[:2])))
    if not is_finite or (op == "/" and right.low <= 0 <= right.high):
        return Range()
    corners = [_OPERATIONS[op](a, b) for a in left[:2] for b in right[:2] if b or op != "/"]
    return _rounded(min(corners), max(corners), left.may_be_nan or right.may_be_nan)


def _builtin(name: str, arguments: list[Range]) -> Range:
    if name.startswith("convert_"):
        return _rounded(*arguments[0])
    match name.removeprefix("native_").removeprefix("half_"), arguments:
        case "clamp", [x, low, high]:
            return _builtin("fmin", [_builtin("fmax", [x, low]), high])
        case ("fmin" | "fmax" | "min" | "max") as which, [a, b]:
            pick = min if which.endswith("min") else max
            found = Range(pick(a.low, b.low), pick(a.high, b.high), False)
            # Beside a NaN, `fmin` gives its other argument, and `min` either of them.
            for own, other in ((a, b), (b, a)):
                found = found.hull(other._replace(may_be_nan=False)) if own.may_be_nan else found
            nan = all if which[0] == "f" else any
            return found._replace(may_be_nan=nan([a.may_be_nan, b.may_be_nan]))
        case "mad" | "fma", [a, b, c]:
            return _arithmetic("+", _arithmetic("*", a, b), c)
        case "fabs", [x]:
            return Range(0, max(-x.low, x.high), x.may_be_nan)
        case "sqrt", [x]:
            return _rounded(0, sqrt(max(x.high, 0)), x.may_be_nan or x.low < 0)
        case "floor" | "ceil" | "round" | "rint" | "trunc", [x] if isfinite(x.high - x.low):
            return Range(floor(x.low), ceil(x.high), x.may_be_nan)
        case "sin" | "cos", [x] if name in ("sin", "cos"):
            return Range(-1, 1, x.may_be_nan or not isfinite(x.high - x.low))
    return Range()

"""Evaluating expressions on polynomials, and noting each value and access on the way."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cltrans.analysis.constants import Constants
from cltrans.analysis.symbolic import builtin_accesses
from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.algebra import Algebra
from cltrans.analysis.symbolic.grid import Grid
from cltrans.analysis.symbolic.places import Guard, Loop, Place
from cltrans.analysis.symbolic.polynomials import (
    ONE,
    ZERO,
    Argument,
    Atom,
    Interval,
    Polynomial,
    Start,
    Unknown,
    sources_of,
    start_of,
)
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.check import components
from cltrans.syntax.check.operators import COMPARISONS, signature
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import children


class Evaluation(NamedTuple):
    value: Polynomial
    place: Place


@dataclass(frozen=True)
class State:
    """What the variables hold. One that is missing may hold anything."""

    variables: dict[Symbol, Polynomial]
    guard: Guard


def limits_of_type(type_: t.Type) -> Interval:
    return type_.limits if t.is_integer(type_) else t.LONG.limits


def member_offset(member: tree.Member) -> int | None:
    """In bytes. None for a selection of several components, and where the layout is unknown."""
    whole = member.base.type
    whole = whole.target if isinstance(whole, t.Pointer) else whole
    if isinstance(whole, t.Vector):
        first, *others = components(member.name, whole.length) or [0]
        return None if others else first * whole.element.size
    extents = whole.extents if isinstance(whole, t.Record) else None
    return next((start for name, start, _ in extents or () if name == member.name), None)


class ExpressionEvaluator(ABC):
    """Every expression gets a value. A float's only tells what it changes with."""

    def __init__(self, constants: Constants, grid: Grid) -> None:
        self.constants, self.grid, self.algebra = constants, grid, Algebra()
        self.evaluations: dict[tree.Expr, list[Evaluation]] = defaultdict(list)
        self.accesses: list[Access] = []
        self.tests: list[Polynomial] = []  # all that chose a path so far
        self.is_recording, self.steps = True, 0
        self.loops: tuple[Loop, ...] = ()
        self.calls: tuple[tree.Call, ...] = ()
        self.followed: set[Symbol] = set()  # the variables that only a write by name can change
        self.state = State({}, Guard())
        self._parts: dict[Polynomial, list[Polynomial]] = {}  # the components of vectors
        self.lengths: dict[tree.Expr, Polynomial] = {}  # of arrays, as they were declared

    @abstractmethod
    def called(self, call: tree.Call, arguments: list[Polynomial]) -> Polynomial: ...

    @property
    def state(self) -> State:
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        self._state, self.algebra.facts = state, state.guard.facts

    def assign(self, variable: Symbol, value: Polynomial) -> None:
        if variable in self.followed:
            self.state = replace(self.state, variables=self.state.variables | {variable: value})

    def unknown(
        self, cause: tree.Node | None, type_: t.Type, sources: Iterable[Atom]
    ) -> Polynomial:
        return Unknown(cause, limits=limits_of_type(type_), sources=frozenset(sources)).value

    def anything(self, cause: tree.Node | None, type_: t.Type) -> Polynomial:
        """A value that may differ in every work-item and trip."""
        return self.unknown(cause, type_, self.grid.ids | self._trips)

    def branches(self, condition: tree.Expr) -> tuple[State, State]:
        """Evaluates it, and gives the states in which it holds and in which it does not."""
        self.tests.append(test := self._truth(condition))
        tests = test, self.algebra.negated(test)
        holds, fails = (replace(self.state, guard=Guard(x, self.state.guard)) for x in tests)
        return holds, fails

    def merged(self, a: State, b: State) -> State:
        """Where two paths meet. Its guard is the one that they have in common."""
        self.state = State({}, a.guard.shared_with(b.guard))
        test = self._took(a.guard, b.guard)
        found = {}
        for variable, value in a.variables.items():
            if (other := b.variables.get(variable)) is not None:
                found[variable] = value if value is other else self._chosen(test, value, other)
        return State(found, self.state.guard)

    def value(self, expr: tree.Expr) -> Polynomial:
        self.steps += 1
        found = self._value(expr)
        if self.is_recording:
            self.evaluations[expr].append(Evaluation(found, self._place))
        return found

    def touch_everything(self, call: tree.Expr, only_orders: bool = False) -> None:
        address, touches = self.anything(call, t.LONG), not only_orders
        self._record(Access(call, address, None, None, self._place, touches, touches, True))

    @property
    def _place(self) -> Place:
        return Place(self.state.guard, self.loops, self.calls)

    @property
    def _trips(self) -> frozenset[Atom]:
        return frozenset(loop.trip for loop in self.loops)

    def _value(self, expr: tree.Expr) -> Polynomial:
        is_leaf = isinstance(expr, tree.Name | tree.Literal | tree.SizeOf)
        is_leaf |= isinstance(expr, tree.Convert | tree.Cast) and t.is_float(expr.operand.type)
        if is_leaf and (number := self.constants.value(expr)) is not None:
            return Polynomial.of(number)
        if self._is_in_memory(expr):
            address = self._address(expr)
            return address if isinstance(expr.type, t.Array) else self._load(expr, address)
        match expr:
            case tree.Name() if expr.symbol in self.followed:
                return self.state.variables.get(expr.symbol) or self.anything(expr, expr.type)
            case tree.Name():
                return self._pure(expr, expr.symbol, [])
            case tree.Literal():
                return self._pure(expr, expr.text, [])
            case tree.SizeOf():
                is_fixed = not self.constants.is_run_time(expr.subject)
                return self._pure(expr, expr, []) if is_fixed else self._run_time_size(expr)
            case tree.AddressOf() if self._is_in_memory(expr.operand):
                return self._address(expr.operand)
            case tree.Convert() | tree.Cast():
                return self._converted(expr, self.value(expr.operand), expr.operand.type, expr.type)
            case tree.Binary(op="&&" | "||") if expr.type == t.INT:
                return self._lazily(expr)
            case tree.Conditional() if not isinstance(expr.condition.type, t.Vector):
                return self._conditional(expr)
            case tree.Assign() | tree.Increment():
                return self._write(expr)
        parts = [self.value(child) for child in children(expr) if isinstance(child, tree.Expr)]
        match expr:
            case tree.Unary() if t.is_integer(expr.operand.type) and t.is_integer(expr.type):
                return self.algebra.unary(expr.op, parts[0], expr.type)
            case tree.Binary():
                return self._binary(
                    expr, expr.op, (expr.left.type, expr.right.type, expr.type), parts
                )
            case tree.Call():
                return self.called(expr, parts) if expr.callee else self._builtin(expr, parts)
            case tree.Member():
                return self._member(expr, parts[0])
            case tree.VectorLiteral(type=t.Vector(length=length)) if len(parts) == length:
                return self._vector(expr.type, parts)
            case tree.InitList(type=t.Vector(element, length)) if len(parts) == length and all(
                each.type == element for each in expr.items
            ):
                return self._vector(expr.type, parts)
            case tree.CompoundLiteral(type=t.Vector()):
                return parts[0]
            case tree.Unary():
                return self._pure(expr, expr.op, parts)
        return self.unknown(expr, expr.type, sources_of(parts))

    def _pure(self, expr: tree.Expr, key: object, operands: Sequence[Polynomial]) -> Polynomial:
        is_test = key in COMPARISONS and expr.type == t.INT
        limits = (0, 1) if is_test else limits_of_type(expr.type)
        new = Unknown(expr, limits=limits, sources=sources_of(operands))
        if key in ("mul24", "mad24"):
            new.likely = sum(operands[2:], operands[0] * operands[1])
        types = [each.type for each in (expr, *children(expr)) if isinstance(each, tree.Expr)]
        return self.algebra.same_for((key, *types), operands, new)

    def _vector(self, type_: t.Type, parts: list[Polynomial]) -> Polynomial:
        new = Unknown(limits=t.LONG.limits, sources=sources_of(parts))
        whole = self.algebra.same_for(("vector", type_), parts, new)
        self._parts[whole] = parts
        return whole

    def _run_time_size(self, size: tree.SizeOf) -> Polynomial:
        total = Polynomial.of(t.innermost(size.subject).size or 0)
        for each in t.dimensions(size.subject):
            length = self.constants.length(each) or (each.bound and self.lengths.get(each.bound))
            total *= length or 0
        is_known = size.op == "sizeof" and total != 0 and t.is_integer(size.type)
        return (
            self.algebra.converted(total, t.ULONG) if is_known else self.anything(size, size.type)
        )

    def _truth(self, condition: tree.Expr) -> Polynomial:
        value = self.value(condition)
        is_number = t.is_integer(condition.type)
        return self.algebra.truth(value if is_number else self._pure(condition, "truth", [value]))

    def _converted(
        self, expr: tree.Expr, value: Polynomial, source: t.Type, target: t.Type
    ) -> Polynomial:
        if t.is_integer(source) and t.is_integer(target):
            (least, most), (low, high) = source.limits, target.limits
            fits = low <= least or self.algebra.facts.proves(value - low)
            fits = fits and (most <= high or self.algebra.facts.proves(-value + high))
            return value if fits else self.algebra.converted(value, target)
        if isinstance(source, t.Pointer | t.Array) and isinstance(target, t.Pointer):
            return value
        if isinstance(target, t.Vector) and source == target:
            return value
        is_number = t.is_integer(source) and source != t.BOOL  # `true` gives components of -1
        if isinstance(target, t.Vector) and is_number and t.is_integer(target.element):
            part = self._converted(expr, value, source, target.element)
            return self._vector(target, [part] * target.length)
        new = Unknown(expr, limits=limits_of_type(target), sources=value.sources)
        return self.algebra.same_for((source, target), [value], new)

    def _binary(
        self, expr: tree.Expr, op: str, types: tuple[t.Type, ...], sides: list[Polynomial]
    ) -> Polynomial:
        (left, right, result), (a, b) = types, sides
        if op == ",":
            return b
        if t.is_integer(left) and t.is_integer(right) and t.is_integer(result):
            return self.algebra.binary(op, a, b, result)
        has_parts = a in self._parts and b in self._parts and left == right == result
        if has_parts and op in "+-*" and t.is_integer(each := t.element_of(result)):
            pairs = zip(self._parts[a], self._parts[b], strict=True)
            parts = [self.algebra.converted(self.algebra.apply(op, *x), each) for x in pairs]
            return self._vector(result, parts)
        if isinstance(result, t.Pointer):
            pointer, index = sides if isinstance(left, t.Pointer) else sides[::-1]
            return self._moved(pointer, -index if op == "-" else index, result.target)
        if isinstance(left, t.Pointer) and isinstance(right, t.Pointer) and t.is_integer(result):
            is_one_object = not any(isinstance(atom, Start) for atom in (a - b).leaves())
            if is_one_object and op in COMPARISONS:
                return self.algebra.binary(op, a, b, result)
            # Between untraced pointers, it would make `to + (p - from)` seem to stay in p's object.
            size = self.constants.size(left.target) if start_of(a) else 0
            if is_one_object and op == "-" and size and (count := (a - b).divided(size)):
                return count
        return self._pure(expr, op, sides)

    def _moved(self, address: Polynomial, index: Polynomial, element: t.Type) -> Polynomial:
        size = self.constants.size(element)
        return address + (index * size if size else self.anything(None, t.LONG))

    def _lazily(self, expr: tree.Binary) -> Polynomial:
        holds, fails = self.branches(expr.left)
        self.state, skipping = (holds, fails) if expr.op == "&&" else (fails, holds)
        right = self._truth(expr.right)
        self.state = self.merged(self.state, skipping)
        return self.algebra.apply(expr.op[0], holds.guard.test, right)

    def _conditional(self, expr: tree.Conditional) -> Polynomial:
        holds, fails = self.branches(expr.condition)
        self.state = holds
        then, after_then = self.value(expr.then), self.state
        self.state = fails
        otherwise = self.value(expr.otherwise)
        self.state = self.merged(after_then, self.state)
        return self._chosen(holds.guard.test, then, otherwise)

    def _chosen(self, test: Polynomial, then: Polynomial, otherwise: Polynomial) -> Polynomial:
        return self.algebra.apply("select", test, then, otherwise)

    def _took(self, a: Guard, b: Guard) -> Polynomial:
        """A test that holds if the first of two paths was taken."""
        shared = a.shared_with(b)
        mine, theirs = list(a.below(shared)), list(b.below(shared))
        if mine and theirs and self.algebra.negated(mine[-1].test) == theirs[-1].test:
            return mine[-1].test
        sources = sources_of(guard.test for guard in mine + theirs)
        return self.algebra.truth(self.unknown(None, t.BOOL, sources))

    def _member(self, expr: tree.Member, whole: Polynomial) -> Polynomial:
        at, size = member_offset(expr), expr.type.size
        if (
            at is not None
            and size
            and whole in self._parts
            and at // size < len(self._parts[whole])
        ):
            return self._parts[whole][at // size]
        if at is not None and isinstance(outer := whole.atom, Argument):
            name, limits = f"{outer.name}.{expr.name}", limits_of_type(expr.type)
            new = Argument(name, outer.position, outer.start + at, limits=limits)
            return self.algebra.same_for(expr.name, [whole], new)
        return self._pure(expr, f".{expr.name}", [whole])

    def _is_in_memory(self, expr: tree.Expr) -> bool:
        match expr:
            case tree.Name(symbol=Variable() as symbol):
                return symbol not in self.followed and not isinstance(symbol.type, t.Handle)
            case tree.Member(arrow=False) | tree.Index(base=tree.Expr(type=t.Vector())):
                return self._is_in_memory(expr.base)
        return isinstance(expr, tree.Index | tree.Dereference | tree.Member)

    def _address(self, place: tree.Expr) -> Polynomial:
        match place:
            case tree.Name():
                new = Start(place.symbol, limits=t.LONG.limits)
                return self.algebra.same_for(("start", place.symbol), [], new)
            case tree.Dereference():
                return self.value(place.pointer)
            case tree.Index():
                is_vector = isinstance(place.base.type, t.Vector)
                base = self._address(place.base) if is_vector else self.value(place.base)
                index = self.value(place.index)
                base, index = (index, base) if t.is_integer(place.base.type) else (base, index)
                return self._moved(base, index, place.type)
        assert isinstance(place, tree.Member)
        whole = self.value(place.base) if place.arrow else self._address(place.base)
        at = member_offset(place)
        # Components of a selection such as `v.zw` are not where their names say.
        is_selection = isinstance(place.base, tree.Member) and member_offset(place.base) is None
        if at is None or is_selection:
            sources = self.grid.ids | self._trips
            return whole + Unknown(place, ZERO, limits=t.LONG.limits, sources=sources).value
        return whole + at

    def _access(self, place: tree.Expr, address: Polynomial, reads: bool, writes: bool) -> None:
        own, size = place.type.qualifiers, self.constants.size(place.type) or None
        space = own.space or "private"
        self._record(Access(place, address, size, space, self._place, reads, writes, own.volatile))

    def _record(self, access: Access) -> None:
        if self.is_recording:
            self.accesses.append(access)

    def _load(self, place: tree.Expr, address: Polynomial) -> Polynomial:
        self._access(place, address, reads=True, writes=False)
        return self._loaded(place, address)

    def _loaded(self, place: tree.Expr, address: Polynomial) -> Polynomial:
        """Without a race, work-items that load from one address get one value."""
        own = place.type.qualifiers
        if own.space == "constant" and not own.volatile:
            return self._pure(place, "load", [address])
        is_shared = own.space in ("global", "local") and not own.volatile
        sources = address.sources if is_shared else self.grid.ids
        return self.unknown(place, place.type, sources | self._trips)

    def _write(self, write: tree.Assign | tree.Increment) -> Polynomial:
        target, is_plain = write.target, write.op == "="
        new, given = ONE, t.INT.plain
        if isinstance(write, tree.Assign):
            new, given = self.value(write.value), write.value.type  # type: ignore[assignment]
        if self._is_in_memory(target):
            address = self._address(target)
            self._access(target, address, reads=not is_plain, writes=True)
            old = self._loaded(target, address)
        else:
            old = ZERO if is_plain and isinstance(target, tree.Name) else self.value(target)
        if not is_plain:
            op, own = write.op[:-1], target.type.plain
            types = signature(op, own, given) or (own, own, own)
            sides = [self._converted(write, old, own, types[0]), new]
            new = self._converted(write, self._binary(write, op, types, sides), types[2], own)
        self._store(target, new)
        return old if isinstance(write, tree.Increment) and not write.prefix else new

    def _store(self, target: tree.Expr, new: Polynomial) -> None:
        whole = target
        while isinstance(whole, tree.Member | tree.Index) and not self._is_in_memory(whole):
            whole = whole.base
        if isinstance(whole, tree.Name) and whole.symbol in self.followed:
            old = self.state.variables.get(whole.symbol)
            if old and (parts := self._with_component(whole, old, target, new)):
                new = self._vector(whole.type, parts)
            elif whole is not target:
                is_placed = old is not None and isinstance(target, tree.Member)
                sources = (
                    new.sources | old.sources if old and is_placed else self.grid.ids | self._trips
                )
                new = self.unknown(target, whole.type, sources)
            self.assign(whole.symbol, new)

    def _with_component(
        self, vector: tree.Name, old: Polynomial, part: tree.Expr, new: Polynomial
    ) -> list[Polynomial] | None:
        """The components of an integer vector after `vector.x = new`."""
        type_ = vector.type
        if not (isinstance(part, tree.Member) and part.base is vector and t.is_integer(part.type)):
            return None
        if not isinstance(type_, t.Vector):
            return None
        parts = self._parts.get(old) or [
            self.unknown(vector, part.type, old.sources) for _ in range(type_.length)
        ]
        return [
            new if [n] == components(part.name, type_.length) else x for n, x in enumerate(parts)
        ]

    def _builtin(self, call: tree.Call, given: list[Polynomial]) -> Polynomial:
        function = builtin(call.name)
        if function is None or isinstance(call.type, t.Unknown):
            self.touch_everything(call)
        elif function.kind is Kind.WORK_ITEM:
            along = given[0].constant if given else None
            if along is not None and (found := self.grid.value(call.name, along)):
                return found
            is_id = call.name.endswith("_id")
            new = Unknown(call, limits=(0, t.LONG.limits[1]), sources=sources_of(given))
            new.sources |= self.grid.ids if is_id else set()
            return self.algebra.same_for(call.name, given, new)
        elif function.kind in (Kind.PURE, Kind.ELEMENTWISE):
            known = None
            if t.is_integer(call.type) and all(t.is_integer(each.type) for each in call.arguments):
                known = self.algebra.builtin(call.name, given, call.type)
            return known or self._pure(call, call.name, given)
        elif function.kind in (Kind.COLLECTIVE, Kind.FENCE):
            self.touch_everything(call, only_orders=True)
        if function:
            for access in builtin_accesses.of(call, function.kind, given, self._place):
                self._record(access)
        is_plain = function and function.kind is Kind.READS and all(map(_is_shared, call.arguments))
        sources = sources_of(given) if is_plain else self.grid.ids
        return self.unknown(call, call.type, sources | self._trips)


def _is_shared(argument: tree.Expr) -> bool:
    return not isinstance(argument.type, t.Pointer) or argument.type.space != "private"

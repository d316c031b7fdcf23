"""Evaluating expressions for a whole work-group at once."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from cltrans.analysis import Analyses
from cltrans.analysis.effects import dimension
from cltrans.analysis.variables import root_variable
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import components
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import as_written, children

from . import values
from .trace import Trace
from .values import UNKNOWN, Lanes, Mask, chosen, combined, converted, known

_ASSUMED_GROUPS = 64
_THE_GROUP = frozenset([Symbol("group", t.VOID)])  # that it is the first is a guess too
_ONE, _ZERO = known(1), known(0)


def is_local(type_: t.Type) -> bool:
    return type_.qualifiers.space == "local"


class Evaluator(ABC):
    """Memory's contents are never known. The group is the first of its grid."""

    def __init__(self, analyses: Analyses, trace: Trace) -> None:
        self.analyses, self.trace = analyses, trace
        self.variables: dict[Symbol, Lanes] = {}
        self.steps = 0
        self._ids = np.indices(trace.shape[::-1], np.int64).reshape(3, -1)[::-1]
        self.active: Mask = np.ones(self._ids.shape[1], bool)

    @abstractmethod
    def called(self, function: tree.Function, arguments: list[Lanes]) -> Lanes: ...

    def assign(self, variable: Symbol, value: Lanes) -> None:
        old = self.variables.get(variable)
        is_whole = old is None or self.active.all()
        self.variables[variable] = (
            value if old is None or is_whole else chosen(self.active, value, old)
        )

    def split(self, test: Lanes) -> tuple[Mask, Mask]:
        """The active lanes for which it may hold, and those for which it may not."""
        if test.data.ndim > 1:
            return self.active, self.active
        holds = test.data != 0
        return self.active & (holds | ~test.known), self.active & (~holds | ~test.known)

    def value(self, expr: tree.Expr) -> Lanes:
        self.steps += 1
        if isinstance(expr.type, t.Array):
            return self._address(expr)
        if self._is_access(expr):
            self.trace.record(expr, self._address(expr), self.active, is_store=False)
            return UNKNOWN
        match expr:
            case tree.Name() if expr.symbol in self.variables:
                return self.variables[expr.symbol]
            case tree.Name() | tree.Literal() | tree.SizeOf():
                number = self.analyses.constants.value(expr)
                return UNKNOWN if number is None else known(number)
            case tree.Convert() | tree.Cast():
                return converted(self.value(expr.operand), expr.type)
            case tree.AddressOf():
                return self._address(expr.operand)
            case tree.Unary():
                left, op = {"!": (0, "=="), "~": (-1, "-")}.get(expr.op, (0, expr.op))
                return converted(combined(op, known(left), self.value(expr.operand)), expr.type)
            case tree.Binary(op="&&" | "||") | tree.Conditional():
                return self._choice(expr)
            case tree.Binary():
                left_, right = self.value(expr.left), self.value(expr.right)
                if expr.op == ",":
                    return right
                return converted(
                    _operated(expr.op, left_, expr.left.type, right, expr.right.type), expr.type
                )
            case tree.Assign() | tree.Increment():
                return self._write(expr)
            case tree.Call():
                return self._call(expr)
        parts = [self.value(child) for child in children(expr) if isinstance(child, tree.Expr)]
        if isinstance(expr, tree.VectorLiteral) and all(part is not UNKNOWN for part in parts):
            return converted(values.gathered(parts) if parts[1:] else parts[0], expr.type)
        if isinstance(expr, tree.Member) and isinstance(whole := expr.base.type, t.Vector):
            return values.picked(parts[0], components(expr.name, whole.length) or [0])
        return UNKNOWN

    def _is_access(self, expr: tree.Expr) -> bool:
        is_object = isinstance(expr, tree.Index | tree.Dereference | tree.Member | tree.Name)
        return is_object and is_local(expr.type)

    def _address(self, lvalue: tree.Expr) -> Lanes:
        match lvalue:
            case tree.Name() if lvalue.symbol in self.trace.blocks and is_local(lvalue.type):
                return self.trace.start_of(lvalue.symbol)
            case tree.Name():
                return UNKNOWN
            case tree.Dereference():
                return self.value(lvalue.pointer)
            case tree.Index():
                is_vector = isinstance(lvalue.base.type, t.Vector)
                base = self._address(lvalue.base) if is_vector else self.value(lvalue.base)
                index = self.value(lvalue.index)
                self._check_subscript(lvalue, base, index)
                kind = t.Pointer(lvalue.type) if is_vector else lvalue.base.type
                return _operated(
                    "+",
                    base,
                    kind,
                    index,
                    lvalue.index.type,
                    self.analyses.constants.size(lvalue.type),
                )
            case tree.Member():
                whole = self.value(lvalue.base) if lvalue.arrow else self._address(lvalue.base)
                return combined("+", whole, known(_member_offset(lvalue)))
        for child in children(lvalue):
            if isinstance(child, tree.Expr):
                self.value(child)
        return UNKNOWN

    def _check_subscript(self, access: tree.Index, start: Lanes, index: Lanes) -> None:
        row = as_written(access.base)
        if not (
            isinstance(row, tree.Index) and isinstance(row.type, t.Array) and is_local(row.type)
        ):
            return
        length = self.analyses.constants.length(row.type) or 0
        is_beyond = (self.active & index.known & ((index.data < 0) | (index.data >= length))).any()
        # `tile[0][i]` is how some code walks a whole array, so it is no sign of a wrong guess.
        if is_beyond and not index.guessed and not self.trace.is_a_start(start):
            self.trace.past_row.add(access)

    def _choice(self, expr: tree.Binary | tree.Conditional) -> Lanes:
        outer = self.active
        if isinstance(expr, tree.Conditional):
            test = self.value(expr.condition)
            sides = [
                self._where(mask, side)
                for mask, side in zip(self.split(test), (expr.then, expr.otherwise), strict=True)
            ]
            result = chosen(test.data != 0, *sides)
            return replace(
                result, known=result.known & test.known, guessed=result.guessed | test.guessed
            )
        left = combined("!=", self.value(expr.left), _ZERO)
        right = self._where(self.split(left)[expr.op == "||"], expr.right)
        self.active = outer
        right, decisive = combined("!=", right, _ZERO), int(expr.op == "||")
        settled = (left.known & (left.data == decisive)) | (right.known & (right.data == decisive))
        data = np.where(settled, decisive, 1 - decisive)
        return Lanes(data, settled | (left.known & right.known), left.guessed | right.guessed)

    def _where(self, mask: Mask, expr: tree.Expr) -> Lanes:
        outer, self.active = self.active, mask
        found = self.value(expr)
        self.active = outer
        return found

    def _write(self, write: tree.Assign | tree.Increment) -> Lanes:
        target = write.target
        new = self.value(write.value) if isinstance(write, tree.Assign) else _ONE
        if self._is_access(target):
            address = self._address(target)
            self.trace.record(target, address, self.active, is_store=True)
            if write.op != "=":
                self.trace.record(target, address, self.active, is_store=False)
            return UNKNOWN
        old = self.value(target)
        if write.op != "=":
            new = converted(_operated(write.op[:-1], old, target.type, new, t.LONG), target.type)
        if variable := root_variable(target):
            self.assign(
                variable, new if isinstance(target, tree.Name) else self._with_part(target, new)
            )
        return old if isinstance(write, tree.Increment) and not write.prefix else new

    def _with_part(self, part: tree.Expr, new: Lanes) -> Lanes:
        """A vector variable with one component replaced."""
        if not (isinstance(part, tree.Member) and isinstance(part.base, tree.Name)):
            return UNKNOWN
        type_, old = part.base.type, self.variables.get(part.base.symbol, UNKNOWN)
        if not isinstance(type_, t.Vector) or not t.is_integer(part.type):
            return UNKNOWN
        at = components(part.name, type_.length)
        return values.gathered(
            [new if [n] == at else values.picked(old, [n]) for n in range(type_.length)]
        )

    def _call(self, call: tree.Call) -> Lanes:
        given = [self.value(argument) for argument in call.arguments]
        for argument in map(as_written, call.arguments):
            if isinstance(argument, tree.AddressOf) and (
                variable := root_variable(argument.operand)
            ):
                self.assign(variable, UNKNOWN)
        if definition := self.analyses.effects.definition(call):
            return self.called(definition, given)
        if call.name.startswith("get_") and call.arguments and t.is_integer(call.arguments[0].type):
            return self._grid(call.name, dimension(call))
        for argument, address in zip(call.arguments, given, strict=True):
            is_pointer = isinstance(argument.type, t.Pointer) and argument.type.space == "local"
            if is_pointer and call.name.startswith("atom"):
                self.trace.record(call, address, self.active, is_store=False)
            elif is_pointer and call.name.startswith(("vload", "vstore")):
                self._vector_access(call, argument, address, given[-2])
        return converted(_builtin(call.name, given), call.type)

    def _vector_access(
        self, call: tree.Call, pointer: tree.Expr, start: Lanes, index: Lanes
    ) -> None:
        """It promises no more than an element's alignment, so it goes an element at a time."""
        assert isinstance(pointer.type, t.Pointer)
        vector = call.type if call.name.startswith("vload") else call.arguments[0].type
        length, size = getattr(vector, "length", 1), pointer.type.target.size or 1
        first = combined("+", start, combined("*", index, known(length * size)))
        for position in range(length):
            address = combined("+", first, known(position * size))
            self.trace.record(call, address, self.active, is_store=False, type_=pointer.type.target)

    def _grid(self, name: str, along: int | None) -> Lanes:
        if along is None or along not in range(3):
            return UNKNOWN
        size = self.trace.shape[along]
        if name in ("get_local_id", "get_global_id"):
            return known(self._ids[along], _THE_GROUP if name == "get_global_id" else frozenset())
        if name == "get_group_id":
            return known(0, _THE_GROUP)
        sizes = {
            "get_local_size": size,
            "get_enqueued_local_size": size,
            "get_num_groups": _ASSUMED_GROUPS,
            "get_global_size": size * _ASSUMED_GROUPS,
        }
        return known(sizes.get(name, 0))


def _operated(
    op: str, a: Lanes, left: t.Type, b: Lanes, right: t.Type, step: int | None = None
) -> Lanes:
    """Addresses count bytes."""
    if isinstance(right, t.Pointer) and not isinstance(left, t.Pointer):
        a, left, b, right = b, right, a, left
    if not isinstance(left, t.Pointer) or op not in ("+", "-"):
        return combined(op, a, b)
    size = step or left.target.size
    if not size:
        return UNKNOWN
    if isinstance(right, t.Pointer):
        return combined("/", combined("-", a, b), known(size))
    return combined(op, a, combined("*", b, known(size)))


def _builtin(name: str, given: list[Lanes]) -> Lanes:
    if name in ("min", "max"):
        return combined(name, *given)
    if name == "clamp":
        return combined("min", combined("max", *given[:2]), given[2])
    if name in ("mul24", "mad24"):
        return combined("+", combined("*", *given[:2]), given[2] if given[2:] else _ZERO)
    if name == "abs":
        return combined("max", given[0], combined("-", _ZERO, given[0]))
    return given[0] if name.startswith("convert_") else UNKNOWN


def _member_offset(member: tree.Member) -> int:
    whole = member.base.type
    whole = whole.target if isinstance(whole, t.Pointer) else whole
    if isinstance(whole, t.Vector):
        return (components(member.name, whole.length) or [0])[0] * whole.element.size
    extents = whole.extents if isinstance(whole, t.Record) else None
    return next((start for name, start, _ in extents or () if name == member.name), 0)

"""Expressions on pooled arrays: pointers change space, subscripts become flat and strided."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from cltrans.analysis import addresses
from cltrans.analysis.jumps import comma_parts
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.pointers import is_inside_element, is_null
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import typed
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import as_written, find, map_children, update, walk

from ..homes import Home, Pooled
from .ids import answer
from .workshop import Workshop


class Expressions:
    def __init__(self, version: Pooled, shop: Workshop) -> None:
        self.symbols: dict[Symbol, Symbol] = {}
        self.lengths: dict[tree.Expr, tree.Expr] = {}  # run-time bounds, as they were first found
        self.passing: Callable[[Symbol], Symbol] = lambda variable: variable
        self._version, self._shop = version, shop
        function = version.function
        wholes = [s.expr for s in find(function, tree.ExprStmt)]
        wholes += [loop.step for loop in find(function, tree.For)]
        self._discarded = {part for whole in wholes for part in comma_parts(whole)}

    def of(self, expr: tree.Expr) -> tree.Expr:
        """For a pooled array, the pointer to its first element."""
        version = self._version
        if isinstance(expr, tree.Convert):
            inner = self.of(expr.operand)
            return expr if inner is expr.operand else self._flat(inner, expr)
        if self._is_pooled_array(expr):
            return self._pointer(expr)
        match expr:
            case tree.Name() if expr.symbol in self.symbols:
                return self._name(expr)
            case tree.Index() if (home := version.home_of(expr)) and not is_inside_element(expr):
                pointer, offset = self._address(expr)
                offset = self._strided(offset, home) if offset else expression("0")
                return typed(update(expr, base=pointer, index=offset))
            case tree.Index() if version.home_of(expr):  # of an array within a struct
                base, index = self.of(as_written(expr.base)), self.of(as_written(expr.index))
                return typed(update(expr, base=base, index=index))
            case tree.AddressOf() if self._is_pooled_array(expr.operand):
                return self._pointer(expr.operand)
            case tree.SizeOf() if size := self._size(expr):
                return size
            case tree.Binary() | tree.Assign() | tree.Increment() if moved := self._moved(expr):
                return moved
        changed = map_children(expr, self.of)
        if isinstance(changed, tree.Call):
            changed = self._call(expr, changed)
        elif isinstance(changed, tree.Cast) and (home := version.pointed_into(expr)):
            is_plain_null = is_null(expr) and expr.type == t.Pointer(t.VOID)
            changed = (
                changed
                if is_plain_null
                else replace(changed, type=self._shop.pointer(expr.type, home))
            )
        elif isinstance(changed, tree.Cast) and self._shop.analyses.constants.is_run_time(
            expr.type
        ):
            raise Obstacle("only pooled arrays can have rows of a run-time length; "
                           "subscript a plain pointer", expr)  # fmt: skip
        if changed is expr:
            return expr
        result: tree.Expr = typed(changed)
        return self._flat(result, expr) if isinstance(expr, tree.AddressOf) else result

    def length(self, array: t.Array) -> tree.Expr:
        """In a signed type."""
        bound, number = array.bound, self._shop.analyses.constants.length(array)
        if number is not None:
            is_plain = bound and bound.type == t.INT and integer_value(bound) == number
            names = bound and any(isinstance(n, tree.Name | tree.SizeOf) for n in walk(bound))
            return bound if bound and is_plain and not names else expression(str(number))
        assert bound
        value = self.lengths.get(bound) or self.of(bound)
        is_signed = t.is_integer(value.type) and value.type.kind == "signed"
        return value if is_signed else expression("(long)$n", n=value)

    def times_lengths(self, value: tree.Expr, type_: t.Type) -> tree.Expr:
        return reduce(_product, [self.length(each) for each in t.dimensions(type_)], value)

    def _is_pooled_array(self, expr: tree.Expr) -> bool:
        is_array = isinstance(expr.type, t.Array) and not is_inside_element(expr)
        return is_array and self._version.home_of(expr) is not None

    def _flat(self, pointer: tree.Expr, original: tree.Expr) -> tree.Expr:
        """A pointer to rows within a struct becomes flat, as all pooled pointers are."""
        type_, home = pointer.type, self._version.pointed_into(original)
        row = type_.element if isinstance(type_, t.Array) else getattr(type_, "target", None)
        if not home or not isinstance(row, t.Array):
            return pointer
        return expression("($T)$p", T=self._shop.pointer(t.Pointer(row), home), p=pointer)

    def _address(self, place: tree.Expr) -> tuple[tree.Expr, tree.Expr | None]:
        """Of an element or an array: a pointer, and an offset in elements."""
        address = addresses.of_object(place, stop=lambda each: not self._is_pooled_array(each))
        root, offset = address.root, None
        is_array = isinstance(root, tree.Name) and isinstance(root.type, t.Array)
        for index, unit, _ in address.terms:
            inner = self.times_lengths(self.of(index), unit)
            if offset is None or integer_value(offset) == 0:
                offset = inner
                continue
            total = expression("$a + $b", a=offset, b=inner)
            may_wrap = total.type == t.UINT and not is_array  # where a part is negative
            offset = expression("(long)$a + $b", a=offset, b=inner) if may_wrap else total
        return self._name(root) if is_array else self.of(root), offset

    def _name(self, name: tree.Expr) -> tree.Expr:
        assert isinstance(name, tree.Name)
        return typed(update(name, symbol=self.symbols[name.symbol]))

    def _pointer(self, array: tree.Expr) -> tree.Expr:
        (pointer, offset), home = self._address(array), self._version.home_of(array)
        assert home
        if offset is None or integer_value(offset) == 0:
            return pointer
        return expression("$p + $n", p=pointer, n=self._strided(offset, home))

    def _strided(self, offset: tree.Expr, home: Home) -> tree.Expr:
        return (
            _product(offset, expression("$L", L=self._shop.support.lanes))
            if home.interleaved
            else offset
        )

    def _moved(self, expr: tree.Binary | tree.Assign | tree.Increment) -> tree.Expr | None:
        """Pointer arithmetic, where a step is no longer one element."""
        left = expr.left if isinstance(expr, tree.Binary) else expr.target
        right = (
            expression("1")
            if isinstance(expr, tree.Increment)
            else expr.right
            if isinstance(expr, tree.Binary)
            else expr.value
        )
        if expr.op == "+" and isinstance(right.type, t.Pointer):
            left, right = right, left
        home = self._version.pointed_into(left)
        if not home or expr.op[0] not in "+-" or not isinstance(left.type, t.Pointer):
            return None
        pointee = left.type.target
        if not home.interleaved and not isinstance(pointee, t.Array):
            return None
        is_distance = isinstance(right.type, t.Pointer)
        count = expression("1") if is_distance else self.of(right)
        step = self._strided(self.times_lengths(count, pointee), home)
        if is_distance:
            return expression("($p - $q) / $n", p=self.of(left), q=self.of(right), n=step)
        if isinstance(expr, tree.Binary):
            return expression(f"$p {expr.op} $n", p=self.of(left), n=step)
        moved = expression(f"$p {expr.op[0]}= $n", p=self.of(left), n=step)
        if isinstance(expr, tree.Increment) and not expr.prefix and expr not in self._discarded:
            return expression(f"$p {'-' if expr.op == '++' else '+'} $n", p=moved, n=step)
        return moved

    def _size(self, expr: tree.SizeOf) -> tree.Expr | None:
        subject, operand = expr.subject, expr.operand
        is_run_time = isinstance(subject, t.Array) and self._shop.analyses.constants.is_run_time(
            subject
        )
        if operand and self._is_pooled_array(as_written(operand)):
            each = typed(tree.Dereference(self._address(as_written(operand))[0]))
            one = typed(tree.SizeOf(expr.op, each.type, each))
        elif is_run_time:
            one = typed(tree.SizeOf(expr.op, t.innermost(subject).plain))
        else:
            return None
        return self.times_lengths(one, subject) if expr.op == "sizeof" else one

    def _call(self, original: tree.Expr, call: tree.Call) -> tree.Expr:
        assert isinstance(original, tree.Call)
        if not call.callee:
            return answer(call, self._shop)
        copy = self._shop.copies.get(self._version.callees[original])
        if copy is None:
            return call
        extra = tuple(expression("$v", v=self.passing(each)) for each in copy.needs)
        callee = copy.function.symbol
        return replace(call, name=callee.name, callee=callee, arguments=call.arguments + extra)


def _product(left: tree.Expr, right: tree.Expr) -> tree.Expr:
    literal = as_written(left)
    if isinstance(literal, tree.Literal) and literal.value in (0, 1):
        return right if literal.value else left
    return expression("$a * $b", a=left, b=right)

"""Expressions on pooled arrays: pointers change space, subscripts become flat and strided."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, addresses, expression, find, pointers, symbols, tree, walk
from cltrans.toolkit import types as t

from ..homes import Home, Pooled
from .state import EntryState


class Expressions:
    def __init__(self, version: Pooled, state: EntryState) -> None:
        self.symbols: dict[symbols.Symbol, symbols.Symbol] = {}
        self.lengths: dict[tree.Expr, tree.Expr] = {}  # run-time bounds, as they were first found
        self.passing: Callable[[symbols.Symbol], symbols.Symbol] = lambda variable: variable
        self._version, self._state = version, state
        function = version.function
        wholes = [s.expr for s in find(function, tree.ExprStmt)]
        wholes += [loop.step for loop in find(function, tree.For)]
        self._discarded = {part for whole in wholes for part in tk.jumps.comma_parts(whole)}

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
            case tree.Index() if (home := version.home_of(expr)) and not pointers.is_inside_element(
                expr
            ):
                pointer, offset = self._address(expr)
                offset = self._strided(offset, home) if offset else expression("0")
                return tk.typed(tk.update(expr, base=pointer, index=offset))
            case tree.Index() if version.home_of(expr):  # of an array within a struct
                base, index = self.of(tk.as_written(expr.base)), self.of(tk.as_written(expr.index))
                return tk.typed(tk.update(expr, base=base, index=index))
            case tree.AddressOf() if self._is_pooled_array(expr.operand):
                return self._pointer(expr.operand)
            case tree.SizeOf() if size := self._size(expr):
                return size
            case tree.Binary() | tree.Assign() | tree.Increment() if moved := self._moved(expr):
                return moved
        changed = tk.map_children(expr, self.of)
        if isinstance(changed, tree.Call):
            changed = self._call(expr, changed)
        elif isinstance(changed, tree.Cast) and (home := version.pointed_into(expr)):
            type_ = self._state.pointer(expr.type, home)
            if not pointers.is_null(expr):
                changed = replace(changed, type=type_)
            elif not _is_null_for_any_space(expr.type):
                changed = replace(changed, type=type_, operand=expression("0"))
        elif isinstance(changed, tree.Cast) and self._state.analyses.constants.is_run_time(
            expr.type
        ):
            raise Obstacle("only pooled arrays can have rows of a run-time length; "
                           "subscript a plain pointer", expr)  # fmt: skip
        if changed is expr:
            return expr
        result: tree.Expr = tk.typed(changed)
        return self._flat(result, expr) if isinstance(expr, tree.AddressOf) else result

    def length(self, array: t.Array) -> tree.Expr:
        """In a signed type."""
        bound, number = array.bound, self._state.analyses.constants.length(array)
        if number is not None:
            is_plain = bound and bound.type == t.INT and tk.integer_value(bound) == number
            names = bound and any(isinstance(n, tree.Name | tree.SizeOf) for n in walk(bound))
            return bound if bound and is_plain and not names else expression(str(number))
        assert bound
        value = self.lengths.get(bound) or self.of(bound)
        is_signed = t.is_integer(value.type) and value.type.kind == "signed"
        return value if is_signed else expression("(long)$n", n=value)

    def times_lengths(self, value: tree.Expr, type_: t.Type) -> tree.Expr:
        return reduce(_product, [self.length(each) for each in t.dimensions(type_)], value)

    def _is_pooled_array(self, expr: tree.Expr) -> bool:
        is_array = isinstance(expr.type, t.Array) and not pointers.is_inside_element(expr)
        return is_array and self._version.home_of(expr) is not None

    def _flat(self, pointer: tree.Expr, original: tree.Expr) -> tree.Expr:
        """A pointer to rows within a struct becomes flat, as all pooled pointers are."""
        type_, home = pointer.type, self._version.pointed_into(original)
        row = type_.element if isinstance(type_, t.Array) else getattr(type_, "target", None)
        if not home or not isinstance(row, t.Array):
            return pointer
        return expression("($T)$p", T=self._state.pointer(t.Pointer(row), home), p=pointer)

    def _address(self, place: tree.Expr) -> tuple[tree.Expr, tree.Expr | None]:
        """Of an element or an array: a pointer, and an offset in elements."""
        address = addresses.of_object(place, stop=lambda each: not self._is_pooled_array(each))
        root, offset = address.root, None
        is_array = isinstance(root, tree.Name) and isinstance(root.type, t.Array)
        for index, unit, _ in address.terms:
            inner = self.times_lengths(self.of(index), unit)
            if offset is None or tk.integer_value(offset) == 0:
                offset = inner
                continue
            total = expression("$a + $b", a=offset, b=inner)
            may_wrap = total.type == t.UINT and not is_array  # where a part is negative
            offset = expression("(long)$a + $b", a=offset, b=inner) if may_wrap else total
        return self._name(root) if is_array else self.of(root), offset

    def _name(self, name: tree.Expr) -> tree.Expr:
        assert isinstance(name, tree.Name)
        return tk.typed(tk.update(name, symbol=self.symbols[name.symbol]))

    def _pointer(self, array: tree.Expr) -> tree.Expr:
        (pointer, offset), home = self._address(array), self._version.home_of(array)
        assert home
        if offset is None or tk.integer_value(offset) == 0:
            return pointer
        return expression("$p + $n", p=pointer, n=self._strided(offset, home))

    def _strided(self, offset: tree.Expr, home: Home) -> tree.Expr:
        return (
            _product(offset, expression("$L", L=self._state.support.lanes))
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
        is_run_time = isinstance(subject, t.Array) and self._state.analyses.constants.is_run_time(
            subject
        )
        if operand and self._is_pooled_array(tk.as_written(operand)):
            each = tk.typed(tree.Dereference(self._address(tk.as_written(operand))[0]))
            one = tk.typed(tree.SizeOf(expr.op, each.type, each))
        elif is_run_time:
            one = tk.typed(tree.SizeOf(expr.op, t.innermost(subject).plain))
        else:
            return None
        return self.times_lengths(one, subject) if expr.op == "sizeof" else one

    def _call(self, original: tree.Expr, call: tree.Call) -> tree.Expr:
        assert isinstance(original, tree.Call)
        if not call.callee:
            return tk.answer(call, self._state.answers, self._state.analyses.effects)
        copy = self._state.copies.get(self._version.callees[original])
        return copy.redirect(call, self.passing) if copy else call


def _product(left: tree.Expr, right: tree.Expr) -> tree.Expr:
    literal = tk.as_written(left)
    if isinstance(literal, tree.Literal) and literal.value in (0, 1):
        return right if literal.value else left
    return expression("$a * $b", a=left, b=right)


def _is_null_for_any_space(cast: t.Type) -> bool:
    """`(void *)0` is, but not `(const void *)0`."""
    if not isinstance(cast, t.Pointer) or cast.target != t.VOID:
        return False
    return not (cast.target.qualifiers.const or cast.target.qualifiers.volatile)

"""One function's accesses and pointers, under the layouts of the regions that they reach."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, addresses, expression, pointers, symbols, tree
from cltrans.toolkit import types as t

from ..candidates import Scheme
from ..layouts import RowPadding, Skew, Swizzle
from ..usage import vector_length
from .declarations import laid_out
from .maps import times
from .rows import stretched


@dataclass(frozen=True)
class Home:
    scheme: Scheme
    block: symbols.Symbol | None = None  # where pointers are mapped from the block's start,
    start: Variable | None = None  # and what holds that where the block's own name does not


@dataclass(frozen=True)
class Surroundings:
    analyses: tk.Analyses
    values: tk.Values
    copies: dict[tk.versions.Version[Home], tk.Clone]
    homes: dict[Variable, Home]  # by their `start`
    map_for: Callable[[Skew | Swizzle, int], tree.Function]
    names: tk.Names


class Accesses:
    def __init__(self, version: tk.versions.Version[Home], around: Surroundings) -> None:
        self._version, self._around = version, around
        self._constants = around.analyses.constants
        function = version.function
        self._symbols: dict[symbols.Symbol, symbols.Symbol] = {}
        own = tk.variables.declared(function)
        for symbol in own:
            if home := version.home_of(symbol) or version.pointed_into(symbol):
                type_ = laid_out(symbol.type, home.scheme, self._constants)
                self._symbols |= (
                    {} if type_ is symbol.type else {symbol: replace(symbol, type=type_)}
                )
        self._steady: set[symbols.Symbol] = set[symbols.Symbol](own) - tk.variables.assigned(
            function
        )
        self._steady |= {symbol for symbol in own if isinstance(symbol.type, t.Array)}

    def rewritten(self) -> tree.Function:
        function: tree.Function = tk.map_children(self._version.function, self._node)
        return function

    def _node(self, node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Expr):
            return self._expr(node)
        if isinstance(node, tree.ExprStmt) and (elements := self._elements(node.expr, "vstore")):
            assert isinstance(node.expr, tree.Call)
            return tk.blocks.carrying(node, [self._stored(node.expr.arguments[0], elements)])[0]
        node = tk.map_children(node, self._node)
        if isinstance(node, tree.Declarator | tree.Parameter):
            return tk.update(node, symbol=self._symbols.get(node.symbol, node.symbol))
        return node

    def _expr(self, expr: tree.Expr) -> tree.Expr:
        version = self._version
        if isinstance(expr, tree.Name):
            return tk.typed(tk.update(expr, symbol=self._symbols.get(expr.symbol, expr.symbol)))
        if isinstance(expr, tree.SizeOf):
            return self._size(expr)
        if elements := self._elements(expr, "vload"):
            return tree.VectorLiteral(tuple(elements), type=expr.type)
        if addresses.is_element(expr) and (home := version.home_of(expr)):
            if home.scheme.through != "subscripts":
                return self._access(expr, home)
            if isinstance(layout := home.scheme.layout, Swizzle) and isinstance(expr, tree.Index):
                return self._swizzled_subscript(expr, layout)
        home = version.pointed_into(expr)
        if home and home.scheme.through == "pointers" and (moved := self._pointer(expr, home)):
            return moved
        if home and home.scheme.through == "base" and isinstance(expr, tree.AddressOf):
            # No access: the pointer keeps its value.
            operand = (
                tk.map_children(expr.operand, self._expr)
                if addresses.is_element(expr.operand)
                else self._expr(expr.operand)
            )
            return tk.typed(tk.update(expr, operand=tk.typed(operand)))
        changed = (
            self._call(expr) if isinstance(expr, tree.Call) else tk.map_children(expr, self._expr)
        )
        return expr if changed is expr else tk.typed(changed)

    def _elements(self, call: tree.Expr | None, stem: str) -> list[tree.Expr]:
        """Those of a `vloadN` or `vstoreN` in memory that is laid out anew."""
        if not isinstance(call, tree.Call) or not call.name.startswith(stem):
            return []
        length = vector_length(call)
        if not length or not (home := self._version.pointed_into(pointer := call.arguments[-1])):
            return []
        type_, address = addresses.pointee(pointer), addresses.of_pointer(pointer)
        whole = addresses.Term(tk.as_written(call.arguments[-2]), t.Array(type_, length))
        each = ([whole, addresses.Term(expression(str(n)), type_)] for n in range(length))
        places = (replace(address, terms=[*address.terms, *more]) for more in each)
        return [tk.copied(self._element(place, type_, home), {}) for place in places]

    def _stored(self, value: tree.Expr, elements: list[tree.Expr]) -> tree.Stmt:
        held = Variable(self._around.names.fork().fresh("stored"), value.type.plain)
        stores = (
            tk.statement(f"$to = $v.s{n:x};", to=each, v=held) for n, each in enumerate(elements)
        )
        return tree.Block((tk.declare(held, self._expr(value)), *stores))

    def _size(self, expr: tree.SizeOf) -> tree.Expr:
        """An array's size stays what the source says."""
        array = expr.operand and tk.as_written(expr.operand)
        if (
            expr.op == "sizeof"
            and array
            and isinstance(array.type, t.Array)
            and self._version.home_of(array)
        ):
            return expression("(size_t)$n", n=self._constants.size(array.type))
        return tk.visit.rebound(expr, self._symbols)

    def _call(self, original: tree.Call) -> tree.Call:
        if not original.callee:
            return tk.update(
                original, arguments=tuple([self._argument(a) for a in original.arguments])
            )
        changed = tk.map_children(original, self._expr)
        copy = self._around.copies.get(self._version.callees[original])
        if copy is None:
            return changed
        return copy.redirect(changed, lambda start: self._start(self._around.homes[start], None))

    def _argument(self, pointer: tree.Expr) -> tree.Expr:
        """A built-in works on the element that it is given."""
        home = self._version.pointed_into(pointer)
        if not home or home.scheme.through == "subscripts":
            return self._expr(pointer)
        element = self._element(addresses.of_pointer(pointer), addresses.pointee(pointer), home)
        return expression("&$e", e=element)

    def _access(self, access: tree.Expr, home: Home) -> tree.Expr:
        element = self._element(addresses.of_object(access), addresses.element_type(access), home)
        if isinstance(access, tree.Member):
            return tk.typed(replace(access, base=element, arrow=False))
        if isinstance(access, tree.Index):
            is_same = tk.as_written(access.base) is tk.as_written(element.base) and tk.as_written(
                access.index
            ) is tk.as_written(element.index)
            return (
                access
                if is_same
                else tk.typed(replace(access, base=element.base, index=element.index))
            )
        return element

    def _element(self, address: addresses.Address, type_: t.Type, home: Home) -> tree.Index:
        size, root = type_.size or 1, address.root
        start = _as_pointer_to(type_, self._expr(root))
        while isinstance(root, tree.Cast):
            root = tk.as_written(root.operand)
        is_block = (
            isinstance(root, tree.Name)
            and root.symbol is home.block
            and root.symbol in self._steady
        )
        if home.scheme.through == "pointers" or is_block:
            index = self._mapped(address.terms, size, home)
        else:
            pointer, start = start, self._start(home, type_)
            terms = [
                (1, expression("$p - $q", p=pointer, q=start)),
                *self._terms(address.terms, size),
            ]
            index = self._through_map(terms, size, home)
        return tk.typed(tree.Index(start, index))

    def _start(self, home: Home, type_: t.Type | None) -> tree.Expr:
        assert home.block and home.start
        is_named = home.block in self._steady
        start = expression(
            "$v", v=self._symbols.get(home.block, home.block) if is_named else home.start
        )
        return _as_pointer_to(type_ or addresses.pointee(expression("$v", v=home.start)), start)

    def _pointer(self, expr: tree.Expr, home: Home) -> tree.Expr | None:
        """Arithmetic that moves a pointer by whole periods of the map."""
        if pointers.is_null(expr) or pointers.is_inside_element(expr):
            return None
        type_ = addresses.pointee(tk.as_written(expr))
        flat = t.innermost(type_)
        size = flat.size or 1
        if isinstance(expr, tree.Assign) and expr.op != "=":
            index = addresses.Term(expr.value, type_, -1 if expr.op == "-=" else 1)
            pointer = self._expr(expr.target)
            if flat is type_:
                return expression(
                    f"$p {expr.op} $n",
                    p=pointer,
                    n=self._mapped([index._replace(sign=1)], size, home),
                )
            moved = expression(
                "$p + $n", p=_as_pointer_to(flat, pointer), n=self._mapped([index], size, home)
            )
            return expression("$p = $q", p=pointer, q=_as_pointer_to(type_, moved))
        address = addresses.of_pointer(expr)
        if all(self._constants.value(index.node) == 0 for index in address.terms):
            return None
        start = _as_pointer_to(flat, self._expr(address.root))
        moved = expression("$p + $n", p=start, n=self._mapped(address.terms, size, home))
        return _as_pointer_to(type_, moved)

    def _mapped(self, indices: list[addresses.Term], size: int, home: Home) -> tree.Expr:
        layout = home.scheme.layout
        if isinstance(layout, Skew) and indices:
            terms = stretched(
                indices, size, layout, self._around.values, self._constants, self._expr
            )
            if terms is not None:
                return _sum(terms)
        return self._through_map(self._terms(indices, size), size, home)

    def _through_map(self, terms: list[tuple[int, tree.Expr]], size: int, home: Home) -> tree.Expr:
        layout, index = home.scheme.layout, _sum(terms)
        assert not isinstance(layout, RowPadding)
        is_zero = self._constants.value(index) == 0
        return index if is_zero else tk.call(self._around.map_for(layout, size), index)

    def _terms(self, indices: list[addresses.Term], size: int) -> list[tuple[int, tree.Expr]]:
        return [
            (
                each.sign,
                expression(
                    "$i" + times(self._constants.size(each.unit) // size), i=self._expr(each.node)
                ),
            )
            for each in indices
        ]

    def _swizzled_subscript(self, access: tree.Index, layout: Swizzle) -> tree.Expr:
        size = access.type.size or 1
        rows = []
        for each in addresses.of_object(access).terms:
            count = self._constants.size(each.unit) // layout.row
            # Outer subscripts that move by whole cycles of the pattern do not matter to it.
            if count % (layout.span // layout.step):
                rows.append((each.sign, expression("$i" + times(count), i=self._expr(each.node))))
        text = f"$i ^ ($row{times(layout.step // size)} & {layout.span // size - 1})"
        index = expression(text, i=self._expr(access.index), row=_sum(rows))
        return tk.typed(replace(access, base=self._expr(access.base), index=index))


def _sum(terms: list[tuple[int, tree.Expr]]) -> tree.Expr:
    if not terms:
        return expression("0")
    (sign, first), *rest = terms
    first = first if sign > 0 else expression("-(long)$n", n=first)
    return reduce(
        lambda a, b: expression(f"$a {'+' if b[0] > 0 else '-'} $b", a=a, b=b[1]), rest, first
    )


def _as_pointer_to(type_: t.Type, pointer: tree.Expr) -> tree.Expr:
    own = addresses.pointee(pointer)
    wanted, given = type_.qualifiers, own.qualifiers
    if own == type_ and wanted.volatile <= given.volatile and given.const <= wanted.const:
        return pointer
    return expression("($T)$p", T=t.Pointer(type_), p=pointer)

"""Scalar replacement of the vectors and structs that differ between lanes.

    float2 p = points[i] * 2;      becomes      float2 whole = points[i];
                                                float p_x = whole.x * 2;
                                                float p_y = whole.y * 2;

What has no scalar form, such as an image read, is done whole, and its result is taken apart.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from cltrans.analysis import variables
from cltrans.analysis.uniformity import Uniformity, new_value
from cltrans.rewrite.scalarise import leaves
from cltrans.rewrite.scalarise.geometry import Geometry, can_write_out
from cltrans.rewrite.scalarise.leaves import as_type, is_divisible
from cltrans.rewrite.statements import as_one, carrying
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked, typed
from cltrans.syntax.check.operators import is_product
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import as_written, children, copied, find, map_children, update, walk

Parts = list[tree.Expr]


def scalarised(
    function: tree.Function,
    shapes: Uniformity,
    names: Names,
    *,
    memory: bool = False,
    geometry: bool = False,
) -> tree.Function:
    """The function must be `predicable`, and `shapes` says what differs in it.

    With `memory`, small elements that lie side by side are loaded and stored member by member.
    With `geometry`, `dot` and its kin are written out, which may change their last bits.
    """
    if not any(isinstance(e.type, t.Vector | t.Record) for e in find(function, tree.Expr)):
        return function
    assert function.body
    body = _Splitter(function, shapes, names, memory, geometry).sequence(function.body.statements)
    return checked(replace(function, body=tree.Block(tuple(body))))


def _kept_whole(function: tree.Function) -> set[Symbol]:
    kept = set[Symbol](variables.escaping(function)) | {p.symbol for p in function.parameters}
    for node in walk(function):
        if isinstance(node, tree.Switch):
            kept |= variables.used(node) | set(variables.declared(node))
        elif isinstance(node, tree.For) and node.step:
            kept |= variables.assigned(node.step)
        elif isinstance(node, tree.Declaration) and (node.definition or node.specifiers):
            kept |= {each.symbol for each in node.declarators}
        elif (isinstance(node, tree.Index) and isinstance(node.base.type, t.Vector)) or (
            isinstance(node, tree.Member)
            and isinstance(node.base.type, t.Vector)
            and not leaves.selected(node)
        ):
            kept |= variables.used(node.base)
    return kept


def _has_a_load_in_its_address(cell: tree.Expr) -> bool:
    inner = (x for each in children(variables.outermost(cell)) for x in walk(each))
    return any(
        isinstance(each, tree.Index | tree.Dereference)
        or (isinstance(each, tree.Member) and each.arrow)
        or (
            isinstance(each, tree.Call)
            and any(isinstance(x.type, t.Pointer) for x in each.arguments)
        )
        for each in inner
    )


class _Splitter:
    def __init__(
        self,
        function: tree.Function,
        shapes: Uniformity,
        names: Names,
        memory: bool,
        geometry: bool,
    ) -> None:
        self._shapes, self._names, self._splits_memory = shapes, names, memory
        self._geometry = Geometry(names, self._emit) if geometry else None
        self._out: list[tree.Stmt] | None = []  # None in a loop's head, which takes no statements
        self._parts: dict[Symbol, list[Variable]] = {}
        kept = _kept_whole(function)
        for each in variables.declared(function):
            is_wanted = shapes.of_variable(each).is_varying and is_divisible(each.type)
            if (
                is_wanted
                and each not in kept
                and not (each.attributes or each.type.qualifiers.volatile)
            ):
                const = t.Qualifiers(const=each.type.qualifiers.const)
                self._parts[each] = [
                    Variable(names.fresh("_".join([each.name, *path])), type_.qualified(const))
                    for path, type_ in leaves.leaves(each.type)
                ]

    def sequence(self, statements: Sequence[tree.Stmt]) -> list[tree.Stmt]:
        outer, result = self._out, []
        for each in statements:
            self._out = emitted = list[tree.Stmt]()
            last = self._statement(each)
            result += carrying(each, [*emitted, *last])
        self._out = outer
        return result

    def _statement(self, node: tree.Stmt) -> list[tree.Stmt]:
        match node:
            case tree.Block():
                return [update(node, statements=tuple(self.sequence(node.statements)))]
            case tree.Declaration(declarators=(only,)) if only.symbol in self._parts:
                own = self._parts[only.symbol]
                if only.initializer is None:
                    # Real kernels store a `.w` that they never set. Drivers tend to give them 0.
                    return [declare(each, expression("0")) for each in own]
                return [
                    declare(*pair) for pair in zip(own, self._split(only.initializer), strict=True)
                ]
            case tree.ExprStmt(expr=tree.Assign() | tree.Increment() as write) if is_divisible(
                write.type
            ):
                return self._write(write)
            case tree.ExprStmt(expr=tree.Call() as store) if cells := self._cells(store, True):
                return self._stored(cells, store.arguments[0])
            case tree.Loop():
                return [self._loop(node)]
            case tree.Switch():
                return [node]
        return [map_children(node, self._child)]

    def _child(self, node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Expr):
            return self._whole(node)
        if isinstance(node, tree.Stmt):
            return as_one(self.sequence([node]))
        return map_children(node, self._child) if isinstance(node, tree.Declarator) else node

    def _loop(self, loop: tree.Loop) -> tree.Stmt:
        start = self.sequence([loop.start]) if isinstance(loop, tree.For) and loop.start else []
        first = start.pop() if len(start) == 1 else None
        outer, self._out = self._out, None
        result = map_children(
            replace(loop, start=None) if isinstance(loop, tree.For) else loop, self._child
        )
        self._out = outer
        result = replace(result, start=first) if isinstance(result, tree.For) else result
        return tree.Block((*start, replace(result, origin=None))) if start else result

    def _write(self, write: tree.Assign | tree.Increment) -> list[tree.Stmt]:
        value = new_value(write)
        if self._is_made_of_parts(value) and (cells := self._cells(write.target, is_store=True)):
            return self._stored(cells, value)
        if variables.root_variable(write.target) not in self._parts:
            if write.op != "=" and not self._is_made_of_parts(value):
                return [tree.ExprStmt(self._whole(write))]
            return [statement("$a = $b;", a=self._whole(write.target), b=self._whole(value))]
        targets, values = self._split(write.target), self._split(value)
        written = [variables.used(each) for each in targets]
        # As in `v = v.yx`, a later part may need what an earlier one overwrites.
        values = [
            self._held("new", each)
            if any(variables.used(each) & earlier for earlier in written[:n])
            else each
            for n, each in enumerate(values)
        ]
        return [statement("$a = $b;", a=a, b=b) for a, b in zip(targets, values, strict=True)]

    def _cells(self, access: tree.Expr, is_store: bool = False) -> Parts | None:
        """The scalars in memory behind `p[i]` or `vload3(i, p)`, if the lanes' are in a row."""
        if not self._splits_memory or self._out is None:
            return None
        found = leaves.cells(access, self._shapes, is_store)
        if found and is_store and _has_a_load_in_its_address(found[0]):
            return None  # storing one cell could move the next
        return found and [copied(self._whole(each), {}) for each in found]

    def _stored(self, cells: Parts, value: tree.Expr) -> list[tree.Stmt]:
        values = [self._held("new", each) for each in self._split(value)]
        return [statement("$a = $b;", a=a, b=b) for a, b in zip(cells, values, strict=True)]

    def _is_written_out(self, expr: tree.Expr) -> bool:
        is_wanted = self._geometry and self._out is not None and can_write_out(expr)
        return bool(is_wanted) and not self._shapes.of(expr).is_uniform

    def _written_out(self, expr: tree.Expr) -> Parts:
        assert self._geometry and isinstance(expr, tree.Call)
        return self._geometry.parts(expr, [self._split(each) for each in expr.arguments])

    def _emit(self, node: tree.Stmt) -> None:
        assert self._out is not None
        self._out.append(node)

    def _whole(self, expr: tree.Expr) -> tree.Expr:
        """The same value in the same type."""
        if self._is_written_out(expr):
            return leaves.joined(expr.type, self._written_out(expr))
        if self._is_made_of_parts(expr):
            return leaves.joined(expr.type, self._split(expr))
        match expr:
            case tree.Call(name="any" | "all", callee=None, arguments=(tested,)) if (
                self._is_made_of_parts(tested)
            ):
                join = f"$a {'|' if expr.name == 'any' else '&'} $b"
                bits = reduce(lambda a, b: expression(join, a=a, b=b), self._split(tested))
                return expression("$bits < 0", bits=bits)
        if isinstance(expr, tree.SizeOf):
            return expr
        changed = map_children(expr, self._whole)
        return expr if changed is expr else typed(changed)

    def _is_made_of_parts(self, expr: tree.Expr) -> bool:
        if isinstance(expr, tree.Name):
            return expr.symbol in self._parts
        if isinstance(expr, tree.Member):
            is_of_parts = (
                not expr.arrow
                and is_divisible(expr.base.type)
                and self._is_made_of_parts(expr.base)
            )
            return is_of_parts and leaves.selected(expr) is not None
        if not is_divisible(expr.type) or self._shapes.of(expr).is_uniform:
            return False
        if self._is_written_out(expr):
            return True
        return leaves.is_by_component(expr) or self._items(expr) is not None

    def _items(self, expr: tree.Expr) -> Sequence[tree.Expr] | None:
        """What a literal or a list is made of, if it spells out every leaf in order."""
        values = expr.initializer if isinstance(expr, tree.CompoundLiteral) else expr
        if leaves.is_spread_bool(values):
            return None
        if isinstance(values, tree.VectorLiteral):
            return values.parts
        if isinstance(values, tree.Convert) and isinstance(values.operand.type, t.Scalar):
            return [values.operand]
        if not isinstance(values, tree.InitList) or any(
            isinstance(i, tree.Designated) for i in values.items
        ):
            return None
        given = [leaf for item in values.items for _, leaf in leaves.leaves(item.type)]
        is_whole = given == [leaf for _, leaf in leaves.leaves(values.type)]
        return (
            values.items
            if is_whole
            and all(is_divisible(i.type) or not leaves.members(i.type) for i in values.items)
            else None
        )

    def _split(self, expr: tree.Expr) -> Parts:
        """One expression for each leaf, of exactly its type."""
        if isinstance(expr, tree.Member) and self._is_made_of_parts(expr):
            return self._picked(expr)
        if not isinstance(expr.type, t.Vector | t.Record):
            return [as_type(self._whole(as_written(expr)), expr.type)]
        if isinstance(expr, tree.Name) and expr.symbol in self._parts:
            return [expression("$v", v=each) for each in self._parts[expr.symbol]]
        if (items := self._items(expr)) is not None:
            return self._listed(items, expr.type)
        if self._is_written_out(expr):
            return self._written_out(expr)
        if cells := self._cells(expr):
            return [self._held("part", each) for each in cells]
        if (
            isinstance(expr, tree.Member)
            and leaves.selected(expr)
            and not expr.arrow
            and self._cells(expr.base)
        ):
            return self._picked(expr)
        if not self._is_made_of_parts(expr):
            return [copied(each, {}) for each in leaves.reached(self._kept(expr))]
        count = len(leaves.leaves(expr.type))
        operands = [self._spread(c, count) for c in children(expr) if isinstance(c, tree.Expr)]
        return [leaves.component(expr, list(column)) for column in zip(*operands, strict=True)]

    def _picked(self, member: tree.Member) -> Parts:
        parts, positions = self._split(member.base), leaves.selected(member) or []
        return [copied(self._apart(parts[n], positions.count(n) > 1), {}) for n in positions]

    def _listed(self, items: Sequence[tree.Expr], type_: t.Type) -> Parts:
        if len(items) == 1 and isinstance(type_, t.Vector) and isinstance(items[0].type, t.Scalar):
            value = self._whole(as_written(items[0]))
            value = self._apart(as_type(value, type_.element), is_repeated=True)
            return [copied(value, {}) for _ in range(type_.length)]
        return [self._apart(part, False) for item in items for part in self._split(item)]

    def _spread(self, operand: tree.Expr, count: int) -> Parts:
        if isinstance(operand.type, t.Vector):
            return self._split(operand)
        value = self._apart(self._split(operand)[0], is_repeated=True)
        return [copied(value, {}) for _ in range(count)]

    def _apart(self, value: tree.Expr, is_repeated: bool) -> tree.Expr:
        """A product that was not fused with a sum as part of a vector must not be now."""
        is_simple = all(
            isinstance(n, tree.Name | tree.Literal | tree.Cast | tree.Convert | tree.Unary)
            for n in walk(value)
        )
        if not is_product(value) and (is_simple or not is_repeated):
            return value
        if self._out is None and is_product(value) and isinstance(value.type, t.Scalar):
            return expression("(($V)($v)).x", V=t.Vector(value.type, 2), v=value)
        return self._held("part", value)

    def _kept(self, expr: tree.Expr) -> tree.Expr:
        """A whole value whose members can be named."""
        value = self._whole(expr)
        if isinstance(value, tree.InitList):
            value = typed(tree.CompoundLiteral(value, type=expr.type.plain))
        is_variable = variables.root_variable(value) and not any(find(value, tree.Index))
        return value if is_variable else self._held("whole", value)

    def _held(self, name: str, value: tree.Expr) -> tree.Expr:
        if self._out is None:
            return value
        variable = Variable(self._names.fresh(name), value.type.plain)
        self._out.append(declare(variable, value))
        return expression("$v", v=variable)

"""Declarations, assignments and calls, for all lanes."""

from dataclasses import replace

from cltrans.analysis.effects import may_trap
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.uniformity import new_value
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import typed
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import as_written, map_children

from ..forms import has_vector
from .addresses import run_of
from .lanes import Lanes, Mask
from .memory import Memory
from .values import CallClone, Values


class Assignments:
    def __init__(self, lanes: Lanes, call_clone: CallClone) -> None:
        self._lanes, self._call_clone = lanes, call_clone
        self.memory = Memory(lanes)

    def values(self, mask: Mask | None) -> list[Values]:
        """A translator for each part."""
        lanes = self._lanes
        return [Values(lanes, self.memory, self._call_clone, part, mask) for part in lanes.parts]

    def declaration(self, node: tree.Declaration, mask: Mask | None) -> None:
        lanes = self._lanes
        varying = [d for d in node.declarators if lanes.shapes.of_variable(d.symbol).is_varying]
        if not varying:
            lanes.out.append(node)
        elif node.definition:
            stored = [
                tree.Declarator(symbol)
                for each in node.declarators
                for symbol in (self._aggregate(each, node) if each in varying else (each.symbol,))
            ]
            lanes.out.append(replace(node, declarators=tuple(stored)))
        elif any(word.startswith("__attribute__") for word in node.specifiers):
            raise Obstacle("a variable with an attribute cannot be held once for each lane", node)
        else:
            (only,) = varying
            stores = lanes.allocate(only.symbol, node)
            for values, store in zip(self.values(mask), stores, strict=True):
                self.initialize(store, only.initializer, values)

    def _aggregate(self, declarator: tree.Declarator, at: tree.Node) -> tuple[Variable, ...]:
        stores = self._lanes.allocate(declarator.symbol, at)
        if not isinstance(stores[0].type, t.Array):
            raise Obstacle("define this enum apart from its variable", at)
        return stores

    def initialize(self, store: Variable, value: tree.Expr | None, values: Values) -> None:
        """Declare one part of a varying variable."""
        lanes = self._lanes
        if isinstance(store.type, t.Vector):
            while isinstance(value, tree.InitList):
                value = value.items[0] if value.items else None
            # Inactive lanes flow through arithmetic, so they must hold something.
            filled = values.operand(value) if value else expression("0")
            lanes.out.append(declare(store, filled))
        elif value and (isinstance(value, tree.InitList) or isinstance(value.type, t.Array)):
            if values.mask:
                value = self._evaluated_ahead(value, values)
            each = tuple(lanes.view(value, values.part, lane) for lane in range(lanes.count))
            lanes.out.append(declare(store, tree.InitList(each)))
        else:
            lanes.out.append(declare(store))
            if value:
                assert isinstance(store.type, t.Array)
                stand_in = Variable(store.name, store.type.element)
                lanes.storage[stand_in] = (store,) * len(lanes.parts)
                values.by_lane.run(statement("$x = $v;", x=stand_in, v=value))

    def _evaluated_ahead(self, value: tree.Expr, values: Values) -> tree.Expr:
        """An initialiser for all lanes, whose loads and divisions only active lanes have made."""
        lanes = self._lanes
        if lanes.shop.effects.is_safe(value) or lanes.shapes.of(value).is_uniform:
            return value
        if isinstance(value, tree.InitList | tree.Designated):
            return map_children(value, lambda item: self._evaluated_ahead(item, values))
        item = Variable(lanes.names.fresh("item"), value.type.plain)
        is_vector = has_vector(item.type)
        store = Variable(
            item.name,
            lanes.vector_type(item.type) if is_vector else t.Array(item.type, lanes.count),
        )
        lanes.storage[item] = (store,) * len(lanes.parts)
        self.initialize(store, value, values)
        return expression("$v", v=item)

    def effect(self, node: tree.ExprStmt, mask: Mask | None) -> None:
        """An assignment, an increment or a call that writes."""
        expr = node.expr
        if expr is None:
            return
        if self._lanes.shapes.runs_once(expr):
            self._lanes.out.append(node)
            return
        for values in self.values(mask):
            lowered = None
            if isinstance(expr, tree.Assign | tree.Increment):
                lowered = self._write(expr, node, values)
            elif isinstance(expr, tree.Call) and expr.callee:
                clone = self._call_clone(values, expr)
                lowered = tree.ExprStmt(clone) if clone else None
            if lowered:
                self._lanes.out.append(lowered)
            else:
                values.by_lane.run(node)

    def _write(
        self, write: tree.Assign | tree.Increment, node: tree.ExprStmt, values: Values
    ) -> tree.Stmt | None:
        if run := run_of(write.target, self._lanes.shapes):
            stored = values.vector(new_value(write))
            return tree.ExprStmt(self.memory.access(run, values.part, values.mask, stored))
        store = self._lanes.vector_of(write.target, values.part)
        if store is None:
            return None
        target, value = store, new_value(write)
        if values.mask and write in self._lanes.shapes.masked_writes:
            active = expression("$m", m=values.mask[values.part])
            result = values.blend(target, values.vector(value), active)
        else:
            result = values.operand(value)
            keeps_form = write.op != "=" and as_written(value) is value and not may_trap(value)
            if (
                keeps_form
                and isinstance(result, tree.Binary)
                and isinstance(result.left, tree.Name | tree.Index)
            ):
                origin = write.origin if isinstance(write, tree.Assign) else None
                compound = tree.Assign(f"{result.op}=", target, result.right, origin=origin)
                return replace(node, expr=typed(compound))
        origin = write.origin if write.op == "=" else None
        return replace(node, expr=typed(tree.Assign("=", target, result, origin=origin)))

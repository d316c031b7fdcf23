"""Declarations, assignments and calls, for all lanes."""

from collections.abc import Sequence
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, Variable, expression, statement, tree
from cltrans.toolkit import types as t

from ..forms import has_vector
from .addresses import interleaved, strided
from .expressions import CallClone, Vectorizer
from .lanes import Lanes, Mask
from .memory import Memory
from .support import any_lane


class Assignments:
    def __init__(self, lanes: Lanes, call_clone: CallClone) -> None:
        self._lanes, self._call_clone = lanes, call_clone
        self.memory = Memory(lanes)

    def vectorizers(self, mask: Mask | None) -> list[Vectorizer]:
        """One for each part."""
        lanes = self._lanes
        return [
            Vectorizer(lanes, self.memory, self._call_clone, part, mask) for part in lanes.parts
        ]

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
            if mask and only.initializer and self._may_stray_after_a_part(only.initializer):
                raise Obstacle(
                    "this call may write what its arguments read; load those first", node
                )
            stores = lanes.allocate(only.symbol, node)
            for vectorizer, store in zip(self.vectorizers(mask), stores, strict=True):
                self.initialize(store, only.initializer, vectorizer)

    def _aggregate(self, declarator: tree.Declarator, at: tree.Node) -> tuple[Variable, ...]:
        stores = self._lanes.allocate(declarator.symbol, at)
        if not isinstance(stores[0].type, t.Array):
            raise Obstacle("define this enum apart from its variable", at)
        return stores

    def initialize(self, store: Variable, value: tree.Expr | None, vectorizer: Vectorizer) -> None:
        """Declare one part of a varying variable."""
        lanes = self._lanes
        if isinstance(store.type, t.Vector):
            while isinstance(value, tree.InitList):
                value = value.items[0] if value.items else None
            # Inactive lanes flow through arithmetic, so they must hold something.
            filled = vectorizer.operand(value) if value else expression("0")
            lanes.out.append(tk.declare(store, filled))
        elif value and (isinstance(value, tree.InitList) or isinstance(value.type, t.Array)):
            if vectorizer.mask:
                value = self._evaluated_ahead(value, vectorizer)
            each = tuple(lanes.view(value, vectorizer.part, lane) for lane in range(lanes.count))
            lanes.out.append(tk.declare(store, tree.InitList(each)))
        else:
            assert isinstance(store.type, t.Array)
            # PoCL 7's compiler can crash on a pointer that a mask leaves unset.
            is_zeroed = isinstance(store.type.element, t.Pointer) and (vectorizer.mask or not value)
            zeros = tree.InitList((expression("0"),)) if is_zeroed else None
            lanes.out.append(tk.declare(store, zeros))
            if value:
                target = lanes.stand_in(store, store.type.element)
                vectorizer.by_lane.run(statement("$x = $v;", x=target, v=value))

    def _evaluated_ahead(self, value: tree.Expr, vectorizer: Vectorizer) -> tree.Expr:
        """An initialiser for all lanes, whose loads and divisions only active lanes have made."""
        lanes = self._lanes
        if lanes.codegen.effects.is_safe(value) or lanes.shapes.of(value).is_uniform:
            return value
        if isinstance(value, tree.InitList | tree.Designated):
            return tk.map_children(value, lambda item: self._evaluated_ahead(item, vectorizer))
        type_ = value.type.plain
        held = lanes.vector_type(type_) if has_vector(type_) else t.Array(type_, lanes.count)
        store = Variable(lanes.names.fresh("item"), held)
        self.initialize(store, value, vectorizer)
        return lanes.stand_in(store, type_)

    def interleaved_stores(self, statements: Sequence[tree.Stmt]) -> int:
        """Emit the leading statements as wide stores if they leave no gaps. Gives their number."""
        lanes = self._lanes
        writes = (
            [] if lanes.codegen.target.needs_aligned_vectors else interleaved(statements, lanes)
        )
        if not (writes and (first := strided(writes[0].target, lanes.shapes))):
            return 0
        for vectorizer in self.vectorizers(None):
            for each in writes:
                vectorizer.by_lane.count(each.target)  # its shuffles cost about as much
            stored = [vectorizer.vector(each.value) for each in writes]
            lanes.out.append(
                tree.ExprStmt(self.memory.interleaved_store(first, vectorizer.part, stored))
            )
        return len(writes)

    def effect(self, node: tree.ExprStmt, mask: Mask | None) -> None:
        """An assignment, an increment or a call that writes."""
        expr = node.expr
        if expr is None:
            return
        if self._lanes.shapes.runs_once(expr):
            self._lanes.out.append(node)
            return
        may_stray = mask and self._may_stray_after_a_part(expr)
        for vectorizer in self.vectorizers(mask):
            if may_stray and vectorizer.part:
                with self._lanes.collecting() as lowered:
                    self._effect_in_part(expr, node, vectorizer)
                test = tk.call(any_lane(self._lanes.codegen) or "any", vectorizer.active)
                self._lanes.out.append(tree.If(test, tree.Block(tuple(lowered))))
            else:
                self._effect_in_part(expr, node, vectorizer)

    def _may_stray_after_a_part(self, expr: tree.Expr) -> bool:
        """Whether one part's store may change an address or a divisor that no mask guards."""
        effects, shapes = self._lanes.codegen.effects, self._lanes.shapes

        def rests_on_a_load(node: tree.Expr) -> bool:
            if isinstance(node, tree.Call) and (helper := effects.definition(node)):
                # The clone of one that writes tests its own mask.
                return effects.of(helper) & (Effect.READS | Effect.WRITES) == Effect.READS
            is_use = isinstance(node, tree.Index | tree.Dereference | tree.Member | tree.Call)
            is_unmasked = (is_use or tk.effects.may_trap(node)) and shapes.of(node).is_uniform
            return is_unmasked and any(
                Effect.READS in effects.of(x) for x in tk.visit.children(node)
            )

        is_at_risk = len(self._lanes.parts) > 1 and Effect.WRITES in effects.of(expr)
        return is_at_risk and any(map(rests_on_a_load, tk.find(expr, tree.Expr)))

    def _effect_in_part(self, expr: tree.Expr, node: tree.ExprStmt, vectorizer: Vectorizer) -> None:
        lowered = None
        if isinstance(expr, tree.Assign | tree.Increment):
            lowered = self._write(expr, node, vectorizer)
        elif isinstance(expr, tree.Call) and expr.callee:
            clone = self._call_clone(vectorizer, expr)
            lowered = tree.ExprStmt(clone) if clone else None
        if lowered:
            self._lanes.out.append(lowered)
        else:
            vectorizer.by_lane.run(node)

    def _write(
        self, write: tree.Assign | tree.Increment, node: tree.ExprStmt, vectorizer: Vectorizer
    ) -> tree.Stmt | None:
        if square := self.memory.in_squares.get((write.target, vectorizer.part)):
            value = vectorizer.vector(tk.uniformity.new_value(write))
            return statement("$a = $v;", a=square, v=value)
        if (access := strided(write.target, self._lanes.shapes)) and access.stride == 1:
            stored = vectorizer.vector(tk.uniformity.new_value(write))
            return tree.ExprStmt(
                self.memory.contiguous(access, vectorizer.part, vectorizer.mask, stored)
            )
        store = self._lanes.vector_of(write.target, vectorizer.part)
        if store is None:
            return None
        target, value = store, tk.uniformity.new_value(write)
        if vectorizer.mask and write in self._lanes.shapes.masked_writes:
            if op := _mask_operator(write):
                return replace(node, expr=expression(f"$v {op} $m", v=target, m=vectorizer.active))
            result = vectorizer.blend(target, vectorizer.vector(value), vectorizer.active)
        else:
            result = vectorizer.operand(value)
            keeps_form = (
                write.op != "=" and tk.as_written(value) is value and not tk.effects.may_trap(value)
            )
            if (
                keeps_form
                and isinstance(result, tree.Binary)
                and isinstance(result.left, tree.Name | tree.Index)
            ):
                origin = write.origin if isinstance(write, tree.Assign) else None
                compound = tree.Assign(f"{result.op}=", target, result.right, origin=origin)
                return replace(node, expr=tk.typed(compound))
        origin = write.origin if write.op == "=" else None
        return replace(node, expr=tk.typed(tree.Assign("=", target, result, origin=origin)))


def _mask_operator(write: tree.Assign | tree.Increment) -> str | None:
    """`n++` under a mask is `n -= mask`, since active lanes are -1. That beats a `select`."""
    is_by_one = isinstance(write, tree.Increment) or (
        write.value.type == t.INT and tk.integer_value(write.value) == 1
    )
    counts = is_by_one and write.target.type.plain == t.INT
    return {"++": "-=", "+=": "-=", "--": "+=", "-=": "+="}.get(write.op) if counts else None

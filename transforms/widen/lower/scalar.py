"""The fallback: what has no vector form runs once for each active lane."""

from collections.abc import Callable
from itertools import islice

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, Variable, expression, statement, tree
from cltrans.toolkit import types as t

from .. import forms
from ..tally import count_arithmetic
from .lanes import Lane, Lanes, Mask, N

_SHORT = 12  # nodes; a longer expression is not written out for each lane


class LaneByLane:
    def __init__(
        self,
        lanes: Lanes,
        part: int,
        mask: Mask | None,
        direct: Callable[[tree.Expr], tree.Expr | None],
    ) -> None:
        self._lanes, self._part, self._mask, self._direct = lanes, part, mask, direct

    def run(self, code: tree.Stmt) -> None:
        """Emit a statement for each active lane."""
        if isinstance(code, tree.ExprStmt) and code.expr:
            code = tree.ExprStmt(self._around_vectors(code.expr))
        self._note(code)
        self._loop(lambda lane: self._lanes.view(code, self._part, lane))

    def vector(self, expr: tree.Expr) -> tree.Expr:
        """The vector of a scalar expression's values, zero in inactive lanes if it is unsafe."""
        lanes, part = self._lanes, self._part
        expr = self._around_vectors(expr)
        self._note(expr)
        if isinstance(expr, tree.Convert) or expr.type == t.BOOL:
            cast = "(bool)$e" if expr.type == t.BOOL else "($T)$e"
            expr = expression("(int)" * (expr.type == t.BOOL) + cast, T=expr.type, e=expr)
        type_, nodes = lanes.vector_type(expr.type), list(tk.walk(expr))
        if len(nodes) <= _SHORT and not any(isinstance(node, tree.Call) for node in nodes):
            values = [lanes.view(expr, part, lane) for lane in range(lanes.count)]
            if self._mask and not lanes.codegen.effects.is_safe(expr):
                values = [
                    expression("$on ? $v : 0", on=lanes.component(self._mask[part], lane), v=value)
                    for lane, value in enumerate(values)
                ]
            return tk.typed(tree.VectorLiteral(tuple(values), type=type_))
        result = Variable(lanes.names.fresh("each"), type_)
        lanes.out.append(tk.declare(result, expression("0")))
        self._loop(
            lambda lane: statement(
                "$r = $v;", r=lanes.component(result, lane), v=lanes.view(expr, part, lane)
            )
        )
        return expression("$r", r=result)

    def _loop(self, code: Callable[[Lane], tree.Stmt]) -> None:
        self._lanes.out.append(self._lanes.for_each_lane(self._part, self._mask, code))

    def _around_vectors(self, node: N) -> N:
        """Compute on vectors what can be, and leave the rest to refer to the results."""
        target = node.target if isinstance(node, tree.Assign | tree.Increment) else None

        def operand(child: tree.Expr) -> tree.Expr:
            shape = self._lanes.shapes.of(child)
            if not shape.is_varying or isinstance(tk.as_written(child), tree.Name):
                return child
            # An object must stay one, and a product must stay where it may be fused.
            stays = child is target or isinstance(node, tree.AddressOf)
            stays |= forms.is_sum(node) and tk.operators.is_product(child)
            vector = None if stays or child.type == t.BOOL else self._direct(child)
            if vector is None:
                return self._around_vectors(child)
            is_index = isinstance(node, tree.Index) and child is node.index
            held = self._lanes.held("index" if is_index else "value", vector)
            return self._lanes.stand_in(held, child.type.plain)

        return tk.map_children(node, operand)

    def _note(self, code: tree.Node) -> None:
        lanes, codegen = self._lanes, self._lanes.codegen
        if codegen.effects.of(code) & Effect.COLLECTIVE:
            raise Obstacle("the lanes would reach a barrier here one by one; "
                           "move it out of this helper or switch", code)  # fmt: skip
        self.count(code)
        located = (node for node in tk.walk(code) if node.origin)
        lanes.tally.per_lane |= dict.fromkeys(islice(located, 1))

    def count(self, code: tree.Node) -> None:
        """Add the code to the tally, as work that each lane does by itself."""
        lanes, codegen = self._lanes, self._lanes.codegen
        if lanes.weight:
            varying = self._varying(code)
            lanes.tally.lane_operations += count_arithmetic(
                varying, codegen.effects, codegen.scalar_operations
            )

    def _varying(self, code: tree.Node) -> list[tree.Node]:
        """The calls, and the nodes that hold a varying variable."""
        nodes, holding = list(tk.walk(code)), set[tree.Node]()
        for node in reversed(nodes):
            is_held = isinstance(node, tree.Name) and node.symbol in self._lanes.storage
            if is_held or not holding.isdisjoint(tk.visit.children(node)):
                holding.add(node)
        return [node for node in nodes if node in holding or isinstance(node, tree.Call)]

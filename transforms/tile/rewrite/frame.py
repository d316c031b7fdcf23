"""What all the code of one new kernel refers to: its block, its lanes and its ids."""

from collections.abc import Sequence
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import (
    Polynomial,
    Value,
    Variable,
    expression,
    places,
    polynomials,
    tree,
    types,
)

from ..analyse.ranges import Atom
from ..shapes import Shape
from .outline import Outline
from .spelling import Spellings, spelled

_CONST_INT = types.INT.qualified(types.Qualifiers(const=True))


class Frame:
    def __init__(
        self, outline: Outline, shape: Shape, target: tk.Target, regridding: tk.regrid.Regridding
    ) -> None:
        self.outline, self.shape, self.target = outline, shape, target
        self.tiling, self.domain = outline.tiling, outline.domain
        self.is_alone = target.runs_groups_on_one_thread  # a group is one work-item
        self.prologue: list[tree.Stmt] = []
        self._names, self._regridding = outline.names.fork(), regridding
        self._variables: dict[str, Variable] = {}
        self._passed: dict[Value, Variable] = {}
        self.sides = shape.sides(self.tiling)
        self.order = [*self.sides, *(each for each in range(3) if each not in self.sides)]
        self.lx, self.ly = (
            self._constant(f"l{'xy'[n]}", expression(f"get_local_id({n})")) for n in range(2)
        )
        self.lane = self._constant(
            "lane", expression("$y * $n + $x", y=self.ly, n=shape.group[0], x=self.lx)
        )
        used = self.domain.values.used_dimensions
        self.firsts = {d: self._first(at, d) for at, d in enumerate(self.order) if d in used}

    def variable(self, name: str, or_else: str = "") -> Variable:
        """An `int` of the pass's own. Scopes that do not nest may each declare it."""
        if name not in self._variables:
            chosen = name if self._names.is_free(name) else or_else or name
            self._variables[name] = Variable(self._names.fresh(chosen), types.INT)
        return self._variables[name]

    def fresh(self, name: str, type_: types.Type, *attributes: str) -> Variable:
        return Variable(self._names.fresh(name), type_, attributes)

    def passed(self, role: str, along: int, value: Value) -> Variable:
        """One end of a box."""
        if value not in self._passed:
            name = f"{self.outline.labels[self.domain.ids[along]]}_{role}"
            given = self._regridding.passed(f"{role}_{'xyz'[along]}", value)
            self._passed[value] = self._constant(name, given)
        return self._passed[value]

    def end(self, along: int) -> Variable:
        return self.passed("end", along, self.domain.box.ends[along])

    def spelled(self, value: Polynomial, given: Spellings | None = None) -> tree.Expr:
        return spelled(
            value, {**self.outline.variables, **(given or {})}, self.domain.memory.kernel
        )

    def at_corner(
        self,
        test: Polynomial,
        holds: bool,
        trips: Sequence[Atom] = (),
        fixed: Spellings | None = None,
    ) -> tree.Expr:
        """A linear test, for the item and the `trips` in which it is likeliest to hold, or to fail.

        The ids that are `fixed` keep their own values.
        """
        if not (bound := polynomials.operation_of(test, "<=")):
            return self.spelled(test)
        room, given = bound.operands[1], dict(fixed or {})

        def is_last(atom: Atom) -> bool:
            return ((room.split(atom)[0].constant or 0) > 0) == holds

        values = {x: self.domain.trips[x] - 1 if is_last(x) else polynomials.ZERO for x in trips}
        for along, side in self.sides.items():
            id_, first = self.domain.ids[along], self.firsts[along]
            if id_ not in given and is_last(id_):
                given[id_] = expression("min($a + $n, $end)", a=first, n=side, end=self.end(along))
                values[id_] = id_.value - 1
            given.setdefault(id_, first)
        moved = replace(bound, operands=(bound.operands[0], room.substituted(values)))
        return self.spelled(moved.value, given)

    def trips(self, loop: places.Loop, more: int = 0) -> tree.Expr:
        return self.spelled(self.domain.trips[loop.trip] + more)

    def counted(
        self,
        counter: Variable,
        count: tree.Expr | int,
        body: Sequence[tree.Stmt],
        unroll: str | None = "",
    ) -> list[tree.Stmt]:
        """A loop from 0. A GPU keeps an array in registers only if its loops are unrolled."""
        if count == 1:
            once = tk.rewrite(tree.Block(tuple(body)), lambda node: _zeroed(node, counter))
            return self.scoped(once.statements)
        loop = tk.statement(
            "for (int $n = 0; $n < $count; $n++) $body;", n=counter, count=count, body=list(body)
        )
        hints = () if self.is_alone or unroll is None else (f"#pragma unroll {unroll}".strip(),)
        return [replace(loop, hints=hints)]  # type: ignore[call-arg]

    def scoped(self, body: Sequence[tree.Stmt]) -> list[tree.Stmt]:
        declares = any(isinstance(each, tree.Declaration) for each in body)
        return [tree.Block(tuple(body))] if declares else list(body)

    def barrier(self) -> list[tree.Stmt]:
        return [] if self.is_alone else tk.statements("barrier(CLK_LOCAL_MEM_FENCE);")

    def _first(self, at: int, along: int) -> Variable:
        """The block's least id."""
        begin = self._regridding.passed(f"begin_{'xyz'[along]}", self.domain.box.begins[along])
        text = f"(int)($begin + get_group_id({at}) * $side)"
        value = expression(text, begin=begin, side=self.sides.get(along, 1))
        id_ = self.domain.ids[along]
        if along in self.sides:
            return self._constant(f"first_{self.outline.labels[id_]}", value)
        self.prologue.append(tk.declare(self.outline.variables[id_], value))
        return self.outline.variables[id_]

    def _constant(self, name: str, value: tree.Expr) -> Variable:
        variable = self.fresh(name, _CONST_INT)
        self.prologue.append(tk.declare(variable, value))
        return variable


def _zeroed(node: tree.Node, counter: Variable) -> tree.Node:
    return expression("0") if isinstance(node, tree.Name) and node.symbol is counter else node

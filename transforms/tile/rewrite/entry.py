"""The new kernel: an outline's parts in one shape, with the tiles filled between them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from cltrans import toolkit as tk
from cltrans.toolkit import (
    Variable,
    expression,
    places,
    statement,
    tree,
    types,
)

from ..analyse.operands import Axis, Form
from . import interior, vectors
from .filling import Filling, loaded
from .frame import Frame
from .outline import Branch, Part, Phase, Together, loops_in
from .storage import Storage
from .tiles import Tile, alignment, array, subscripted, zeroed

_MOST_UNROLLED = 32  # trips of a strip
_RUN = 4

_Around = Callable[[list[tree.Stmt]], list[tree.Stmt]]


class Entry:
    def __init__(self, frame: Frame, storage: Storage) -> None:
        self._frame, self._storage, self._outline = frame, storage, frame.outline
        self._tiling, self._shape = frame.tiling, frame.shape
        self._tiles = [Tile(each, frame) for each in self._tiling.tiled]
        self._row, self._column = frame.variable("r", "row"), frame.variable("c", "column")
        self._step = frame.variable("at")
        self._ids = {d: self._outline.variables[frame.domain.ids[d]] for d in frame.sides}
        self._slots = self._places_in_the_block()
        self._arrays: dict[Variable, Variable] = {}
        self._stand_ins: dict[tk.symbols.Symbol, tree.Expr] = {
            self._outline.loaded[each.operand]: each.element(
                {x: self._position(x) for x in each.operand.axes}
            )
            for each in self._tiles
        }
        for variable, spans in storage.kept.items():
            self._keep(variable, spans)

    def body(self) -> list[tree.Stmt]:
        code = [*self._fill(None), *self._parts(self._outline.parts, {})]
        return [*(each.declaration() for each in self._tiles), *self._frame.prologue, *code]

    def _places_in_the_block(self) -> dict[int, tree.Expr]:
        """A lane takes neighbouring rows, and lanes side by side take neighbouring columns.

        In a product, those come in runs, which one wide read of a tile serves.
        """
        frame, (columns, rows), across = self._frame, self._shape.results, self._shape.group[0]
        column, row = (expression("$v", v=each) for each in (self._column, self._row))
        if not frame.is_alone:
            run = min(_RUN, columns) if self._tiling.form is Form.PRODUCT else 1
            text = "$c / $run * $n + $x * $run + $c % $run" if run > 1 else "$c * $n + $x"
            text = "$x * $run + $c" if run == columns else text
            column = expression(text, c=column, x=frame.lx, run=run, n=across * run)
            row = expression("$y * $n + $r", y=frame.ly, n=rows, r=row)
        return dict(zip(frame.sides, (column, row), strict=False))

    def _position(self, axis: Axis) -> tree.Expr:
        if axis.dimension is None:
            return expression("$v", v=self._step)
        slot = self._slots[axis.dimension]
        if not axis.loop:
            return slot
        trip = axis.loop.trip
        last = self._frame.domain.trips[trip] - 1
        way = trip.value if axis.sign > 0 else last - trip.value
        return expression("$a + $b", a=slot, b=self._frame.spelled(way))

    def _keep(self, variable: Variable, spans: tuple[bool, bool]) -> None:
        counters = zip((self._row, self._column), reversed(self._shape.results), spans, strict=True)
        used = [(counter, count) for counter, count, differs in counters if differs and count > 1]
        is_volatile = variable.type.qualifiers.volatile
        element = variable.type.plain.qualified(types.Qualifiers(volatile=is_volatile))
        is_in_rows = self._frame.is_alone and used and isinstance(element, types.Scalar)
        attributes = (alignment(self._frame),) if is_in_rows else ()
        own = self._arrays[variable] = Variable(
            variable.name, array(element, *(n for _, n in used)), attributes
        )
        self._stand_ins[variable] = subscripted(own, (counter for counter, _ in used))

    def _parts(self, parts: list[Part], passed: interior.Edges) -> list[tree.Stmt]:
        """Every item has `passed` these tests, so they are left out."""
        code: list[tree.Stmt] = []
        for each in parts:
            if isinstance(each, Phase):
                code += [*self._declarations(each), *self._phase(each, passed)]
            elif isinstance(each, Branch):
                code += self._branch(each, passed)
            elif self._tiling.form.has_strips and self._staged_at(each.loop):
                code += self._strips(each)
            else:
                code += [*self._fill(each.loop), *self._nest(each, passed)]
        return code

    def _nest(self, together: Together, passed: interior.Edges) -> list[tree.Stmt]:
        """A loop and those within it. A block that lies inside runs them with no edge tests."""
        loops = partial(self._trips, together, partial(self._loop, together))
        if not (edges := interior.of_a_block(together, self._frame, self._storage)):
            return loops(passed)
        trips = [each.loop.trip for each in loops_in([together])]
        return interior.either(edges, self._frame, loops(edges), loops({}), trips=trips)

    def _loop(self, together: Together, body: list[tree.Stmt]) -> list[tree.Stmt]:
        trip = self._outline.variables[together.loop.trip]
        return self._frame.counted(trip, self._frame.trips(together.loop), body, None)

    def _branch(self, branch: Branch, passed: interior.Edges) -> list[tree.Stmt]:
        # Variables that the parts declare serve only those parts.
        body = tree.Block(tuple(self._parts(branch.parts, passed)))
        return [tree.If(self._frame.at_corner(branch.test, holds=True), body)]

    def _staged_at(self, loop: places.Loop | None) -> list[Tile]:
        return [each for each in self._tiles if each.operand.stage is loop]

    def _fill(self, loop: places.Loop | None) -> list[tree.Stmt]:
        if not (tiles := self._staged_at(loop)):
            return []
        barrier = self._frame.barrier
        is_in_use = any(each.operand.loops[:1] not in ((), (loop,)) for each in tiles)
        return [
            *(barrier() if is_in_use else []),
            *(x for t in tiles for x in Filling(t, self._frame).at_once()),
            *barrier(),
        ]

    def _strips(self, together: Together) -> list[tree.Stmt]:
        frame, loop, depth = self._frame, together.loop, self._shape.depth
        trip, count = self._outline.variables[loop.trip], frame.trips(loop)
        start, steps = (
            frame.variable(f"{self._outline.labels[loop.trip]}0"),
            frame.variable("steps"),
        )
        holes: dict[str, tk.Hole] = {"start": start, "count": count, "depth": depth, "steps": steps}

        def around(body: list[tree.Stmt]) -> list[tree.Stmt]:
            first = tk.declare(trip, expression("$a + $b", a=start, b=self._step))
            unroll = str(min(depth, _MOST_UNROLLED))
            return frame.counted(self._step, expression("$v", v=steps), [first, *body], unroll)

        work, tiles = self._trips(together, around, {}), self._staged_at(loop)
        if frame.is_alone:
            first = expression("$v", v=start)
            fills = [x for each in tiles for x in Filling(each, frame, first).at_once()]
            return tk.statements(
                """for (int $start = 0; $start < $count; $start += $depth) {
                       $fills; int $steps = min($depth, $count - $start); $work; }""",
                fills=fills, work=work, **holes,
            )  # fmt: skip
        following = expression("$start + $depth", **holes)
        ahead = [Filling(each, frame, following).in_halves() for each in tiles]
        loads = [x for each in ahead for x in each.loads]
        loads[0] = replace(loads[0], comment="The next strip is on its way while this one is used.")
        return tk.statements(
            """for (int $start = -$depth; $start < $count; $start += $depth) {
                   $registers; $loads;
                   int $steps = $start < 0 ? 0 : min($depth, $count - $start);
                   $work;
                   barrier(CLK_LOCAL_MEM_FENCE); $stores; barrier(CLK_LOCAL_MEM_FENCE); }""",
            registers=[each.declaration for each in ahead], loads=loads, work=work,
            stores=[x for each in ahead for x in each.stores], **holes,
        )  # fmt: skip

    def _trips(
        self, together: Together, around: _Around, passed: interior.Edges
    ) -> list[tree.Stmt]:
        """`around` puts one trip's code into the loop."""
        direct = (x for x in self._tiling.operands if not x.axes and x.loops[-1] is together.loop)
        first = [
            tk.declare(self._outline.loaded[x], loaded(x, self._frame, {}, [])) for x in direct
        ]
        match together.parts:
            case [Phase() as only] if only not in self._storage.homes.values():
                return self._phase(only, passed, lambda body: around([*first, *body]))
        return around([*first, *self._parts(together.parts, passed)])

    def _declarations(self, phase: Phase) -> list[tree.Stmt]:
        own = (v for v, home in self._storage.homes.items() if home is phase)
        return [
            (zeroed if self._storage.starts_at_zero(v) else tk.declare)(self._arrays[v])
            for v in own
        ]

    def _phase(
        self, phase: Phase, passed: interior.Edges, around: _Around | None = None
    ) -> list[tree.Stmt]:
        """For each item. A CPU keeps a row of them in registers through the loop `around`."""
        frame, storage, (columns, rows) = self._frame, self._storage, self._shape.results
        if not (work := storage.work(phase)):
            return []
        is_harmless, tests = storage.is_harmless(phase), [x.test for x in storage.masks(phase)]
        if frame.is_alone:
            across, *down = (
                expression("min($n, $end - $first)", n=n, end=frame.end(d), first=frame.firsts[d])
                for d, n in frame.sides.items()
            )
            is_long = columns >= vectors.FEWEST_LANES
            if is_long and vectors.suits_whole_rows(phase, storage):
                row = self._whole_row(phase, tests)
            else:
                item = self._item(work, tests)
                row = frame.counted(self._column, columns if is_harmless else across, item)
                is_plain = is_long and not tests and vectors.is_vectorizable(work)
                if is_plain and self._tiling.form is Form.WINDOW:
                    row = vectors.ragged_row(row, frame.target)
            return frame.counted(self._row, down[0] if down else 1, around(row) if around else row)
        work = interior.without(work, passed)
        if not is_harmless:
            tests[:0] = [expression("$v < $n", v=v, n=frame.end(d)) for d, v in self._ids.items()]
        if around and columns == rows == 1:  # with its tests outside, its trips can overlap
            work, around = around(self._item(work, [])), None
        code = frame.counted(self._column, columns, self._item(work, tests))
        code = frame.counted(self._row, rows, code)
        code = around(code) if around else code
        if self._tiling.y is None and self._shape.group[1] > 1:
            return [statement("if ($y == 0) $body;", y=frame.ly, body=code)]
        return code

    def _whole_row(self, phase: Phase, masks: list[tree.Expr]) -> list[tree.Stmt]:
        """On a CPU's vectors, and without the edge tests if the whole row passes them."""
        frame, storage, columns = self._frame, self._storage, self._shape.results[0]

        def row(work: list[tree.Stmt]) -> list[tree.Stmt]:
            item = self._item(work, masks, storage.written_under_a_test(phase, work))
            loop = frame.counted(self._column, columns, item)
            return vectors.whole_row(loop, columns, storage.narrowest_bytes)

        work, (x, *y) = storage.work(phase), frame.sides
        if not (edges := interior.of_a_row(work, frame.domain, frame.domain.ids[x])):
            return row(work)
        own_row = {
            frame.domain.ids[d]: expression("$a + $b", a=frame.firsts[d], b=self._slots[d])
            for d in y
        }
        inside = row(interior.without(work, edges))
        return interior.either(edges, frame, inside, row(work), fixed=own_row)

    def _item(
        self, work: list[tree.Stmt], tests: list[tree.Expr], held: Sequence[Variable] = ()
    ) -> list[tree.Stmt]:
        """The work of the item in row `r` and column `c`, after the variables that it needs.

        It works on copies of those that are `held`, since a vector store under a mask is slow.
        """
        if tests:
            work = [statement("if ($c) $body;", c=tk.blocks.conjunction(tests), body=work)]
        for each in held:
            copy = Variable(self._frame.variable(f"{each.name}_now").name, each.type.plain)
            work = [
                tk.declare(copy, expression("$v", v=each)),
                *(tk.copied(x, {each: copy}) for x in work),
                statement("$v = $copy;", v=each, copy=copy),
            ]
        ids = [
            tk.declare(id_, expression("$a + $b", a=self._frame.firsts[d], b=self._slots[d]))
            for d, id_ in self._ids.items()
        ]
        item = tree.Block((*ids, *self._storage.needed(work), *work))
        names = (each for each in tk.find(item, tree.Name) if each.symbol in self._stand_ins)
        item = tk.replaced(item, {each: self._stand_ins[each.symbol] for each in names})
        own = {each: replace(each) for each in tk.declared(item)}
        return list(tk.copied(item, dict(own.items())).statements)

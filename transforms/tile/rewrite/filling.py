"""How a group fills a tile. It loads along the grain, and only what some work-item would have."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, expression, registers, statement, tree, types

from ..analyse.interior import Interior
from ..analyse.operands import Axis, Form, Operand
from ..analyse.ranges import Atom
from . import vectors
from .frame import Frame
from .tiles import Position, Tile, array, subscripted

_Step = Callable[[Position, list[Variable]], list[tree.Stmt]]  # also gets a work-item's counters


class Halves(NamedTuple):
    """A filling by way of registers, so that other work can stand between its halves."""

    declaration: tree.Stmt
    loads: list[tree.Stmt]
    stores: list[tree.Stmt]


class _Span(NamedTuple):
    """Along one axis: the id or trip of a tile's first element, and those that may be loaded."""

    atom: Atom
    first: tree.Expr
    begin: tree.Expr | None
    end: tree.Expr


class Filling:
    def __init__(self, tile: Tile, frame: Frame, start: tree.Expr | None = None) -> None:
        """`start` is the first trip of a strip."""
        self._tile, self._frame, self._start = tile, frame, start
        self._spans = {axis: self._span(axis) for axis in tile.walk}
        *rows, _ = (tile.extents[each] for each in tile.walk)
        self._lanes = [min(frame.shape.lanes // tile.width, each) for each in rows] + [tile.width]

    def at_once(self) -> list[tree.Stmt]:
        def step(at: Position, _: list[Variable]) -> list[tree.Stmt]:
            return self._loading(self._tile.element(at), at)

        is_ragged = self._frame.tiling.form is Form.WINDOW or self._frame.is_alone
        return self._strided(step) if is_ragged else self._shared_out(step)

    def in_halves(self) -> Halves:
        tile, counts = self._tile, [each for each in self._counts() if each > 1]
        held = self._frame.fresh(f"{tile.operand.name}_next", array(tile.operand.element, *counts))

        def store(at: Position, counters: list[Variable]) -> list[tree.Stmt]:
            return [statement("$to = $v;", to=tile.element(at), v=subscripted(held, counters))]

        loads = self._shared_out(lambda at, n: self._loading(subscripted(held, n), at))
        return Halves(tk.declare(held), loads, self._shared_out(store))

    def _counts(self) -> list[int]:
        """The elements that one work-item loads, along each axis."""
        tile = self._tile
        return [tile.extents[x] // n for x, n in zip(tile.walk, self._lanes, strict=True)]

    def _shared_out(self, step: _Step) -> list[tree.Stmt]:
        """In loops of a fixed length, whose loads are all in flight together."""
        frame, width = self._frame, self._tile.width
        if width == frame.shape.group[0]:
            starts = [expression("$v", v=frame.ly), expression("$v", v=frame.lx)]
        else:
            starts = [expression(f"$v {op} $n", v=frame.lane, n=width) for op in "/%"]
        at, counters = dict[Axis, tree.Expr](), dict[Variable, int]()
        own = zip(
            self._tile.walk, starts[-len(self._lanes) :], self._lanes, self._counts(), strict=True
        )
        for axis, start, lanes, count in own:
            at[axis] = start
            if count > 1:
                counters[n := frame.variable("nm"[len(counters)])] = count
                at[axis] = expression("$start + $n * $lanes", start=start, n=n, lanes=lanes)
        code = step(at, list(counters))
        for counter, count in reversed(counters.items()):
            code = frame.counted(counter, count, code)
        if (busy := width * max(self._lanes[:-1], default=1)) < frame.shape.lanes:
            return [statement("if ($lane < $n) $body;", lane=frame.lane, n=busy, body=code)]
        return code if counters else frame.scoped(code)

    def _strided(self, step: _Step) -> list[tree.Stmt]:
        """Over as much of the tile as the launch needs."""
        frame, walk = self._frame, self._tile.walk
        counters = [frame.variable(each) for each in "nm"[: len(walk)]]
        at = {x: expression("$n", n=n) for x, n in zip(walk, counters, strict=True)}
        code = step(at, [])
        lanes = [(frame.ly, frame.shape.group[1]), (frame.lx, frame.shape.group[0])]
        lanes = lanes if len(walk) > 1 else [(frame.lane, frame.shape.lanes)]
        for axis, n, (first, stride) in reversed([*zip(walk, counters, lanes, strict=True)]):
            end, span = expression(str(self._tile.extents[axis])), self._spans[axis]
            if axis.dimension is not None and axis.loop:
                end = frame.trips(axis.loop, frame.sides[axis.dimension] - 1)
            if frame.is_alone:
                needed = expression("min($n, $end - $first)", n=end, end=span.end, first=span.first)
                if axis is walk[-1]:
                    code = self._row(at, n, needed, end, code)
                else:
                    code = frame.counted(n, needed, code)
            else:
                text = "for (int $n = $first; $n < $end; $n += $stride) $body;"
                code = [statement(text, n=n, first=first, end=end, stride=stride, body=code)]
        return code

    def _row(
        self, at: Position, m: Variable, needed: tree.Expr, whole: tree.Expr, load: list[tree.Stmt]
    ) -> list[tree.Stmt]:
        """A CPU loads as much of a row as the launch needs, and may clear the rest."""
        frame, tile = self._frame, self._tile
        code = self._copied(at, m, needed, load) or frame.counted(m, needed, load)
        if tile.clears_its_rows:
            text = "for (int $m = $start; $m < $end; $m++) $to = $zero;"
            zero, to = registers.zero(tile.operand.element), tile.element(at)
            code += tk.statements(text, m=m, start=needed, end=whole, to=to, zero=zero)
        return code if tile.walk[1:] else frame.scoped(code)

    def _copied(
        self, at: Position, counter: Variable, count: tree.Expr, edge: list[tree.Stmt]
    ) -> list[tree.Stmt] | None:
        """A row of a window as a plain copy, and then its edges, which take the code `edge`."""
        frame, operand = self._frame, self._tile.operand
        span, is_window = self._spans[self._tile.walk[-1]], frame.tiling.form is Form.WINDOW
        if not (interior := is_window and Interior.of(operand, span.atom)):
            return None
        plain = replace(operand, index=interior.index, tests=interior.tests)
        copy, size = self._loading(self._tile.element(at), at, plain), operand.element.size or 4

        def hinted(loop: list[tree.Stmt]) -> list[tree.Stmt]:
            return (
                vectors.ragged_row(loop, frame.target, size)
                if vectors.is_vectorizable(copy)
                else loop
            )

        if not interior.rooms:
            return hinted(frame.counted(counter, count, copy))
        given: dict[Atom, tree.Expr | None] = {x.loop.trip: None for x in self._spans if x.loop}
        given |= {x.atom: expression("$a + $b", a=x.first, b=at[y]) for y, x in self._spans.items()}
        given[span.atom] = span.first
        start, end = expression("0"), expression("$n", n=(length := frame.variable("count")))
        for room in interior.rooms:
            frame.outline.ranges.of(room)  # so that the host checks that it fits an int
            if room.stride(span.atom) == 1:
                start = expression("max($a, $b)", a=start, b=frame.spelled(-room, given))
            else:
                end = expression("min($a, $b)", a=end, b=frame.spelled(room + 1, given))
        holes: dict[str, tk.Hole] = {x: frame.variable(x) for x in ("from", "to", "edge")}
        holes |= {"m": counter, "length": length}
        middle = tk.statements("for (int $m = $from; $m < $to; $m++) $copy;", copy=copy, **holes)
        return tk.statements(
            """int $length = $count;
               int $from = min($start, $length);
               int $to = max($end, $from);
               $middle;
               for (int $edge = 0; $edge < $length - ($to - $from); $edge++) {
                   int $m = $edge < $from ? $edge : $edge + $to - $from; $rest; }""",
            count=count, start=start, end=end, middle=hinted(middle), rest=edge, **holes,
        )  # fmt: skip

    def _span(self, axis: Axis) -> _Span:
        frame, box, (along, loop, sign) = self._frame, self._tile.operand.box, axis
        if along is None:
            assert loop and self._start
            return _Span(loop.trip, self._start, None, frame.trips(loop))
        border = frame.trips(loop, -1) if loop else expression("0")
        before, after = (border, 0) if sign < 0 else (0, border)
        begin = None
        if box.begins[along] != frame.domain.box.begins[along]:
            passed = frame.passed("begin", along, box.begins[along])
            begin = expression("$v - $n", v=passed, n=before)
        return _Span(
            frame.domain.ids[along],
            expression("$v - $n", v=frame.firsts[along], n=before),
            begin,
            expression("$v + $n", v=frame.passed("end", along, box.ends[along]), n=after),
        )

    def _loading(
        self, to: tree.Expr, at: Position, operand: Operand | None = None
    ) -> list[tree.Stmt]:
        """What no work-item would have loaded is 0, and no result that is stored depends on it."""
        frame = self._frame
        given: dict[Atom, Variable | None] = {}
        code, tests = list[tree.Stmt](), list[tree.Expr]()
        for axis, span in self._spans.items():
            # In a window, the id stands for its sum with the trip.
            given |= {axis.loop.trip: None} if axis.loop else {}
            own = given[span.atom] = Variable(frame.outline.labels[span.atom], types.INT)
            code.append(tk.declare(own, expression("$a + $b", a=span.first, b=at[axis])))
            tests += [expression("$v >= $n", v=own, n=span.begin)] if span.begin else []
            tests += [] if frame.is_alone else [expression("$v < $n", v=own, n=span.end)]
        value = loaded(operand or self._tile.operand, frame, given, tests)
        return [*code, statement("$to = $v;", to=to, v=value)]


def loaded(
    operand: Operand, frame: Frame, given: Mapping[Atom, Variable | None], tests: list[tree.Expr]
) -> tree.Expr:
    buffer = registers.buffer_of(operand.accesses[0])
    assert isinstance(buffer.type, types.Pointer)
    pointer = expression("$p", p=buffer)
    if buffer.type.target != operand.element:
        element = operand.element.qualified(types.Qualifiers(buffer.type.space, const=True))
        pointer = expression("($T)$p", T=types.Pointer(element), p=buffer)
    place = expression("$p[$at]", p=pointer, at=frame.spelled(operand.index, given))
    tests = [*tests, *(frame.spelled(each, given) for each in operand.tests)]
    return registers.load_if(tk.blocks.conjunction(tests) if tests else None, place)

"""Running a loop in blocks of trips, whose loads are all issued before the first is needed.

for (; k < n && a + k is not aligned; k++) ...       only before wide accesses
while (k < n && n - k >= 16) {
    float a_block[16];                               loaded here, four at a time
    for (int u = 0; u < 16; u++, k++) ...            with a_block[u] for a[k]
}                                                    stores are joined likewise
for (; k < n; k++) ...
"""

from collections.abc import Iterable
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import registers, symbols, tree, types

from .streams import CountedLoop, Stream

WIDE_BYTES = 16
_UNROLL = ("#pragma unroll",)


class Blocks:
    """One loop, `length` trips at a time."""

    def __init__(self, counted: CountedLoop, length: int, names: tk.Names) -> None:
        self.counted, self.length = counted, length
        self._trips, self._streams = counted.trips, counted.streams
        self._u = symbols.Variable(names.fresh("u"), types.INT)
        self._arrays = {
            each: symbols.Variable(
                names.fresh(registers.name_of(each.sure, "block")), types.Array(each.type, length)
            )
            for each in self._streams
        }
        # A wide stream has a pointer to the lowest address of its block.
        self._pointers = {
            each: symbols.Variable(
                names.fresh(registers.name_of(each.sure, "at")), self._at(each, 0).type
            )
            for each in self._streams
            if each.is_wide and length * each.size % WIDE_BYTES == 0
        }
        self._lead = counted.lead if counted.lead in self._pointers else None

    @property
    def aligned_buffers(self) -> set[symbols.Symbol]:
        """Those that the launch must align, so that aligning one stream aligns others."""
        followers = [each for each in self._streams if self._follows_lead(each)]
        return (
            {registers.buffer_of(each.sure) for each in followers} if len(followers) > 1 else set()
        )

    def statements(self) -> list[tree.Stmt]:
        """What takes the loop's place."""
        loop = self._trips.loop
        start = loop.start if isinstance(loop, tree.For) else None
        rest = tk.update(loop, start=None) if start else loop
        block: list[tree.Stmt] = [tk.declare(array) for array in self._arrays.values()]
        for stream, pointer in self._pointers.items():
            lowest = self._at(stream, 0 if stream.direction > 0 else self.length - 1)
            block.append(tk.declare(pointer, lowest))
        block += [self._transfer(each, is_load=True) for each in self._streams if each.is_loaded]
        body = tk.replaced(loop.body, self._elements(self._streams))
        block.append(self._unrolled(self.length, body, getattr(loop, "step", None)))
        block += [self._transfer(each, is_load=False) for each in self._streams if each.is_stored]
        comment = f"{self.length} trips at a time, with their loads issued first."
        test = self._and_test(self.counted.count.allows(self.length))
        new = [*self._peeled(rest), tree.While(test, tree.Block(tuple(block)), comment=comment)]
        return [tree.Block((start, *new, rest))] if start else [*new, rest]

    def _peeled(self, loop: tree.Loop) -> list[tree.Stmt]:
        if not self._lead:
            return []
        edge = "$p" if self._lead.direction > 0 else "($p + 1)"
        test = tk.expression(f"(size_t){edge} % {WIDE_BYTES} != 0", p=self._at(self._lead, 0))
        comment = f"Single trips, until {registers.buffer_of(self._lead.sure).name} is aligned."
        return [_fresh(replace(loop, condition=self._and_test(test), origin=None, comment=comment))]

    def _transfer(self, stream: Stream, is_load: bool) -> tree.Stmt:
        """Between a stream's memory and its array."""
        if stream in self._pointers:
            return self._wide_transfer(stream, is_load)
        # After the block's trips, the counters are a whole block further on.
        trip = tk.expression("$u" if is_load else f"$u - {self.length}", u=self._u)
        loaded = self._elements(self._streams[: self._streams.index(stream)])
        place = _spelt(self._trips.later(stream.sure.node, trip, loaded), stream)
        text = "$array[$u] = $place;" if is_load else "$place = $array[$u];"
        transfer = tk.statement(text, array=self._arrays[stream], u=self._u, place=place)
        return self._unrolled(self.length, transfer)

    def _wide_transfer(self, stream: Stream, is_load: bool) -> tree.Stmt:
        pointer, lanes = self._pointers[stream], WIDE_BYTES // stream.size
        assert isinstance(stream.type, types.Scalar)
        vector = types.Vector(stream.type, lanes).qualified(stream.sure.node.type.qualifiers)

        def loop(text: str) -> tree.Stmt:
            array, text = self._arrays[stream], text.replace("N", str(lanes))
            transfer = tk.statement(
                text, array=array, u=self._u, p=pointer, V=types.Pointer(vector)
            )
            return self._unrolled(self.length // lanes, transfer)

        # NVIDIA splits a `vloadN` into its elements, and keeps only a typed access whole.
        if is_load:
            whole, split = (
                "vstoreN((($V)$p)[$u], $u, $array);",
                "vstoreN(vloadN($u, $p), $u, $array);",
            )
        else:
            whole, split = (
                "(($V)$p)[$u] = vloadN($u, $array);",
                "vstoreN(vloadN($u, $array), $u, $p);",
            )
        if self._follows_lead(stream):
            return loop(whole)
        test = tk.expression(f"(size_t)$p % {WIDE_BYTES} == 0", p=pointer)
        return tree.If(test, tree.Block((loop(whole),)), tree.Block((loop(split),)))

    def _elements(self, streams: Iterable[Stream]) -> dict[tree.Node, tree.Expr]:
        """What stands for each of their accesses."""
        found: dict[tree.Node, tree.Expr] = {}
        for stream in streams:
            is_reversed = stream in self._pointers and stream.direction < 0
            text = f"$array[{self.length - 1} - $u]" if is_reversed else "$array[$u]"
            element = tk.expression(text, array=self._arrays[stream], u=self._u)
            found |= dict.fromkeys((each.node for each in stream.accesses), element)
        return found

    def _at(self, stream: Stream, trips: int) -> tree.Expr:
        """The address of its element, so many trips on."""
        place = _spelt(self._trips.later(stream.sure.node, trips), stream)
        return (
            place.pointer if isinstance(place, tree.Dereference) else tk.expression("&$p", p=place)
        )

    def _and_test(self, more: tree.Expr) -> tree.Expr:
        assert self._trips.loop.condition
        return tk.expression("$test && $more", test=self._trips.loop.condition, more=more)

    def _unrolled(self, trips: int, body: tree.Stmt, step: tree.Expr | None = None) -> tree.Stmt:
        text = f"for (int $u = 0; $u < {trips}; $u++{', $step' if step else ''});"
        loop = tk.statement(text, u=self._u, step=step or 0)
        return _fresh(tk.update(loop, body=body, hints=_UNROLL))

    def _follows_lead(self, stream: Stream) -> bool:
        """Whether it has the lead's subscript, and so is aligned when that is."""
        lead = self._lead
        if not lead or stream not in self._pointers or stream.size < lead.size:
            return False
        return stream.sure.offset * lead.size == lead.sure.offset * stream.size


def _fresh(code: tree.Stmt) -> tree.Stmt:
    """A copy with variables of its own."""
    return tk.copied(code, {each: replace(each) for each in tk.declared(code)})


def _spelt(place: tree.Expr | None, stream: Stream) -> tree.Expr:
    if not place:
        raise tk.Obstacle("this subscript is too long to repeat for later trips", stream.sure.node)
    return place

"""Finding the loops whose trips can be counted, and the elements that they will load."""

from dataclasses import dataclass

from cltrans import toolkit as tk
from cltrans.toolkit import Access, Effect, cost, registers, tree, types

from .carried import is_moving

_LARGEST_STEP = 1 << 40  # times the trips of a block, it fits 64 bits


@dataclass(eq=False)
class Stream:
    """One element on every trip, whose address is known trips in advance."""

    accesses: list[Access]
    sure: Access  # one of them that every trip makes
    pattern: cost.Pattern
    direction: int  # 1 or -1 if the next trip's element is the neighbour, else 0

    @property
    def type(self) -> types.Type:
        return self.sure.node.type.plain

    @property
    def size(self) -> int:
        return self.sure.size or 0

    @property
    def is_loaded(self) -> bool:
        return any(each.reads for each in self.accesses)

    @property
    def is_stored(self) -> bool:
        return any(each.writes for each in self.accesses)

    @property
    def is_wide(self) -> bool:
        """Where neighbouring work-items already share their blocks, wide accesses add nothing."""
        is_scalar = (
            isinstance(self.type, types.Scalar) and self.type in types.INTEGERS + types.FLOATS[1:]
        )
        return bool(self.direction) and is_scalar and self.pattern is not cost.Pattern.DENSE


@dataclass
class Count:
    """A test such as `i < n`, where `i` moves towards `n` by the same step on every trip."""

    low: tree.Expr
    high: tree.Expr
    step: tree.Expr
    is_strict: bool
    cannot_overflow: bool  # `high - low`, where the test holds

    def allows(self, trips: int) -> tree.Expr:
        """Given that the test holds: whether it does for so many trips."""
        distance = tk.expression("$high - $low", high=self.high, low=self.low)
        if not self.cannot_overflow:
            unsigned = types.unsigned(8 * (self.high.type.size or 0))
            high, low = (registers.converted(each, each.type) for each in (self.high, self.low))
            distance = tk.expression("($U)$high - ($U)$low", U=unsigned, high=high, low=low)
        if step := tk.integer_value(self.step):
            return tk.expression(f"$d >= {(trips - 1) * step + self.is_strict}", d=distance)
        op = ">" if self.is_strict else ">="
        return tk.expression(f"$d {op} {trips - 1} * (long)$s", d=distance, s=self.step)


@dataclass
class CountedLoop:
    loop: tk.places.Loop
    trips: registers.Trips
    count: Count
    streams: list[Stream]  # in the order of their first access

    @property
    def lead(self) -> Stream | None:
        """The stream that a block is aligned to. Its work-items each walk along a row."""
        rows = (s for s in self.streams if s.is_wide and s.pattern is cost.Pattern.SCATTERED)
        return min(rows, key=lambda each: each.size, default=None)


def counted_loops(memory: registers.Memory, target: tk.Target) -> list[CountedLoop]:
    """Innermost loops that run to their end, and that the user has given no hint for."""
    found = []
    for node in tk.find(memory.kernel, tree.Loop):
        leaves = any(not isinstance(each, tree.Continue) for each in tk.exits(node.body))
        is_plain = not leaves and not node.hints and not isinstance(node, tree.DoWhile)
        is_plain &= not memory.effects.of(node.body) & Effect.LOOPS and node in memory.loops
        if not is_plain or any(each.synchronizes for each in memory.within(node)):
            continue
        loop, trips = memory.loops[node], registers.Trips(node, memory)
        if (count := _count(trips, memory)) and (streams := _streams(loop, trips, memory, target)):
            found.append(CountedLoop(loop, trips, count, streams))
    return found


def _count(trips: registers.Trips, memory: registers.Memory) -> Count | None:
    test = trips.loop.condition and tk.as_written(trips.loop.condition)
    if not isinstance(test, tree.Binary) or test.op not in ("<", "<=", ">", ">=", "!="):
        return None
    type_ = test.left.type
    if not types.is_integer(type_) and not (
        isinstance(type_, types.Pointer) and type_ == test.right.type
    ):
        return None
    for counter, bound, rises in (test.left, test.right, "<"), (test.right, test.left, ">"):
        variable = getattr(tk.as_written(counter), "symbol", None)
        if variable not in trips.steps or not trips.invariant(bound) or (type_.size or 0) > 8:
            continue
        _, sign, step, written = trips.steps[variable]
        size = tk.integer_value(step)
        least, most = memory.values.range(written) if size is None else (size, size)
        if test.op == "!=":
            # A narrower counter wraps, and may so reach a bound that lies behind it.
            may_wrap = types.is_integer(variable.type) and variable.type.kind == "unsigned"
            is_towards = least == most == 1 and not (may_wrap and variable.type.size != type_.size)
        else:
            is_towards = (test.op[0] == rises) == (
                sign == "+"
            ) and 0 < least <= most < _LARGEST_STEP
        if isinstance(type_, types.Pointer) and tk.as_written(counter).type != type_:
            return None
        if is_towards:
            low, high = (counter, bound) if sign == "+" else (bound, counter)
            is_signed = types.is_integer(type_) and type_.kind == "signed"
            is_safe = not is_signed or (test.op != "!=" and memory.values.range(low)[0] >= 0)
            return Count(low, high, step, test.op in ("<", ">", "!="), is_safe)
    return None


def _streams(
    loop: tk.places.Loop, trips: registers.Trips, memory: registers.Memory, target: tk.Target
) -> list[Stream]:
    accesses = [each for each in memory.within(trips.loop) if each in memory.shared]
    written = {each.object for each in accesses if each.writes}
    streams: list[Stream] = []
    for access in memory.within(*trips.body):
        is_new = not any(access in each.accesses for each in streams)
        if not is_new or not memory.is_plain(access) or loop.trip not in access.address.sources:
            continue
        if (
            None in written
            or not memory.is_sure(trips.body, [access])
            or not trips.later(access.node, 1)
        ):
            continue
        same, stride = memory.same_as(access, memory.within(*trips.body)), access.stride(loop.trip)
        size = access.size or 0
        direction = 1 if stride == size else -1 if stride == -size else 0
        direction *= not _is_a_component(access.node)
        stream = Stream(same, access, cost.pattern(access, target), direction)
        if access.object in written:
            # A block keeps its elements to itself, so no other access may be to that buffer.
            is_alone = all(
                each in same for each in accesses if each.object in (None, access.object)
            )
            is_stored = memory.is_sure(trips.body, [each for each in same if each.writes])
            is_stored &= registers.is_writable(access)
            if not (is_alone and is_stored and stride and is_moving(access, stride)):
                continue
        if stream.is_loaded or (stream.is_wide and stream.pattern is cost.Pattern.SCATTERED):
            streams.append(stream)
    return streams


def _is_a_component(place: tree.Expr) -> bool:
    """Of a vector. Its address cannot be taken."""
    whole = place.base.type if isinstance(place, tree.Index | tree.Member) else None
    if isinstance(place, tree.Member) and isinstance(whole, types.Pointer):
        whole = whole.target
    return isinstance(whole, types.Vector)

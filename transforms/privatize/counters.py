"""Finding the counters: buffers that a kernel only adds to, or only raises, and never looks at."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from cltrans import toolkit as tk
from cltrans.toolkit import Access, Obstacle, find, symbols, tree, types

# For each atomic that commutes with itself: the one that applies its total, and its operand.
_FORMS = {
    "inc": ("add", "1"),
    "dec": ("add", "UINT_MAX"),
    "sub": ("add", "-(uint)$v"),
    **{name: (name, "$v") for name in ("add", "min", "max", "and", "or", "xor")},
}
CELL_BYTES = 4
_MOST_UNTESTED = 1024


@dataclass
class Counter:
    """The atomics of one kind on one buffer."""

    buffer: symbols.Symbol
    operation: str
    accesses: list[Access]

    @property
    def element(self) -> types.Type:
        return tk.addresses.pointee(self.calls[0].arguments[0]).plain

    @property
    def total_type(self) -> types.Type:
        """Unsigned where the sign does not matter, so that a plain sum may wrap as atomics do."""
        return self.element if self.operation in ("min", "max") else types.UINT

    @property
    def neutral(self) -> str:
        least, most = ("INT_MIN", "INT_MAX") if self.total_type == types.INT else ("0", "UINT_MAX")
        return {"min": most, "max": least, "and": most}.get(self.operation, "0")

    @property
    def calls(self) -> list[tree.Call]:
        return [each.node for each in self.accesses if isinstance(each.node, tree.Call)]

    @property
    def updates(self) -> int:
        """About how many one work-item makes."""
        return sum(tk.cost.repeats(each.place.loops) for each in self.accesses)

    @cached_property
    def most_cells(self) -> int:
        """As far as its subscripts tell."""
        return max(min(self._bytes[1], 1 << 40) // CELL_BYTES + 1, 1)

    @property
    def is_bounded(self) -> bool:
        """Whether there can be a total for every subscript, so that none needs a test."""
        return self._bytes[0] >= 0 and self.most_cells <= _MOST_UNTESTED

    @cached_property
    def _bytes(self) -> tuple[int, int]:
        ends: list[int] = []
        for each in self.accesses:
            start = tk.polynomials.start_of(each.address)
            assert start
            ends += each.place.facts.range(each.address - start.value)
        return min(ends), max(ends)


def operand(call: tree.Call) -> tree.Expr:
    """What the call contributes to its counter's total."""
    value = tk.as_written(call.arguments[-1])
    if types.is_float(value.type):  # a negative one must become an `int` before it may wrap
        value = tk.expression("($T)$v", T=call.type.plain, v=value)
    return tk.expression(_FORMS[_stem(call)][1], v=value)


def find_counters(kernel: tree.Function, values: tk.Values) -> tuple[list[Counter], list[Obstacle]]:
    """Also why the other buffers with atomics are none."""
    by_buffer: dict[symbols.Symbol, list[Access]] = defaultdict(list)
    for access in values.accesses:
        if access.space in ("private", "local"):
            continue
        if access.object is None:
            raise Obstacle("it has a fence, or an access that cannot be traced", access.node)
        by_buffer[access.object].append(access)
    unused = {_without_void(each.expr) for each in find(kernel, tree.ExprStmt) if each.expr}
    counters, obstacles = list[Counter](), []
    for buffer, accesses in by_buffer.items():
        if any(_stem(each.node) for each in accesses):
            try:
                counters += _counters_in(buffer, accesses, unused)
            except Obstacle as obstacle:
                obstacles.append(Obstacle(f"'{buffer.name}' stays shared: {obstacle}", obstacle.at))
    return counters, obstacles


def _counters_in(
    buffer: symbols.Symbol, accesses: list[Access], unused: set[tree.Expr]
) -> list[Counter]:
    by_operation: dict[str, list[Access]] = defaultdict(list)
    for access in accesses:
        call = access.node
        if not isinstance(call, tree.Call) or _stem(call) not in _FORMS:
            raise Obstacle("the kernel also reads, stores or exchanges it", call)
        if access.place.calls:
            raise Obstacle("this helper cannot be written into the kernel", call)
        if call not in unused:
            raise Obstacle("the old value is used", call)
        element = tk.addresses.pointee(call.arguments[0]).plain
        is_as_declared = isinstance(buffer.type, types.Pointer) and buffer.type.target == element
        if element not in (types.INT, types.UINT) or not is_as_declared:
            raise Obstacle("it is no buffer of int or uint", call)
        if not access.is_of_an_argument or access.declared_space != "global":
            raise Obstacle("it is not reached as a __global argument", call)
        by_operation[_FORMS[_stem(call)][0]].append(access)
    cells = [{each.offset.constant for each in alike} for alike in by_operation.values()]
    every = [cell for each in cells for cell in each]
    if len(cells) > 1 and (None in every or len(set(every)) < len(every)):
        raise Obstacle("different atomics may meet on one element", accesses[-1].node)
    return [Counter(buffer, operation, alike) for operation, alike in by_operation.items()]


def _stem(node: tree.Expr) -> str:
    """`add` for `atomic_add` and `atom_add`. Empty for what is no atomic."""
    is_atomic = isinstance(node, tree.Call) and tk.builtins.kind_of(node) is tk.builtins.Kind.ATOMIC
    return node.name.partition("_")[2] if is_atomic and isinstance(node, tree.Call) else ""


def _without_void(expr: tree.Expr) -> tree.Expr:
    return tk.as_written(expr.operand) if isinstance(expr, tree.Cast) else expr

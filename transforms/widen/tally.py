"""Counting the work in widened code, for the decision and the remark."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from cltrans import toolkit as tk
from cltrans.toolkit import tree

ASSUMED_TRIPS = 8  # of any loop, in weighing its work


class Work(Enum):
    ARITHMETIC = auto()  # on vectors
    MATHS = auto()  # costly built-ins on vectors
    WIDE_ACCESS = auto()
    MASKED_ACCESS = auto()  # the wide accesses that are under a mask
    DIVERGENCE = auto()  # loops and costly built-ins that some lanes sit out


@dataclass
class Tally:
    """The work in the widened code, each operation weighted by the loops around it."""

    work: Counter[Work] = field(default_factory=Counter)
    per_lane: dict[tree.Node, None] = field(default_factory=dict)  # in order
    access_bytes: set[int] = field(default_factory=set)  # element sizes of the wide accesses
    wrapping_bytes: set[int] = field(default_factory=set)  # of those whose index could wrap
    vector_operations: int = 0  # these two count the source's arithmetic, with no weights
    lane_operations: int = 0
    row_lengths: list[tk.Value] = field(default_factory=list)  # of the loops that go by squares
    shares_loads: bool = False  # between rows
    edges: int = 0  # guards that fail at the ends of every row
    has_aligned_loops: bool = False  # written twice, the second time for misaligned data

    def note_wrapping(self, vector: tk.types.Vector, may_wrap: bool) -> None:
        """Of a wide access whose lanes' subscripts are taken not to wrap."""
        if may_wrap:
            self.wrapping_bytes.add(vector.element.size)

    @property
    def vector_share(self) -> float:
        """Of the arithmetic that differs between lanes."""
        total = self.vector_operations + self.lane_operations
        return self.vector_operations / total if total else 1.0

    def include(self, callee: "Tally", weight: int) -> None:
        self.work.update({kind: amount * weight for kind, amount in callee.work.items()})
        self.per_lane |= callee.per_lane
        self.vector_operations += callee.vector_operations * bool(weight)
        self.lane_operations += callee.lane_operations * bool(weight)
        self.access_bytes |= callee.access_bytes
        self.wrapping_bytes |= callee.wrapping_bytes
        self.has_aligned_loops |= callee.has_aligned_loops
        self.row_lengths += callee.row_lengths


def count_arithmetic(
    nodes: Iterable[tree.Node], effects: tk.effects.Effects, known: dict[str, int]
) -> int:
    """The operations among the nodes and in their callees. One on a vector counts by component."""
    total = 0
    for node in nodes:
        is_operation = isinstance(node, tree.Unary | tree.Conditional | tree.Increment)
        is_operation |= isinstance(node, tree.Binary | tree.Assign) and node.op not in (",", "=")
        if isinstance(node, tree.Call) and (callee := effects.definition(node)):
            if callee.name not in known:
                known[callee.name] = count_arithmetic(tk.walk(callee), effects, known)
            total += known[callee.name]
        elif isinstance(node, tree.Call):
            is_operation = tk.builtins.kind_of(node) in (
                tk.builtins.Kind.ELEMENTWISE,
                tk.builtins.Kind.PURE,
            )
            is_operation &= not node.name.startswith(("convert_", "as_", "get_"))
        if is_operation and isinstance(node, tree.Expr):
            operands = [
                node,
                *(each for each in tk.visit.children(node) if isinstance(each, tree.Expr)),
            ]
            total += max(tk.operators.lanes(each.type) for each in operands)
    return total

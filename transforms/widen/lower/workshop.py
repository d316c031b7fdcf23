"""What the functions generated for one kernel share."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

from cltrans.analysis.effects import Effects
from cltrans.analysis.uniformity import CalleeShapes
from cltrans.core.target import Target
from cltrans.syntax import tree
from cltrans.syntax.names import Names

LOOP_ROUNDS = 8  # what a loop is guessed to run, in weighing its work


class Work(Enum):
    ARITHMETIC = auto()  # on vectors
    MATHS = auto()  # costly built-ins on vectors
    WIDE_ACCESS = auto()
    GATHER = auto()  # loads and stores made lane by lane
    PER_LANE = auto()  # other operations that are
    UNCOALESCED = auto()  # all of those but plain loads, and indices that put lanes rows apart
    MASKED_ACCESS = auto()  # the wide accesses that are under a mask
    RAGGED_ACCESS = auto()  # and those of them whose mask depends on data, so is seldom full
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
    shares_loads: bool = False  # between rows
    has_loops: bool = False
    has_aligned_loops: bool = False  # written twice, the second time for misaligned data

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
        self.has_loops |= callee.has_loops


@dataclass
class Workshop:
    target: Target
    effects: Effects
    names: Names  # for functions
    local_names: Names  # forked for each function's variables
    macros: frozenset[str]
    modes: dict[object, int]  # see `float_modes`
    lanes: int  # in one vector
    # Generated functions by what they were made for, callees first.
    support: dict[object, tree.Function] = field(default_factory=dict)
    clones: dict[object, "Clone | None"] = field(default_factory=dict)
    clone_counts: Counter[str] = field(default_factory=Counter)  # by helper
    # What has been found out about helpers, by name.
    scalar_operations: dict[str, int] = field(default_factory=dict)
    scalar_work: dict[str, dict[Work, int]] = field(default_factory=dict)
    callee_shapes: CalleeShapes = field(default_factory=dict)

    def add_support(self, key: object, function: tree.Function) -> None:
        self.support[key] = function
        self.effects.add(function)


@dataclass(frozen=True)
class Clone:
    """A helper for a vector of lanes."""

    function: tree.Function
    tally: Tally

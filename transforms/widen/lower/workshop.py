"""What the functions generated for one kernel share."""

from collections import Counter
from dataclasses import dataclass, field

from cltrans.analysis.effects import Effects
from cltrans.analysis.uniformity import CalleeShapes
from cltrans.syntax import tree
from cltrans.syntax.names import Names
from cltrans.target.properties import Target

from ..tally import Tally, Work


@dataclass
class Workshop:
    target: Target
    effects: Effects
    names: Names  # for functions
    local_names: Names  # forked for each function's variables
    macros: frozenset[str]
    lanes: int  # in one vector
    conversions_may_overflow: bool  # a float may not fit the integer that it becomes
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

"""The state that all the functions generated for one kernel share."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from cltrans import toolkit as tk
from cltrans.toolkit import tree
from cltrans.toolkit import types as t

from ..facts import KernelFacts
from ..tally import Tally

ROLLED = "#pragma unroll 1"
_SUPPORT_WORDS = (
    "p i a b c d value active mask Unaligned divisor held result wanted of8 of4 of2".split()
)


class Role(Enum):
    """What a support function does, as far as its price depends on that."""

    PLAIN = auto()  # its first branch, if it has one, is the usual one
    MASKED = auto()  # its first branch is for when all lanes are active
    MASKED_GATHER = auto()  # its first branch is the slow path
    SHUFFLING = auto()  # parts or joins interleaved words, which cross a register's halves
    SQUARE = auto()  # moves a run of each lane's row
    COUNT = auto()  # of the active lanes


@dataclass(frozen=True)
class VectorClone:
    """A helper for a vector of lanes."""

    function: tree.Function
    tally: Tally


@dataclass
class Codegen:
    target: tk.Target
    analyses: tk.Analyses  # a fork, which knows the generated functions
    names: tk.Names  # for functions
    local_names: tk.Names  # forked for each function's variables
    lanes: int  # in one vector
    kernel: KernelFacts
    # Generated functions by what they were made for, callees first.
    support: dict[object, tree.Function] = field(default_factory=dict)
    roles: dict[str, Role] = field(default_factory=dict)  # of those, by name
    clones: dict[object, VectorClone | None] = field(default_factory=dict)
    clone_counts: Counter[str] = field(default_factory=Counter)  # by helper
    # What has been found out about helpers, by name.
    scalar_operations: dict[str, int] = field(default_factory=dict)
    callee_shapes: dict[str, dict[object, tk.shapes.Shape]] = field(default_factory=dict)

    @property
    def effects(self) -> tk.effects.Effects:
        return self.analyses.effects

    def support_function(
        self,
        name: str,
        comment: str,
        template: str,
        role: Role = Role.PLAIN,
        loop_hint: str = ROLLED,
        /,
        **holes: t.Type | tk.symbols.Symbol,
    ) -> tree.Function:
        """A small function such as `load_float4`, which is made once however often it is asked for.

        It sees nothing of the user's, so its own words need only avoid macros.
        """
        if (key := (name, template, *holes.values())) not in self.support:
            free = tk.Names(self.analyses.module.macros)
            words = {word: free.fresh(word) for word in _SUPPORT_WORDS}
            text = re.sub(r"(?<![$\w])\w+", lambda w: words.get(w[0], w[0]), template)
            made = tk.function(text, name=self.names.fresh(name), **holes)
            made = _hinted(made, loop_hint)
            self.support[key] = replace(made, comment=comment)
            self.roles[made.name] = role
            self.effects.add(self.support[key])
        return self.support[key]


def _hinted(function: tree.Function, hint: str) -> tree.Function:
    def change(node: tree.Node) -> tree.Node:
        return replace(node, hints=(hint,)) if isinstance(node, tree.For) else node

    return tk.rewrite(function, change)

"""The state that all the functions generated for one kernel share."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from cltrans import toolkit as tk
from cltrans.toolkit import tree
from cltrans.toolkit import types as t

from ..facts import KernelFacts
from ..tally import Tally

_SUPPORT_WORDS = (
    "p i a b c d value active mask Unaligned divisor held result wanted of8 of4 of2".split()
)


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
    clones: dict[object, VectorClone | None] = field(default_factory=dict)
    clone_counts: Counter[str] = field(default_factory=Counter)  # by helper
    # What has been found out about helpers, by name.
    scalar_operations: dict[str, int] = field(default_factory=dict)
    callee_shapes: dict[str, dict[object, tk.shapes.Shape]] = field(default_factory=dict)

    @property
    def effects(self) -> tk.effects.Effects:
        return self.analyses.effects

    def support_function(
        self, name: str, comment: str, template: str, **holes: t.Type | tk.symbols.Symbol
    ) -> tree.Function:
        """A small function such as `load_float4`, which is made once however often it is asked for.

        It sees nothing of the user's, so its own words need only avoid macros.
        """
        if (key := (name, template, *holes.values())) not in self.support:
            free = tk.Names(self.analyses.module.macros)
            words = {word: free.fresh(word) for word in _SUPPORT_WORDS}
            text = re.sub(r"(?<![$\w])\w+", lambda w: words.get(w[0], w[0]), template)
            made = tk.rewrite(tk.function(text, name=self.names.fresh(name), **holes), _kept_rolled)
            self.support[key] = replace(made, comment=comment)
            self.effects.add(self.support[key])
        return self.support[key]


def _kept_rolled(node: tree.Node) -> tree.Node:
    return replace(node, hints=("#pragma unroll 1",)) if isinstance(node, tree.For) else node

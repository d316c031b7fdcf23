"""Facts about a module, as typed results that stand beside the tree."""

from collections import Counter
from copy import copy
from functools import cached_property

from cltrans.analysis.call_graph import CallGraph
from cltrans.analysis.constants import Constants
from cltrans.analysis.effects import Effects
from cltrans.analysis.footprint import Footprint
from cltrans.syntax.tree import Function, Module


class Analyses:
    """The analyses of one module, each computed when first asked for."""

    def __init__(self, module: Module) -> None:
        self.module = module

    def fork(self) -> "Analyses":
        """With `effects` of its own, to which a pass can `add` the functions that it makes."""
        _ = self.call_graph, self.constants, self.footprint  # computed once for all forks
        other = copy(self)
        other.effects = self.effects.fork()
        return other

    @cached_property
    def call_graph(self) -> CallGraph:
        return CallGraph(self.module)

    @cached_property
    def constants(self) -> Constants:
        return Constants(self.module)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.module)

    @cached_property
    def footprint(self) -> Footprint:
        return Footprint(self.constants.values)

    @cached_property
    def overloaded(self) -> set[str]:
        """The names that several functions are defined with."""
        items = self.module.items
        counts = Counter(item.name for item in items if isinstance(item, Function) and item.body)
        return {name for name, count in counts.items() if count > 1}

"""Which arrays share a stack.

A work-item must own the same bytes whatever it runs, since its neighbours may be in another
function. Interleaved, that holds only among elements of one size, so each size has its own stack.

Compilers assume that accesses of different types never meet, and reorder them. So a stack has one
native type, and other types reach it through `may_alias`. An exposed array cannot, and is native.
"""

from collections import defaultdict
from dataclasses import dataclass

from cltrans.toolkit import symbols
from cltrans.toolkit import types as t

from .homes import Home, Pooled, pooled_arrays

LANES = 32  # interleaved stacks come in blocks of this many


@dataclass(frozen=True)
class Stack:
    native: t.Type
    interleaved: bool
    alignment: int


class Stacks:
    def __init__(self, versions: list[Pooled]) -> None:
        kinds: dict[int | None, list[tuple[t.Type, Home]]] = defaultdict(list)
        for version in versions:
            for array, home in pooled_arrays(version).items():
                element = t.innermost(array.type).plain
                kinds[element.size if home.interleaved else None].append((element, home))
        self._stacks: dict[tuple[t.Type, bool], Stack] = {}
        for size, members in kinds.items():
            natives = [element for element, home in members if home.exposed] or [members[0][0]]
            host = {
                element: element if element in natives else natives[0] for element, _ in members
            }
            for element, native in host.items():
                alignment = max(home.alignment for each, home in members if host[each] == native)
                self._stacks[element, bool(size)] = Stack(native, bool(size), alignment)
        self.all = list(dict.fromkeys(self._stacks.values()))

    def of(self, array: symbols.Symbol, home: Home) -> Stack:
        return self._stacks[t.innermost(array.type), home.interleaved]

    def shares_its_bytes(self, element: t.Type, home: Home) -> bool:
        """Whether the type shares its bytes with another."""
        stack = self._stacks.get((element, home.interleaved))
        return stack is not None and stack.native != element

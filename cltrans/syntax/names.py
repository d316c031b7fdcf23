"""Names for generated code."""

from collections import Counter
from collections.abc import Iterable

from cltrans.syntax.builtins import is_builtin_name
from cltrans.syntax.tree import Declarator, Definition, Function, Label, Module, Node, Parameter
from cltrans.syntax.visit import walk


def declared_names(root: Node) -> set[str]:
    return {n.symbol.name for n in walk(root) if isinstance(n, Declarator | Parameter | Function)}


class Names:
    """Hands out names that collide with no word of the source, no macro and no built-in."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._numbers: Counter[str] = Counter()

    @classmethod
    def of(cls, module: Module) -> "Names":
        """The supply for a module. It avoids the source's words, and what earlier passes added."""
        taken = set(module.reserved)
        for node in walk(module):
            if isinstance(node, Declarator | Parameter | Function):
                taken.add(node.symbol.name)
            elif isinstance(node, Label):
                taken.add(node.name)
            elif isinstance(node, Definition) and node.tag:
                taken.add(node.tag)
        return cls(taken)

    def fork(self) -> "Names":
        """An independent supply, for a scope whose names others may use too."""
        return Names(self._taken)

    def is_free(self, name: str) -> bool:
        return name not in self._taken and not is_builtin_name(name)

    def fresh(self, wanted: str) -> str:
        stem = wanted + "_" if wanted[-1].isdigit() else wanted
        name = wanted
        while not self.is_free(name):
            self._numbers[wanted] += 1
            name = f"{stem}{self._numbers[wanted] + 1}"
        self._taken.add(name)
        return name

"""About how much private memory code takes, also where an attribute hides the exact size."""

from collections.abc import Mapping

from cltrans.analysis.variables import declared
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.evaluate import Evaluator
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import find

_GUESSED_LENGTH = 1024  # of an array that is sized at run time


class Footprint(Evaluator):
    """Its `sizeof` is an estimate too, so that a length taken from one is of the right order."""

    def __init__(self, constants: Mapping[Symbol, int]) -> None:
        super().__init__(constants)
        self._records: dict[t.Layout, int] = {}

    def of(self, code: tree.Node) -> int:
        """The bytes of its own private arrays and structs, named or not."""
        found = [each.type for each in declared(code)]
        found += [each.type for each in find(code, tree.CompoundLiteral)]
        types = (each for each in found if isinstance(each, t.Array | t.Record))
        return sum(self._size(each) for each in types if each.qualifiers.space in (None, "private"))

    def _size(self, type_: t.Type) -> int:
        if isinstance(type_, t.Array):
            length = type_.length or (type_.bound and self.value(type_.bound)) or _GUESSED_LENGTH
            return length * self._size(type_.element)
        if isinstance(type_, t.Record) and type_.size is None:
            if type_.layout not in self._records:
                members = [self._size(member) for _, member in type_.layout.fields or ()]
                self._records[type_.layout] = sum(members)
            return self._records[type_.layout]
        return type_.size or 0

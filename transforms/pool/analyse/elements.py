"""How much room an array's elements take."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from cltrans.toolkit import find, symbols, tree
from cltrans.toolkit import types as t

_ALIGNED = re.compile(r"\b_*aligned_*\b\s*(?:\(\s*(\d+)[uUlL]*\s*\)|(\())?")


class Room(NamedTuple):
    """Upper bounds, which are exact unless an attribute moves a struct's members."""

    size: int
    alignment: int


def asked_alignment(attributes: Iterable[str]) -> int | None:
    """None where an attribute asks for what may be more than a buffer's address promises."""
    most = 1
    for number, expression in _ALIGNED.findall(" ".join(attributes)):
        most = max(most, int(number or t.MAX_ALIGNMENT))
        if expression or most > t.MAX_ALIGNMENT:
            return None
    return most


class Elements:
    def __init__(self, module: tree.Module) -> None:
        self._module = module

    def room(self, type_: t.Type) -> Room | None:
        if type_.size and type_.alignment:
            return Room(type_.size, type_.alignment)
        if (least := self._most_asked) is None:
            return None
        if isinstance(type_, t.Array):
            each = self.room(type_.element)
            size = each.size * type_.length if each and type_.length else None
            return Room(size, max(each.alignment, least)) if each and size else None
        if not isinstance(type_, t.Record):
            return Room(type_.size, max(type_.size, least)) if type_.size else None
        members = [self.room(member) for _, member in type_.layout.fields or ()]
        if not members or None in members:
            return None
        alignment = max(least, *(each.alignment for each in members if each))
        return Room(sum(each.size + -each.size % alignment for each in members if each), alignment)

    @cached_property
    def _most_asked(self) -> int | None:
        """Types do not keep their attributes, so any of the file's may be the one."""
        attributes: list[str] = []
        for definition in find(self._module, tree.Definition):
            attributes += definition.attributes
            for member in find(definition, tree.Declaration):
                attributes += member.specifiers
                attributes += [a for each in member.declarators for a in each.symbol.attributes]
        for declarator in find(self._module, tree.Declarator):
            if isinstance(declarator.symbol, symbols.Typedef):
                attributes += declarator.symbol.attributes
        return asked_alignment(attributes)

"""What the converters share: the names in scope, and the tokens behind each node."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from cltrans.errors import SourceError
from cltrans.frontend.parser.grammar import Grammar
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.tokens import Origin, Token
from cltrans.syntax.visit import N

_PACKING = re.compile(r"#pragma (pack|align|options|ms_struct|clang attribute)\b")


@dataclass(frozen=True)
class Dialect:
    """What the options and the device change about the language."""

    standard: int = 120
    unsuffixed: t.Scalar = t.DOUBLE  # the type of `1.0`


class Unsupported(SourceError):  # noqa: N818
    """Valid code that the tree cannot hold. A function's body with it is passed through unread."""


class Scope:
    def __init__(
        self,
        grammar: Grammar,
        tokens: Sequence[Token],
        dialect: Dialect,
        holes: Mapping[str, object] | None = None,
    ) -> None:
        """With `holes`, this reads a template, whose nodes have no origin."""
        self.grammar, self.tokens, self.dialect = grammar, tokens, dialect
        self.holes = holes
        self.names: ChainMap[str, Symbol] = ChainMap()
        self.tags: ChainMap[str, t.Type] = ChainMap()

    @cached_property
    def packs(self) -> bool:
        """Whether `#pragma pack` or its kin may move the members of structs."""
        return any(_PACKING.match(token.text) for token in self.tokens if token.kind == "pragma")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.names.maps.insert(0, {})
        self.tags.maps.insert(0, {})
        try:
            yield
        finally:
            del self.names.maps[0], self.tags.maps[0]

    def lookup(self, name: str) -> Symbol | None:
        for level in self.names.maps:
            if name in level:
                return level[name]
        return None

    def origin(self, first: int, last: int) -> Origin | None:
        return Origin(self.tokens, first, last) if self.holes is None else None

    def as_parsed(self, node: N) -> N:
        """Mark the node as the unchanged reading of its tokens."""
        if node.origin and self.holes is None:
            node.origin.parsed = node
        return node

    def unsupported(self, what: str, at: int) -> Unsupported:
        return Unsupported(f"{what} is not supported", self.tokens[at].site)

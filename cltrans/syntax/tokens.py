"""Tokens, and the way back from a node to the text it was read from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from cltrans.errors import SourceError
from cltrans.location import SourceFile, Span

if TYPE_CHECKING:
    from cltrans.syntax.tree import Node


@dataclass(slots=True, eq=False)
class Expansion:
    """An outermost macro call: its text, and each macro that it drew on with its definition."""

    span: Span
    macros: dict[str, Span] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)  # the other names in its arguments
    work: int = 0  # the tokens that expanding it has handled


class Excerpt(NamedTuple):
    """The user's text, inside a macro's argument, that a token stands for."""

    span: Span
    use: object = None  # the same for the tokens of one use of the argument


@dataclass(slots=True, eq=False)
class Token:
    kind: str  # name, number, string, char, punct, pragma or other
    text: str
    file: SourceFile
    start: int
    end: int
    spaced: bool = False
    expansion: Expansion | None = None
    is_painted: bool = False  # it named a macro inside that macro's expansion, and never expands
    excerpt: Excerpt | None = None

    @property
    def spelling(self) -> Span:
        """Where the token is written, which may be in a macro's definition."""
        return Span(self.file, self.start, self.end)

    @property
    def site(self) -> Span:
        """The text that put the token here: itself, or the macro call."""
        return self.expansion.span if self.expansion else self.spelling

    def error(self, message: str) -> SourceError:
        site, spelling = self.site, self.spelling
        if not self.expansion or (site.file is self.file and site.start <= self.start < site.end):
            return SourceError(message, spelling)
        name = next(iter(self.expansion.macros))
        note = f"{spelling.location}: note: expanded from macro '{name}'"
        return SourceError(message, site, (note, spelling.excerpt()))


@dataclass(slots=True, eq=False, repr=False)
class Origin:
    """The tokens that a node was parsed from. A rewritten node keeps the old node's origin."""

    stream: Sequence[Token]
    first: int
    last: int
    grouped: bool = False  # the tokens include parentheses around the expression
    parsed: Node | None = None  # a node is unchanged if it is this very object

    @property
    def tokens(self) -> Sequence[Token]:
        return self.stream[self.first : self.last + 1]

    @property
    def span(self) -> Span:
        first, last = self.stream[self.first].site, self.stream[self.last].site
        return Span(first.file, first.start, last.end) if first.file is last.file else first

    @property
    def exact(self) -> bool:
        """Whether the span's text gives these tokens and no others."""
        first, last = self.stream[self.first], self.stream[self.last]
        return (
            first.site.file is last.site.file
            and not self._same_expansion(first, self.first - 1)
            and not self._same_expansion(last, self.last + 1)
        )

    def in_argument(self) -> Span | None:
        """The text in a macro's argument that gives these tokens, less any parentheses."""
        first, last, stream = self.first, self.last, self.stream
        while True:
            start, end = stream[first].excerpt, stream[last].excerpt
            if start and end and start.use is end.use and start.span.file is end.span.file:
                after = stream[last + 1].excerpt if last + 1 < len(stream) else None
                if stream[first - 1].excerpt != start and after != end:
                    return Span(start.span.file, start.span.start, end.span.end)
            if not self.grouped or not _encloses(stream[first : last + 1]):
                return None
            first, last = first + 1, last - 1

    def _same_expansion(self, token: Token, index: int) -> bool:
        return (
            token.expansion is not None
            and 0 <= index < len(self.stream)
            and self.stream[index].expansion is token.expansion
        )


def _encloses(tokens: Sequence[Token]) -> bool:
    """Whether the first token is a parenthesis that the last one closes."""
    depths = accumulate((token.text == "(") - (token.text == ")") for token in tokens[:-1])
    return len(tokens) > 2 and all(depths)

"""Source files and places in them."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

LINE_BREAK = re.compile(r"\r\n|\n|\r")
_INDENT = re.compile(r"[ \t]*")
_EXCERPT_REACH = 100


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive, so that `encode` restores the file exactly."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    return encode(text).decode("utf-8", "replace")


@dataclass(frozen=True)
class Location:
    """A place in the user's source. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, eq=False)
class SourceFile:
    """One reading of a file: a header that is included twice gives two."""

    name: str
    text: str = field(repr=False)
    path: Path | None = None
    included_at: Span | None = None

    @cached_property
    def start(self) -> int:
        """Where the text begins, past a byte-order mark."""
        return int(self.text.startswith("\ufeff"))

    @cached_property
    def line_starts(self) -> list[int]:
        return [self.start, *(found.end() for found in LINE_BREAK.finditer(self.text))]

    @cached_property
    def newline(self) -> str:
        found = LINE_BREAK.search(self.text)
        return found[0] if found else "\n"

    def line_start(self, offset: int) -> int:
        return self.line_starts[max(bisect_right(self.line_starts, offset) - 1, 0)]

    def line_at(self, offset: int) -> Span:
        """The line that holds `offset`, without its line break."""
        start = self.line_start(offset)
        found = LINE_BREAK.search(self.text, max(start, offset - 1))
        return Span(self, start, found.start() if found else len(self.text))


class Span(NamedTuple):
    file: SourceFile
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def location(self) -> Location:
        line = max(bisect_right(self.file.line_starts, self.start), 1)
        column = max(self.start - self.file.line_starts[line - 1], 0) + 1
        return Location(self.file.name, line, column)

    @property
    def indent(self) -> str:
        """The leading white space of the line on which the span starts."""
        found = _INDENT.match(self.file.text, self.file.line_start(self.start))
        return found[0] if found else ""

    def excerpt(self) -> str:
        """The line, and a caret under the span's start."""
        line = self.file.line_at(self.start)
        start = max(line.start, self.start - _EXCERPT_REACH)
        shown = self.file.text[start : min(line.end, self.start + _EXCERPT_REACH)]
        margin = re.sub(r"[^\t]", " ", self.file.text[start : self.start])
        return f"{printable(shown)}\n{margin}^"

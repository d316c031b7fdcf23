"""Finding and reading the files that `#include` names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from cltrans.frontend.preprocess.lexer import spelled
from cltrans.location import SourceFile, Span
from cltrans.syntax import limits
from cltrans.syntax.tokens import Token


def header_text(path: Path) -> str | None:
    """The file's text, or None where there is no such file."""
    return limits.file_text(path) if os.path.isfile(path) else None  # noqa: PTH113


class Headers:
    """The headers of one translation unit."""

    def __init__(self, include_dirs: Sequence[Path]) -> None:
        self.texts: dict[Path, str | None] = {}  # each path that was tried, and the text there
        self.included: list[SourceFile] = []  # each time that a header was read
        # For each header with `#pragma once`: that line, and each `#include` that it skipped.
        self.once: dict[Path, list[Span]] = {}
        self._include_dirs = include_dirs
        self._includes = 0

    def find(self, directive: Token, words: list[Token]) -> Path | None:
        """The file that `"a.h"` or `<a.h>` names."""
        found = re.match(r'"([^"]+)"|<([^>]+)>', spelled(words))
        if not found:
            raise directive.error('expected "FILE" or <FILE> here')
        beside = [directive.file.path.parent] if directive.file.path and found[1] else []
        for folder in (*beside, *self._include_dirs, Path()):
            path = folder / (found[1] or found[2])
            if path not in self.texts:
                try:
                    self.texts[path] = header_text(path)
                except OSError as error:
                    raise words[0].error(f"cannot read {path}: {error.strerror}") from None
            if self.texts[path] is not None:
                return path
        return None

    def include(self, line: list[Token], words: list[Token], depth: int) -> SourceFile | None:
        """The header for an `#include` line, or None where `#pragma once` skips it."""
        path = self.find(line[1], words)
        if path is None:
            raise line[2].error(f"cannot find {spelled(words)}; add its folder with -I")
        if depth >= limits.INCLUDE_DEPTH:
            raise line[2].error(f"includes nest more than {limits.INCLUDE_DEPTH} deep")
        self._includes += 1
        if self._includes > limits.INCLUDES:
            raise line[2].error(f"headers are included more than {limits.INCLUDES:,} times")
        place = Span(line[0].file, line[0].start, line[-1].end)
        if path.resolve() in self.once:
            self.once[path.resolve()].append(place)
            return None
        self.included.append(SourceFile(str(path), self.texts[path] or "", path, place))
        return self.included[-1]

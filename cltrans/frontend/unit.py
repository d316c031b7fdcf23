"""Reading a translation unit: preprocess, parse, resolve names and types."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cltrans.errors import UsageError
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.outline import Outline
from cltrans.frontend.parser.grammar import Grammar
from cltrans.frontend.parser.scope import Dialect
from cltrans.frontend.parser.statements import Reader
from cltrans.frontend.preprocess import Preprocessed, preprocess
from cltrans.location import SourceFile, decode
from cltrans.syntax import limits
from cltrans.syntax import types as t
from cltrans.syntax.builtins import TYPE_NAMES
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.tokens import Token
from cltrans.syntax.tree import Module, Stmt

_HUGE = 100_000  # tokens

Source = str | bytes | os.PathLike[str]


@dataclass(frozen=True)
class Unit:
    """A module, and all that it was read from."""

    file: SourceFile
    options: BuildOptions
    device_macros: Mapping[str, str]
    preprocessed: Preprocessed
    module: Module
    unread: frozenset[str] = frozenset()  # functions of a huge source that no kernel calls
    # For one kernel of a larger source: that source, and its headers.
    cut_from: tuple[SourceFile, Mapping[Path, str | None]] | None = None

    @property
    def files(self) -> tuple[SourceFile, Mapping[Path, str | None]]:
        """The user's file, and each path that an `#include` tried with the text there."""
        return self.cut_from or (self.file, self.preprocessed.headers)

    def reread(self, text: str) -> "Unit":
        """Parse other text under this file's name, with the same options and macros."""
        return parse(
            SourceFile(self.file.name, text, self.file.path),
            self.options,
            self.device_macros,
            self.unread,
        )


def load(source: Source) -> SourceFile:
    """The source file for a string of OpenCL C, or for a path to one."""
    if isinstance(source, str | bytes):
        return SourceFile("<source>", source if isinstance(source, str) else decode(source))
    if not isinstance(source, os.PathLike):
        raise UsageError(f"the source must be text or a Path, not {type(source).__name__}")
    path = Path(source)
    try:
        return SourceFile(str(path), limits.file_text(path), path)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:  # a name that no file can have
        raise UsageError(f"cannot read {str(path)!r}: {error}") from None


def parse(
    file: SourceFile,
    options: BuildOptions,
    device_macros: Mapping[str, str],
    unread: frozenset[str] | None = None,
) -> Unit:
    single = "-cl-single-precision-constant" in options.flags or "cl_khr_fp64" not in device_macros
    environment = options.environment(device_macros)
    dialect = Dialect(environment.standard, t.FLOAT if single else t.DOUBLE)
    with deep_recursion(), collector_paused():
        preprocessed = preprocess(file, environment)
        tokens = preprocessed.tokens
        limits.check_brackets(tokens)
        is_huge = unread is None and len(tokens) > _HUGE
        outline = Outline(tokens if unread or is_huge else ())
        unread = unread or frozenset(outline.unnamed_by(outline.kernels))
        items = _items(
            tokens, dialect, {x.last for name in unread for x in outline.functions[name]}
        )
    module = Module(tuple(items), preprocessed.words, preprocessed.macros)
    return Unit(file, options, device_macros, preprocessed, module, unread)


def _items(tokens: list[Token], dialect: Dialect, unread_ends: set[int]) -> list[Stmt]:
    grammar = Grammar(tokens, TYPE_NAMES, dialect.standard)
    grammar.unread_ends = unread_ends
    reader = Reader(grammar, tokens, dialect)
    items: list[Stmt] = []
    start = 0
    try:
        for piece in grammar.items():
            items += reader.item(piece)
            start = piece.last + 1
    except RecursionError:
        raise limits.too_deep(tokens[start]) from None
    for item in items:
        limits.check_depth(item)
    return items


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which slows work on trees by up to 40% and frees little."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

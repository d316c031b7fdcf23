"""Carrying out directives: includes, definitions, conditionals and pragmas."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, takewhile
from pathlib import Path

from cltrans.errors import SourceError
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.preprocess.conditions import holds
from cltrans.frontend.preprocess.lexer import lex, spelled, tokens_of
from cltrans.frontend.preprocess.macros import Expander, Macro
from cltrans.frontend.preprocess.predefined import (
    FEATURE_TESTS,
    has_feature,
    is_standard_macro,
    predefined_source,
)
from cltrans.location import SourceFile, Span
from cltrans.syntax import limits
from cltrans.syntax.tokens import Expansion, Token

_MACRO_STACK = re.compile(r'(push|pop)_macro ?\( ?"(\w+)" ?\)')
_OPENERS = ("if", "ifdef", "ifndef")


@dataclass(frozen=True)
class Test:
    """One evaluated condition."""

    text: str  # as an `#if` expression
    outcome: bool
    outside: frozenset[str]  # the names it consulted that the source had not set
    inside: frozenset[str]  # and those that it had


@dataclass(eq=False)
class Conditional:
    """An `#if` with all its branches, taken or not."""

    opening: Token
    tests: list[Test] = field(default_factory=list)
    defines: set[str] = field(default_factory=set)
    end: int = 0  # in the opening's file
    has_code: bool = False
    has_include: bool = False
    ends_open: bool = False  # some branch stops in mid-declaration
    last_word: str = ";"  # of the code so far in the branch at hand
    taken: bool = False
    has_else: bool = False


@dataclass(frozen=True)
class Preprocessed:
    tokens: list[Token]
    words: frozenset[str]  # every identifier and macro name met, in inactive branches too
    macros: frozenset[str]  # every name that is defined at some point
    outside: Mapping[str, Macro]  # the macros that the options and the target define
    conditionals: list[Conditional]
    repeats: Mapping[Path, list[Span]]  # by header: its `#pragma once`, and what that made idle
    headers: Mapping[Path, str | None]  # each place that was looked at, and the text found there
    included: list[SourceFile]  # each time that a header was read
    emptied: list[Expansion]  # the macro calls in which something expanded to nothing


def preprocess(file: SourceFile, options: BuildOptions, macros: Mapping[str, str]) -> Preprocessed:
    """`macros` are the device's predefined ones."""
    state = _Preprocessor(options, macros)
    tokens = _with_pragma_operators(state.expander.expand(state.read(file)))
    words = frozenset(state.words | {token.text for token in tokens})
    defined = frozenset(state.set_inside | state.outside.keys())
    traces = state.repeats, state.headers, state.included, list(state.expander.emptied)
    return Preprocessed(tokens, words, defined, state.outside, state.conditionals, *traces)


def undefined_in_conditions(
    file: SourceFile, options: BuildOptions, macros: Mapping[str, str]
) -> set[str]:
    """The names that conditions found undefined, up to the first error, which they may explain."""
    state = _Preprocessor(options, macros)
    with suppress(SourceError):
        for _ in state.read(file):
            pass
    tests = (test for conditional in state.conditionals for test in conditional.tests)
    consulted = {name for test in tests for name in test.outside}
    return {n for n in consulted - state.outside.keys() if not is_standard_macro(n, state.outside)}


def header_text(path: Path) -> str | None:
    """None where there is no such file."""
    return limits.file_text(path) if os.path.isfile(path) else None  # noqa: PTH113


class _Preprocessor:
    def __init__(self, options: BuildOptions, macros: Mapping[str, str]) -> None:
        self.expander = Expander()
        self.words: set[str] = set()
        self.set_inside: set[str] = set()
        self.conditionals: list[Conditional] = []
        self.repeats: dict[Path, list[Span]] = {}
        self.headers: dict[Path, str | None] = {}
        self.included: list[SourceFile] = []
        self._stacks: dict[str, list[Macro | None]] = {}
        self._options = options
        self._text_read = self._tokens_read = self._includes = 0
        for outer in (
            SourceFile("<target>", predefined_source(options, macros)),
            SourceFile("<build options>", "\n".join(options.directives)),
        ):
            self.expander.expand(self.read(outer))
        self.outside = dict(self.expander.macros)
        self.set_inside.clear()

    def _lines(self, file: SourceFile) -> list[list[Token]]:
        self._text_read += len(file.text)
        if self._text_read > limits.TEXT_BYTES:
            message = f"the source and its headers take more than {limits.TEXT_BYTES >> 20} MiB"
            raise SourceError(message, file.included_at or Span(file, file.start, file.start))
        lines = lex(file, limits.TOKENS - self._tokens_read)
        self._tokens_read += len(lines) + sum(map(len, lines))
        return lines

    def read(self, file: SourceFile, depth: int = 0) -> Iterator[Token]:
        """The file's active tokens. Directives take effect as the reader reaches them."""
        return chain.from_iterable(self._runs(file, depth))

    def _runs(self, file: SourceFile, depth: int) -> Iterator[Iterable[Token]]:
        open_: list[Conditional] = []
        active_depth = 0  # how many of the open conditionals are in their taken branch
        for line in self._lines(file):
            self.words.update([token.text for token in line])
            active = active_depth == len(open_)
            if line[0].text != "#":
                _note(open_, None)
                for conditional in open_[-1:]:
                    conditional.last_word = line[-1].text
                if active:
                    yield line
                continue
            if len(line) == 1:
                continue
            name, words = line[1].text, line[2:]
            if name in (*_OPENERS, "elif", "else", "endif"):
                active_depth = self._branch(line[1], words, open_, active_depth)
                continue
            if name in ("define", "undef") and words:
                _note(open_, words[0].text)
            elif name == "include" or (name == "pragma" and "EXTENSION" not in spelled(words)):
                _note(open_, None, includes=name == "include")
            if active and name == "include":
                if header := self._header(line, depth):
                    self.included.append(header)
                    yield self.read(header, depth + 1)
            elif active and name == "pragma":
                yield self._pragma(line)
            elif active:
                self._directive(line[1], words)
        if open_:
            raise open_[-1].opening.error(f"this #{open_[-1].opening.text} has no #endif")

    def _directive(self, directive: Token, words: list[Token]) -> None:
        if directive.text == "define":
            macro = Macro.read(directive, words)
            self.expander.macros[macro.name.text] = macro
            self.set_inside.add(macro.name.text)
        elif directive.text == "undef":
            name = _macro_name(directive, words)
            self.expander.macros.pop(name, None)
            self.set_inside.add(name)
        elif directive.text == "error":
            raise directive.error(f"#error {spelled(words)}")
        elif directive.text == "line" or directive.kind == "number":
            given = [directive] if directive.kind == "number" else self.expander.expand(iter(words))
            if not given or not re.fullmatch(r"[0-9]{1,10}", given[0].text):
                raise directive.error("#line needs a line number")
            following = directive.spelling.location.line + 1
            self.expander.line_shifts[directive.file] = int(given[0].text) - following
            if given[1:] and given[1].kind == "string":
                self.expander.file_names[directive.file] = given[1].text
        elif directive.text not in ("warning", "ident"):
            raise directive.error(f"unknown directive #{directive.text}")

    def _branch(
        self, directive: Token, words: list[Token], open_: list[Conditional], active_depth: int
    ) -> int:
        """Carry out a conditional directive, and give the new active depth."""
        if directive.text in _OPENERS:
            if len(open_) >= limits.NESTING:
                raise directive.error(f"#if nests more than {limits.NESTING:,} deep")
            open_.append(Conditional(directive))
            self.conditionals.append(open_[-1])
        elif not open_:
            raise directive.error(f"#{directive.text} without #if")
        current = open_[-1]
        current.ends_open |= current.last_word not in (";", "}")
        if directive.text == "endif":
            open_.pop().end = directive.end
            for outer in open_[-1:]:
                outer.defines |= current.defines
                outer.has_code |= current.has_code
                outer.has_include |= current.has_include
                outer.last_word = "" if current.ends_open else outer.last_word
            return min(active_depth, len(open_))
        if current.has_else:
            raise directive.error(f"#{directive.text} after #else")
        current.has_else = directive.text == "else"
        if active_depth < len(open_) - 1 or current.taken:
            return min(active_depth, len(open_) - 1)
        if not current.has_else:
            current.tests.append(self._test(directive, words))
        current.taken = current.has_else or current.tests[-1].outcome
        return len(open_) - (not current.taken)

    def _test(self, directive: Token, words: list[Token]) -> Test:
        if directive.text in ("ifdef", "ifndef"):
            sign = "!" * (directive.text == "ifndef")
            words = tokens_of(f"{sign}defined({_macro_name(directive, words)})", "<condition>")
        consulted: set[str] = set()
        expanded = self.expander.expand(self._answered(iter(words), consulted))
        # A macro's body may hold `defined` too.
        tokens = list(self._answered(iter(expanded), consulted))
        for token in [*tokens, *words]:
            consulted |= token.expansion.macros.keys() if token.expansion else set()
        consulted |= {token.text for token in tokens if token.kind == "name"}
        consulted |= {token.text for token in words if token.text in self.expander.macros}
        inside = frozenset(consulted & self.set_inside)
        return Test(spelled(words), holds(directive, tokens), frozenset(consulted - inside), inside)

    def _answered(self, tokens: Iterator[Token], consulted: set[str]) -> Iterator[Token]:
        """Replace `defined` and the feature tests by their answers."""
        for token in tokens:
            if token.text == "defined":
                name = next(tokens, token)
                if name.text == "(":
                    name, _ = next(tokens, token), next(tokens, None)
                if name.kind != "name" or name is token:
                    raise token.error("'defined' needs a macro name")
                consulted.add(name.text)
                answer = self._is_defined(name.text)
            elif token.text in FEATURE_TESTS and token.text not in self.expander.macros:
                consulted.add(token.text)
                asked = list(takewhile(lambda inner: inner.text != ")", tokens))
                if len(asked) < 2 or asked[0].text != "(":
                    raise token.error(f"'{token.text}' needs an argument in parentheses")
                answer = has_feature(token.text, spelled(asked[1:]))
                if token.text == "__has_include":
                    answer = self._find(token, asked[1:]) is not None
            else:
                yield token
                continue
            yield Token("number", str(int(answer)), token.file, token.start, token.end,
                        expansion=token.expansion)  # fmt: skip

    def _is_defined(self, name: str) -> bool:
        if name in self.expander.macros or name in FEATURE_TESTS:
            return True
        return name not in self.set_inside and is_standard_macro(name, self.expander.macros)

    def _find(self, directive: Token, words: list[Token]) -> Path | None:
        if words and words[0].kind == "name":
            words = self.expander.expand(iter(words))
        found = re.match(r'"([^"]+)"|<([^>]+)>', spelled(words))
        if not found:
            raise directive.error('expected "FILE" or <FILE> here')
        beside = [directive.file.path.parent] if directive.file.path and found[1] else []
        folders = (*beside, *self._options.include_dirs, Path())
        for path in (folder / (found[1] or found[2]) for folder in folders):
            if path not in self.headers:
                try:
                    self.headers[path] = header_text(path)
                except OSError as error:
                    raise words[0].error(f"cannot read {path}: {error.strerror}") from None
            if self.headers[path] is not None:
                return path
        return None

    def _header(self, line: list[Token], depth: int) -> SourceFile | None:
        path = self._find(line[1], line[2:])
        if path is None:
            raise line[2].error(f"cannot find {spelled(line[2:])}; add its folder with -I")
        if depth >= limits.INCLUDE_DEPTH:
            raise line[2].error(f"includes nest more than {limits.INCLUDE_DEPTH} deep")
        self._includes += 1
        if self._includes > limits.INCLUDES:
            raise line[2].error(f"headers are included more than {limits.INCLUDES:,} times")
        place = Span(line[0].file, line[0].start, line[-1].end)
        if path.resolve() in self.repeats:
            self.repeats[path.resolve()].append(place)
            return None
        return SourceFile(str(path), self.headers[path] or "", path, place)

    def _pragma(self, line: list[Token]) -> Iterator[Token]:
        file, words = line[0].file, line[2:]
        if spelled(words) == "once":
            if file.path:
                self.repeats[file.path.resolve()] = [Span(file, line[0].start, line[-1].end)]
            return
        if found := _MACRO_STACK.fullmatch(spelled(words)):
            self._stack_macro(found[1], found[2])
            return
        if words and words[0].text in ("unroll", "clang"):
            words = [words[0], *self.expander.expand(iter(words[1:]))]
        yield Token("pragma", f"#pragma {spelled(words)}", file, line[0].start, line[-1].end)

    def _stack_macro(self, action: str, name: str) -> None:
        macros, stack = self.expander.macros, self._stacks.setdefault(name, [])
        if action == "push":
            stack.append(macros.get(name))
        elif stack:
            macros.pop(name, None)
            macros |= {name: saved} if (saved := stack.pop()) else {}


def _note(open_: list[Conditional], defined: str | None, includes: bool = False) -> None:
    """Record what the innermost conditional holds: a macro's definition, or else code."""
    for conditional in open_[-1:]:
        if defined is None:
            conditional.has_code = True
            conditional.has_include |= includes
        else:
            conditional.defines.add(defined)


def _macro_name(directive: Token, words: list[Token]) -> str:
    if not words or words[0].kind != "name":
        raise directive.error(f"#{directive.text} needs a macro name")
    return words[0].text


def _with_pragma_operators(tokens: list[Token]) -> list[Token]:
    """Turn each `_Pragma("...")` into one pragma token."""
    output: list[Token] = []
    rest = iter(tokens)
    for token in rest:
        if token.text != "_Pragma":
            output.append(token)
            continue
        opening, string, closing = (next(rest, token) for _ in range(3))
        if (opening.text, string.kind, closing.text) != ("(", "string", ")"):
            raise token.error("_Pragma needs a string in parentheses")
        text = "#pragma " + re.sub(r'\\(["\\])', r"\1", string.text[1:-1])
        if _MACRO_STACK.search(text):
            raise token.error("write push_macro and pop_macro as #pragma lines")
        end = token.end if token.expansion else closing.site.end
        output.append(Token("pragma", text, token.file, token.start, end, True, token.expansion))
    return output

"""Carrying out directives: includes, definitions, conditionals and pragmas."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path

from cltrans.errors import SourceError
from cltrans.frontend.preprocess.arithmetic import holds
from cltrans.frontend.preprocess.conditionals import (
    DIRECTIVES,
    Condition,
    Conditional,
    ConditionalStack,
    include_guard,
)
from cltrans.frontend.preprocess.headers import Headers
from cltrans.frontend.preprocess.lexer import lex, spelled, tokens_of
from cltrans.frontend.preprocess.macros import BOUNDARY, Expander, Macro
from cltrans.frontend.preprocess.predefined import (
    FEATURE_TESTS,
    LANGUAGE_MACROS,
    POSITION_MACROS,
    Environment,
    has_feature,
    is_standard_macro,
)
from cltrans.location import SourceFile, Span
from cltrans.syntax import limits
from cltrans.syntax.tokens import Expansion, Token

_MACRO_STACK = re.compile(r'(push|pop)_macro ?\( ?"([\w$]+)" ?\)')
_OPENS_COMMENT = re.compile(r"/\*(?!.*\*/)")


@dataclass(frozen=True)
class Preprocessed:
    """The tokens of a translation unit, and a record of what they depended on."""

    tokens: list[Token]
    words: frozenset[str]  # every identifier and macro name met, in inactive branches too
    macros: frozenset[str]  # every name that is defined at some point
    outside: Mapping[str, Macro]  # the macros that the options and the target define
    opaque: frozenset[str]  # the names that are defined outside, but never expanded
    conditionals: list[Conditional]
    definitions: list[list[Token]]  # the words after each `#define`, in inactive branches too
    # For each header with `#pragma once`: that line, and each `#include` that it skipped.
    repeats: Mapping[Path, list[Span]]
    headers: Mapping[Path, str | None]  # each path that was tried, and the text there
    included: list[SourceFile]  # each time that a header was read
    emptied: list[Expansion]  # the macro calls in which something expanded to nothing
    directive_calls: list[Expansion]  # the macro calls in `#include` and `#line`


def preprocess(file: SourceFile, environment: Environment) -> Preprocessed:
    state = _Preprocessor(environment)
    tokens = _with_pragma_operators(state.expander.expand(state.read(file)))
    return Preprocessed(
        tokens=tokens,
        words=frozenset(state.words | {token.text for token in tokens}),
        macros=frozenset(state.set_inside | state.outside.keys()),
        outside=state.outside,
        opaque=environment.opaque_macros,
        conditionals=state.conditionals,
        definitions=state.definitions,
        repeats=state.headers.once,
        headers=state.headers.texts,
        included=state.headers.included,
        emptied=list(state.expander.emptied),
        directive_calls=state.directive_calls,
    )


def outside_names(file: SourceFile, environment: Environment) -> set[str]:
    """The names that the source depends on and that a driver may define otherwise than assumed.

    It reads as far as the first error, which the right macros may cure.
    """
    state = _Preprocessor(environment)
    with suppress(SourceError):
        for _ in state.read(file):
            pass
    tested = {
        name
        for conditional in state.conditionals
        if not conditional.is_include_guard
        for condition in conditional.conditions
        for name in condition.outside
        if name not in state.outside and not is_standard_macro(name, state.outside)
    }
    return (tested - environment.opaque_macros) | state.words.intersection(LANGUAGE_MACROS)


class _Preprocessor:
    def __init__(self, environment: Environment) -> None:
        self.expander = Expander()
        self.headers = Headers(environment.include_dirs)
        self.words: set[str] = set()
        self.set_inside: set[str] = set()  # the names that the source has defined or undefined
        self.conditionals: list[Conditional] = []
        self.definitions: list[list[Token]] = []
        self.directive_calls: list[Expansion] = []
        self._opaque = environment.opaque_macros
        self._pushed: dict[str, list[tuple[Macro | None, bool]]] = {}
        self._restored: set[str] = set()  # those that `pop_macro` gave their outside meaning again
        self._text_read = self._tokens_read = 0
        self.expander.expand(self.read(SourceFile("<target>", environment.predefined_source())))
        self.words.difference_update(LANGUAGE_MACROS)
        options = SourceFile("<build options>", "\n".join(environment.directives))
        self.expander.expand(self.read(options))
        self.outside = dict(self.expander.macros)
        self.set_inside.clear()

    def read(self, file: SourceFile, depth: int = 0) -> Iterator[Token]:
        """The file's active tokens. Directives take effect as the reader reaches them."""
        return chain.from_iterable(self._runs(file, depth))

    def _lines(self, file: SourceFile) -> list[list[Token]]:
        self._text_read += len(file.text)
        if self._text_read > limits.TEXT_BYTES:
            message = f"the source and its headers take more than {limits.TEXT_BYTES >> 20} MiB"
            raise SourceError(message, file.included_at or Span(file, file.start, file.start))
        lines = lex(file, limits.TOKENS - self._tokens_read)
        self._tokens_read += len(lines) + sum(map(len, lines))
        return lines

    def _runs(self, file: SourceFile, depth: int) -> Iterator[Iterable[Token]]:
        lines, stack = self._lines(file), ConditionalStack(self._condition)
        guard, boundary = include_guard(lines), (Token(BOUNDARY, "", file, 0, 0),)
        for line in lines:
            self.words.update([token.text for token in line])
            if line[0].text != "#":
                stack.note(line)
                if stack.is_active:
                    yield line
                continue
            yield boundary
            if len(line) == 1:
                continue
            directive, words = line[1], line[2:]
            if directive.text in DIRECTIVES:
                if opened := stack.enter(directive):
                    opened.is_include_guard = directive is guard
                    self.conditionals.append(opened)
                stack.branch(directive, words)
                continue
            stack.note(line)
            if directive.text == "define" and words:
                self.definitions.append(words)
            if not stack.is_active:
                continue
            if directive.text == "include":
                if header := self.headers.include(line, self._header_name(words), depth):
                    yield self.read(header, depth + 1)
            elif directive.text == "pragma":
                yield self._pragma(line)
            else:
                self._directive(directive, words)
        stack.finish()
        yield boundary

    def _directive(self, directive: Token, words: list[Token]) -> None:
        if directive.text == "define":
            macro = Macro.read(directive, words)
            self._set(macro.name.text, macro)
        elif directive.text == "undef":
            self._set(_macro_name(directive, words), None)
        elif directive.text == "error":
            raise directive.error(f"#error {spelled(words)}")
        elif directive.text == "line" or directive.kind == "number":
            given = [directive, *words] if directive.kind == "number" else self._expanded(words)
            if not given or not re.fullmatch(r"[0-9]{1,10}", given[0].text):
                raise directive.error("#line needs a line number")
            following = (words or given)[-1].spelling.location.line + 1
            self.expander.line_shifts[directive.file] = int(given[0].text) - following
            if given[1:] and given[1].kind == "string":
                self.expander.file_names[directive.file] = given[1].text
        elif directive.text == "warning":
            _require_no_open_comment(directive)
        elif directive.text != "ident":
            raise directive.error(f"unknown directive #{directive.text}")

    def _set(self, name: str, macro: Macro | None) -> None:
        self.expander.macros.pop(name, None)
        if macro:
            self.expander.macros[name] = macro
        self.set_inside.add(name)
        self._restored.discard(name)

    def _expanded(self, words: list[Token]) -> list[Token]:
        """The operands of a directive, whose macro calls leave no token in the code."""
        tokens = self.expander.expand(iter(words))
        self.directive_calls += {token.expansion: 0 for token in tokens if token.expansion}
        return tokens

    def _header_name(self, words: list[Token]) -> list[Token]:
        return self._expanded(words) if words and words[0].kind == "name" else words

    def _condition(self, directive: Token, words: list[Token]) -> Condition:
        if directive.text.endswith("def"):
            sign = "!" * directive.text.endswith("ndef")
            words = tokens_of(f"{sign}defined({_macro_name(directive, words)})", "<condition>")
        consulted: set[str] = set()
        features: list[tuple[str, bool]] = []
        emptied = len(self.expander.emptied)
        expanded = self.expander.expand(iter(words), is_condition=True)
        tokens = list(self._answered(iter(expanded), consulted, features))
        calls = {token.expansion for token in expanded if token.expansion}
        calls.update(self.expander.take_emptied_since(emptied))
        consulted.update(*(call.macros.keys() | call.names for call in calls))
        positions = {token.text for token in words if token.text in POSITION_MACROS}
        inside = frozenset(consulted & self.set_inside - self._restored | positions)
        outside = frozenset(consulted - inside)
        return Condition(spelled(words), holds(directive, tokens), outside, inside, tuple(features))

    def _answered(
        self, tokens: Iterator[Token], consulted: set[str], features: list[tuple[str, bool]]
    ) -> Iterator[Token]:
        """Replace `defined`, the feature tests and undefined names by their values."""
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
                if token.text == "__has_include":
                    answer = self.headers.find(token, self._header_name(asked[1:])) is not None
                else:
                    answer = has_feature(token.text, spelled(asked[1:]))
                features.append((f"{token.text}({spelled(asked[1:])})", answer))
            elif token.kind == "name":
                consulted.add(token.text)
                if self._is_defined(token.text) and token.text not in self.expander.macros:
                    yield token  # a constant such as `INT_MAX`
                    continue
                answer = token.text == "true"
            else:
                yield token
                continue
            yield Token("number", str(int(answer)), token.file, token.start, token.end,
                        expansion=token.expansion)  # fmt: skip

    def _is_defined(self, name: str) -> bool:
        if name in self.expander.macros:
            return True
        if name in self.set_inside and name not in self._restored:
            return False
        return name in self._opaque or is_standard_macro(name, self.expander.macros)

    def _pragma(self, line: list[Token]) -> Iterator[Token]:
        file, words = line[0].file, line[2:]
        span = Span(file, line[0].start, line[-1].end)
        if spelled(words[:1]) == "once":
            if file.path:
                self.headers.once[file.path.resolve()] = [span]
            return
        if found := _MACRO_STACK.match(spelled(words)):
            (self._push if found[1] == "push" else self._pop)(found[2])
            return
        if spelled(words[:1]) == "mark":
            _require_no_open_comment(line[1])
        # The text must stand alone where the whole file is printed expanded.
        if spelled(words[:1]) in ("unroll", "clang"):
            words = [words[0], *self.expander.expand(iter(words[1:]))]
        elif spelled(words[:1]) == "pack":
            words = [words[0], *self._expanded(words[1:])]
        yield Token("pragma", f"#pragma {spelled(words)}", *span)

    def _push(self, name: str) -> None:
        is_outside = name not in self.set_inside or name in self._restored
        self._pushed.setdefault(name, []).append((self.expander.macros.get(name), is_outside))

    def _pop(self, name: str) -> None:
        if self._pushed.get(name):
            macro, is_outside = self._pushed[name].pop()
            self._set(name, macro)
            if is_outside:
                self._restored.add(name)


def _macro_name(directive: Token, words: list[Token]) -> str:
    if not words or words[0].kind != "name":
        raise directive.error(f"#{directive.text} needs a macro name")
    return words[0].text


def _require_no_open_comment(directive: Token) -> None:
    """Refuse a `/*` in a message, which opens a comment for some compilers but not for clang."""
    if _OPENS_COMMENT.search(directive.file.line_at(directive.start).text):
        raise directive.error("compilers differ on whether this /* opens a comment")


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
        content = re.sub(r'\\(["\\])', r"\1", string.text[1:-1])
        words = tokens_of(content, "<_Pragma>")
        if words and words[0].text in ("once", "push_macro", "pop_macro"):
            raise token.error(f"write {words[0].text} as a #pragma line")
        text = f"#pragma {spelled(words)}"
        end = token.end if token.expansion else closing.site.end
        output.append(Token("pragma", text, token.file, token.start, end, True, token.expansion))
    return output

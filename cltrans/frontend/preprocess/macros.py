"""Macro definitions and their expansion."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from cltrans.errors import SourceError
from cltrans.frontend.preprocess.lexer import spelled, tokens_of
from cltrans.location import SourceFile, Span
from cltrans.syntax import limits
from cltrans.syntax.tokens import Excerpt, Expansion, Token

_LONG_TOKEN = 32  # so many characters count as a further token
_PLACE_MACROS = ("__LINE__", "__FILE__")


@dataclass(frozen=True)
class Macro:
    name: Token
    parameters: tuple[str, ...] | None  # None where it is not function-like
    variadic: bool
    body: list[Token]

    @cached_property
    def weight(self) -> int:
        return _weight(self.body)

    @cached_property
    def words(self) -> list[str]:
        return [token.text for token in self.body]

    @property
    def definition(self) -> str:
        """What follows `#define`."""
        listed = (
            ", ".join(self.parameters or ()).removesuffix("__VA_ARGS__") + "..." * self.variadic
        )
        head = self.name.text if self.parameters is None else f"{self.name.text}({listed})"
        return f"{head} {spelled(self.body)}".rstrip()

    @classmethod
    def read(cls, directive: Token, words: list[Token]) -> "Macro":
        """From the tokens after `#define`."""
        if not words or words[0].kind != "name" or words[0].text == "defined":
            raise (words[0] if words else directive).error("#define needs a macro name")
        name, *body = words
        parameters, variadic = None, False
        if body and body[0].text == "(" and not body[0].spaced:
            close = next((n for n, token in enumerate(body) if token.text == ")"), None)
            if close is None:
                raise body[0].error("the macro's parameter list is never closed")
            listed = "".join(token.text for token in body[1:close])
            variadic, body = listed.endswith("..."), body[close + 1 :]
            names = [p.removesuffix("...") or "__VA_ARGS__" for p in listed.split(",")]
            parameters = tuple(names) if listed else ()
        if body and "##" in (body[0].text, body[-1].text):
            raise name.error("'##' cannot stand at either end of a macro")
        return cls(name, parameters, variadic, body)


class Expander:
    """Expands macros by Prosser's algorithm: each token hides the macros that produced it."""

    def __init__(self) -> None:
        self.macros: dict[str, Macro] = {}
        self.line_shifts: dict[SourceFile, int] = {}  # what `#line` adds to a line's number
        self.file_names: dict[SourceFile, str] = {}  # and what it calls the file
        self.emptied: dict[Expansion, None] = {}  # calls that no token may bear witness to
        self._bits: dict[str, int] = {}  # each macro's position in `Token.hidden`
        self._work = self._depth = 0

    def expand(self, tokens: Iterator[Token], site: Expansion | None = None) -> list[Token]:
        """`site` is the call whose argument the tokens are, if they are one."""
        output: list[Token] = []
        pending: list[Token] = []  # in reverse
        macros = self.macros
        while token := pending.pop() if pending else next(tokens, None):
            macro = macros.get(token.text)
            if macro is None or (token.hidden and token.hidden & self._bit(token.text)):
                output.append(self._place(token, site) if token.text in _PLACE_MACROS else token)
                continue
            arguments: list[list[Token]] = []
            last = token
            if macro.parameters is not None:
                following = pending.pop() if pending else next(tokens, None)
                if following is None or following.text != "(":
                    output.append(token)
                    pending += [following] if following else []
                    continue
                arguments, last = _arguments(token, macro, pending, tokens)
            call = site or token.expansion or Expansion(token.spelling)
            self._spend(call, 2 + macro.weight + sum(map(len, arguments)))
            call.macros[token.text] = macro.name.spelling
            if site is None and last.site.file is call.span.file and last.site.end > call.span.end:
                call.span = Span(call.span.file, call.span.start, last.site.end)
            hidden = (token.hidden & last.hidden) | self._bit(token.text)
            excerpt = _excerpt(token, last) if site else token.excerpt
            result = [
                Token(t.kind, t.text, t.file, t.start, t.end, t.spaced, call,
                      t.hidden | hidden if t.hidden else hidden, t.excerpt or excerpt)
                for t in self._substitute(macro, arguments, call)
            ]  # fmt: skip
            if result:
                result[0].spaced = token.spaced
            else:
                self.emptied[call] = None
            pending += reversed(result)
        return output

    def _bit(self, name: str) -> int:
        return 1 << self._bits.setdefault(name, len(self._bits))

    def _spend(self, call: Expansion, tokens: int) -> None:
        """Called before the tokens are made, since a few steps can multiply them past memory."""
        call.work += tokens
        self._work += tokens
        if call.work > limits.CALL_TOKENS:
            message = f"macros expand to more than {limits.CALL_TOKENS:,} tokens in this call"
            raise SourceError(message, call.span)
        if self._work > limits.MACRO_TOKENS:
            message = f"macros expand to more than {limits.MACRO_TOKENS:,} tokens in all"
            raise SourceError(message, call.span)

    def _argument(self, tokens: list[Token], call: Expansion) -> list[Token]:
        if self._depth >= limits.NESTING:
            raise SourceError(f"macro calls nest more than {limits.NESTING:,} deep", call.span)
        self._depth += 1
        expanded = self.expand(iter(tokens), call)
        self._depth -= 1
        return expanded

    def _place(self, token: Token, site: Expansion | None) -> Token:
        span = site.span if site else token.site
        where = span.location
        if token.text == "__LINE__":
            return _respelled(token, "number", str(where.line + self.line_shifts.get(span.file, 0)))
        return _respelled(token, "string", self.file_names.get(span.file, _quoted(where.file)))

    def _substitute(self, macro: Macro, given: list[list[Token]], call: Expansion) -> list[Token]:
        if not given and "##" not in macro.words:
            return macro.body
        arguments = dict(zip(macro.parameters or (), given, strict=True))
        expanded: dict[str, list[Token]] = {}
        output: list[Token] = []
        previous: list[Token] = []  # what the last item of the body became
        body = macro.words
        for at, token in enumerate(macro.body):
            before = body[at - 1] if at else ""
            after = body[at + 1] if at + 1 < len(body) else ""
            if token.text == "##" or (token.text == "#" and after in arguments):
                continue
            piece = arguments.get(token.text, [token])
            if token.text in arguments:
                is_expanded = before != "#" and "##" not in (before, after)
                if is_expanded and token.text not in expanded:
                    expanded[token.text] = self._argument(piece, call)
                self._spend(call, _weight(expanded[token.text] if is_expanded else piece))
                if before == "#":
                    piece = [_respelled(macro.body[at - 1], "string", _stringized(piece))]
                    before = body[at - 2] if at > 1 else ""
                elif is_expanded:
                    use = object()
                    piece = [_used(each, use) for each in expanded[token.text]]
                if piece and body[at - 1] != "#":
                    piece = [_respaced(piece[0], token.spaced), *piece[1:]]
            if before == "##" and previous:
                is_rest = macro.variadic and token.text == (macro.parameters or ("",))[-1]
                if is_rest and output[-1].text == ",":  # `, ## __VA_ARGS__` drops a lone comma
                    piece = [output.pop(), *piece] if piece else [output.pop()][:0]
                else:
                    self._spend(call, _weight([output[-1], *piece[:1]]))
                    piece = (
                        [_pasted(output.pop(), piece[0]), *piece[1:]] if piece else [output.pop()]
                    )
            output += piece
            previous = piece
        return output


def _weight(tokens: list[Token]) -> int:
    return len(tokens) + sum([len(token.text) for token in tokens]) // _LONG_TOKEN


def _arguments(
    name: Token, macro: Macro, pending: list[Token], rest: Iterator[Token]
) -> tuple[list[list[Token]], Token]:
    """A call's arguments and its closing parenthesis."""
    wanted = len(macro.parameters or ())
    arguments: list[list[Token]] = [[]]
    depth = 0
    while token := pending.pop() if pending else next(rest, None):
        if token.text == ")" and not depth:
            if macro.variadic and len(arguments) == wanted - 1:
                arguments.append([])
            if not wanted and arguments == [[]]:
                arguments = []
            if len(arguments) != wanted:
                raise name.error(f"'{name.text}' takes {wanted} arguments, not {len(arguments)}")
            return arguments, token
        if token.text == "," and not depth and not (macro.variadic and len(arguments) == wanted):
            arguments.append([])
        else:
            depth += (token.text == "(") - (token.text == ")")
            arguments[-1].append(token)
    raise name.error(f"the call of the macro '{name.text}' is never closed")


def _respelled(token: Token, kind: str, text: str) -> Token:
    return Token(kind, text, token.file, token.start, token.end, token.spaced, token.expansion)


def _respaced(t: Token, spaced: bool) -> Token:
    return Token(t.kind, t.text, t.file, t.start, t.end, spaced, t.expansion, t.hidden, t.excerpt)


def _excerpt(name: Token, last: Token) -> Excerpt | None:
    """For a macro call that is written out in another's argument."""
    is_written = name.expansion is None and last.expansion is None and name.file is last.file
    return Excerpt(Span(name.file, name.start, last.end)) if is_written else name.excerpt


def _used(token: Token, use: object) -> Token:
    excerpt = token.excerpt or (None if token.expansion else Excerpt(token.spelling))
    if excerpt is None or excerpt.use is not None:
        return token
    copy = _respaced(token, token.spaced)
    copy.excerpt = Excerpt(excerpt.span, use)
    return copy


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _stringized(tokens: list[Token]) -> str:
    escaped = [
        _respelled(t, t.kind, _quoted(t.text)[1:-1]) if t.kind in ("string", "char") else t
        for t in tokens
    ]
    return f'"{spelled(escaped)}"'


def _pasted(left: Token, right: Token) -> Token:
    text = left.text + right.text
    joined = [] if text.startswith("/*") or "\0" in text else tokens_of(text, "<paste>")
    if len(joined) != 1:
        raise left.error(f"pasting '{left.text}' and '{right.text}' does not give one token")
    return _respelled(left, joined[0].kind, text)

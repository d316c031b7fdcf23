"""Macro definitions and their expansion."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from cltrans.errors import SourceError
from cltrans.frontend.preprocess.lexer import DIGRAPHS, spelled, tokens_of
from cltrans.frontend.preprocess.predefined import FEATURE_TESTS, POSITION_MACROS
from cltrans.location import SourceFile, Span
from cltrans.syntax import limits
from cltrans.syntax.tokens import Excerpt, Expansion, Token

_LONG_TOKEN = 32  # so many characters count as a further token
# The kind of an empty token at each directive and end of file. No macro's `(` lies beyond one.
BOUNDARY = "boundary"
_END = Token("end", "", SourceFile("", ""), 0, 0)  # follows the tokens of each expansion


@dataclass(frozen=True)
class Macro:
    """What one `#define` says."""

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
        """The macro that the tokens after `#define` describe."""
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
    """Expands macros as clang does: a macro is disabled until its expansion has been read."""

    def __init__(self) -> None:
        self.macros: dict[str, Macro] = {}
        self.line_shifts: dict[SourceFile, int] = {}  # what `#line` adds to a line's number
        self.file_names: dict[SourceFile, str] = {}  # and what it calls the file
        self.emptied: dict[Expansion, None] = {}  # calls in which a macro gave no token
        self._disabled: dict[str, None] = {}  # the macros being expanded, innermost last
        self._counter = count()
        self._work = self._depth = 0

    def expand(
        self, tokens: Iterator[Token], site: Expansion | None = None, is_condition: bool = False
    ) -> list[Token]:
        """The tokens with every macro call replaced.

        `site` is the call whose argument the tokens are, if they are one.

        In a condition, the operands of `defined` and of the feature tests stay as they are.
        """
        output: list[Token] = []
        pending: list[Token] = []  # in reverse
        macros = self.macros
        while token := pending.pop() if pending else next(tokens, None):
            macro = macros.get(token.text)
            if macro and token.text in self._disabled:
                token.is_painted = True
            if macro is None or token.is_painted:
                if token is _END:
                    self._disabled.popitem()
                elif token.kind != BOUNDARY:
                    output.append(self._position(token) if token.text in POSITION_MACROS else token)
                if site and token.kind == "name":
                    site.names.add(token.text)
                if is_condition and token.text in ("defined", *FEATURE_TESTS):
                    output += _operand(self._unexpanded(pending, tokens))
                continue
            arguments: list[list[Token]] = []
            last = token
            if macro.parameters is not None:
                rest = self._unexpanded(pending, tokens)
                following = next(rest, None)
                if following is None or following.text != "(":
                    output.append(token)
                    pending += [following] if following else []
                    continue
                arguments, last = _arguments(token, macro, rest)
            call = site or token.expansion or Expansion(token.spelling)
            self._spend(call, 2 + macro.weight + sum(map(len, arguments)))
            call.macros[token.text] = macro.name.spelling
            if site is None and last.site.file is call.span.file and last.site.end > call.span.end:
                call.span = Span(call.span.file, call.span.start, last.site.end)
            excerpt = _excerpt(token, last) if site else token.excerpt
            result = [
                Token(t.kind, t.text, t.file, t.start, t.end, t.spaced, call,
                      t.is_painted, t.excerpt or excerpt)
                for t in self._substitute(macro, arguments, call)
            ]  # fmt: skip
            if result:
                result[0].spaced = token.spaced
            else:
                self.emptied[call] = None
            self._disabled[token.text] = None
            pending += [_END, *reversed(result)]
        return output

    def take_emptied_since(self, known: int) -> list[Expansion]:
        """Remove and give the calls in `emptied` past the first `known`."""
        return [self.emptied.popitem()[0] for _ in range(len(self.emptied) - known)]

    def _unexpanded(self, pending: list[Token], tokens: Iterator[Token]) -> Iterator[Token]:
        """The next tokens as they are. Reading past an expansion's end enables its macro again."""
        while token := pending.pop() if pending else next(tokens, None):
            if token is _END:
                self._disabled.popitem()
                continue
            if token.text in self._disabled:
                token.is_painted = True
            yield token

    def _spend(self, call: Expansion, tokens: int) -> None:
        """Count tokens against the limits before making them, since they can multiply fast."""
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

    def _position(self, token: Token) -> Token:
        """The value of `__LINE__` or its kin. From a macro's body, it is that at the call's end."""
        if token.text == "__COUNTER__":
            return _respelled(token, "number", str(next(self._counter)))
        span = token.excerpt.span if token.excerpt else token.site
        where = Span(span.file, span.end - 1, span.end).location
        if token.text == "__LINE__":
            return _respelled(token, "number", str(where.line + self.line_shifts.get(span.file, 0)))
        return _respelled(token, "string", self.file_names.get(span.file, _quoted(where.file)))

    def _substitute(self, macro: Macro, given: list[list[Token]], call: Expansion) -> list[Token]:
        if not given and "##" not in macro.words:
            return macro.body
        if macro.variadic and "__VA_OPT__" in macro.words:
            raise SourceError("__VA_OPT__ is not supported", call.span)
        omits_rest = len(given) < len(macro.parameters or ())
        arguments = dict(zip(macro.parameters or (), given + [[]] * omits_rest, strict=True))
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
                if is_rest and body[at - 2] == ",":
                    # `, ## __VA_ARGS__` drops its comma in `f(a)`, but not in `f(a,)`.
                    comma = output.pop()
                    piece = [] if omits_rest else [comma, *piece]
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


def _arguments(name: Token, macro: Macro, rest: Iterator[Token]) -> tuple[list[list[Token]], Token]:
    """A call's arguments and its closing parenthesis. Those for `...` may be left out."""
    wanted = len(macro.parameters or ())
    arguments: list[list[Token]] = [[]]
    depth = 0
    for token in rest:
        if token.text == ")" and not depth:
            if not wanted and arguments == [[]]:
                arguments = []
            if len(arguments) not in (wanted, wanted - macro.variadic):
                raise name.error(f"'{name.text}' takes {wanted} arguments, not {len(arguments)}")
            return arguments, token
        if token.kind == BOUNDARY:
            continue
        if token.text == "," and not depth and not (macro.variadic and len(arguments) == wanted):
            arguments.append([])
        else:
            depth += (token.text == "(") - (token.text == ")")
            arguments[-1].append(token)
    raise name.error(f"the call of the macro '{name.text}' is never closed")


def _operand(rest: Iterator[Token]) -> list[Token]:
    """One token, or from a `(` to the next `)`."""
    taken: list[Token] = []
    for token in rest:
        taken.append(token)
        if taken[0].text != "(" or token.text == ")":
            break
    return taken


def _respelled(token: Token, kind: str, text: str) -> Token:
    return Token(kind, text, token.file, token.start, token.end, token.spaced, token.expansion)


def _respaced(token: Token, spaced: bool) -> Token:
    return Token(token.kind, token.text, token.file, token.start, token.end, spaced,
                 token.expansion, token.is_painted, token.excerpt)  # fmt: skip


def _excerpt(name: Token, last: Token) -> Excerpt | None:
    """The text of a macro call that is written out in another call's argument."""
    is_written = name.expansion is None and last.expansion is None and name.file is last.file
    return Excerpt(Span(name.file, name.start, last.end)) if is_written else name.excerpt


def _used(token: Token, use: object) -> Token:
    """The token, marked as part of one use of a macro's argument."""
    excerpt = token.excerpt or (None if token.expansion else Excerpt(token.spelling))
    if excerpt is None or excerpt.use is not None:
        return token
    copy = _respaced(token, token.spaced)
    copy.excerpt = Excerpt(excerpt.span, use)
    return copy


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _stringized(tokens: list[Token]) -> str:
    def inside_quotes(token: Token) -> str:
        if token.kind in ("string", "char"):
            return _quoted(token.text)[1:-1]
        written = token.spelling.text
        return written if DIGRAPHS.get(written) == token.text else token.text

    return f'"{spelled([_respelled(t, t.kind, inside_quotes(t)) for t in tokens])}"'


def _pasted(left: Token, right: Token) -> Token:
    text = left.text + right.text
    joined = [] if text.startswith("/*") or "\0" in text else tokens_of(text, "<paste>")
    if len(joined) != 1:
        raise left.error(f"pasting '{left.text}' and '{right.text}' does not give one token")
    return _respelled(left, joined[0].kind, joined[0].text)

"""Splitting text into lines of preprocessing tokens."""

import re
from bisect import bisect_left, bisect_right
from itertools import islice

from cltrans.errors import SourceError
from cltrans.location import SourceFile, Span
from cltrans.syntax import limits
from cltrans.syntax.tokens import Token

_TRIGRAPHS = dict(zip("=/'()!<>-", "#\\^[]|{}~", strict=True))  # `??=` stands for `#`
DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}", "%:": "#", "%:%:": "##"}
LINE_CONTINUATION = r"(?:\\|\?\?/)[ \t\f\v]*(?:\r\n|\n\r|\n|\r)"
_CONTINUATION_OR_TRIGRAPH = re.compile(rf"{LINE_CONTINUATION}|\?\?([=/'()!<>-])")
_TOKEN = re.compile(
    r"""
    (?:[ \t\f\v\xa0]+|//[^\r\n]*|/\*.*?\*/)*+
    (?:(?P<name>(?:[^\W\d]|\$)[\w$]*)
      |(?P<newline>[\r\n][\r\n \t]*+|\Z)
      |(?P<number>\.?\d(?:[eEpP][-+]|[\w.])*+)
      |(?P<unclosed>/\*)
      |(?P<digraph>%:%:|%:|<:|:>|<%|%>)
      |(?P<punct>\.\.\.|<<=|>>=|\+\+|--|->|&&|\|\||<<|>>|\#\#|[-+*/%&|^<>=!]=?|[\[\](){}.,;:?~\#])
      |(?P<string>"(?:\\[^\r\n]|[^"\\\r\n])*+")
      |(?P<char>'(?:\\[^\r\n]|[^'\\\r\n])++')
      |(?P<other>''|["'][^\r\n]*|.))
    """,
    re.VERBOSE | re.DOTALL,
)


def lex(file: SourceFile, most: int = limits.TOKENS) -> list[list[Token]]:
    """The tokens of each logical line that has any. `most` counts the ends of lines too."""
    if (at := file.text.find("\0", 0, 200)) >= 0:
        raise SourceError("this file is UTF-16 or binary; save it as UTF-8", Span(file, at, at))
    lines: list[list[Token]] = []
    line: list[Token] = []
    matches = _TOKEN.finditer(_CONTINUATION_OR_TRIGRAPH.sub(_replacement, file.text), file.start)
    for found in islice(matches, max(most, 0)):
        kind = found.lastgroup
        if kind != "newline":
            assert kind
            start, end = found.span(kind)
            line.append(
                Token(kind, found[kind], file, start, end, start > found.start() or not line)
            )
            if kind == "digraph":
                line[-1].kind, line[-1].text = "punct", DIGRAPHS[found[kind]]
            elif kind == "unclosed":
                break
        elif line:
            lines.append(line)
            line = []
    _restore_offsets(file, [*lines, line])
    if line and line[-1].kind == "unclosed":
        raise line[-1].error("this comment is never closed")
    if next(matches, None):
        message = f"the source and its headers have more than {limits.TOKENS:,} tokens"
        raise SourceError(message, file.included_at or Span(file, file.start, file.start))
    return lines


def _replacement(found: re.Match[str]) -> str:
    return _TRIGRAPHS[found[1]] if found[1] else ""


def _restore_offsets(file: SourceFile, lines: list[list[Token]]) -> None:
    """Make the tokens point into the file's own text, with its continuations and trigraphs."""
    starts: list[int] = []  # of each replacement, in the text that was lexed
    ends: list[int] = []
    removed = [0]
    for found in _CONTINUATION_OR_TRIGRAPH.finditer(file.text):
        kept = len(_replacement(found))
        starts.append(found.start() - removed[-1])
        ends.append(starts[-1] + kept)
        removed.append(removed[-1] + len(found[0]) - kept)
    for line in lines if starts else ():
        for token in line:
            token.start += removed[bisect_right(ends, token.start)]
            token.end += removed[bisect_left(starts, token.end)]


def tokens_of(text: str, name: str) -> list[Token]:
    return [token for line in lex(SourceFile(name, text)) for token in line]


def spelled(tokens: list[Token]) -> str:
    """The tokens as one line of text, with a space wherever they had any."""
    return "".join(" " * token.spaced + token.text for token in tokens).strip()

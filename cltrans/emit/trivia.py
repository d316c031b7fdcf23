"""The comments and blank lines around a statement's tokens."""

import re
from itertools import pairwise

from cltrans.frontend.preprocess.lexer import LINE_CONTINUATION
from cltrans.location import LINE_BREAK, Span
from cltrans.syntax.tokens import Origin
from cltrans.syntax.tree import Block, DoWhile

_COMMENT = rf"//(?:{LINE_CONTINUATION}|[^\r\n])*+|/\*(?:[^*]|\*(?!/))*+\*/"
_TRAILING = re.compile(rf"(?:[ \t]*(?:{_COMMENT}))+(?=[ \t]*(?:[\r\n]|\Z))")
_COMMENT_OR_CODE = re.compile(rf"({_COMMENT})|\S")
_HEADING = re.compile(rf"(?:(?>{_COMMENT})|(?!/[/*])[\s\S])*\n[ \t]*\r?\n")
_BLANK_LINE = re.compile(r"\n[ \t]*\r?\n")


def trailing(span: Span) -> Span:
    """The comments that end the span's last line. Empty if there are none."""
    found = _TRAILING.match(span.file.text, span.end)
    return Span(span.file, span.end, found.end() if found else span.end)


def _gap(origin: Origin) -> Span:
    """The text before the tokens, less the comments that belong to the statement before."""
    span = origin.span
    before = origin.stream[origin.first - 1] if origin.first else None
    if before is None or before.site.file is not span.file:
        # A file's heading, which a blank line sets apart, belongs to no statement.
        heading = _HEADING.match(span.file.text, span.file.start, span.start)
        return Span(span.file, heading.end() if heading else span.file.start, span.start)
    start = trailing(before.site).end if before.text == ";" else before.site.end
    return Span(span.file, min(start, span.start), span.start)


def leading(origin: Origin) -> list[Span]:
    """The comments between the statement and the code or directive before it."""
    gap, comments = _gap(origin), []
    for found in _COMMENT_OR_CODE.finditer(gap.file.text, gap.start, gap.end):
        if found[1]:
            comments.append(Span(gap.file, *found.span()))
        else:
            comments.clear()
    return comments


def inside(origin: Origin) -> list[Span]:
    """The one-line comments among a statement's own tokens, which end where its body begins."""
    node = origin.parsed
    body = getattr(node, "body", None) or getattr(node, "then", None)
    if not origin.exact or isinstance(node, Block | DoWhile):
        return []
    last = (
        body.origin.first - (not isinstance(body, Block)) if body and body.origin else origin.last
    )
    sites = [token.site for token in origin.stream[origin.first : last + 1]]
    return [
        Span(left.file, *found.span())
        for left, right in pairwise(sites)
        if left.file is right.file and right.start - left.end > 2
        for found in re.compile(_COMMENT).finditer(left.file.text, left.end, right.start)
        if not LINE_BREAK.search(found[0])
    ]


def follows_blank_line(origin: Origin) -> bool:
    return _BLANK_LINE.search(_gap(origin).text) is not None


def shifted(text: str, old: str, new: str) -> str:
    """Move the lines after the first from the indentation `old` to `new`."""
    if old == new:
        return text
    return re.sub(rf"(?<![\\\r])(?<!\?\?/)({LINE_BREAK.pattern}){old}(?![\r\n])", rf"\1{new}", text)

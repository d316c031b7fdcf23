"""A source as one text, with its headers written in."""

from collections import defaultdict
from collections.abc import Iterable

from cltrans.frontend.preprocess import Preprocessed
from cltrans.location import LINE_BREAK, SourceFile, Span


def inlined(file: SourceFile, state: Preprocessed, cuts: Iterable[Span] = ()) -> str:
    """Each active `#include` gives way to its header. Of the `cuts`, only line breaks stay."""
    edits: dict[SourceFile, list[tuple[Span, SourceFile | None]]] = defaultdict(list)
    for header in state.included:
        if header.included_at:
            edits[header.included_at.file].append((header.included_at, header))
    for span in (*cuts, *(span for spans in state.repeats.values() for span in spans)):
        edits[span.file].append((span, None))

    def written(each: SourceFile) -> str:
        pieces, at = list[str](), each.start
        for span, header in sorted(edits[each], key=lambda edit: edit[0].start):
            pieces.append(each.text[at : span.start])
            if header:
                line = Span(each, span.end, span.end).location.line
                pieces.append(f"#line 1\n{written(header)}\n\n#line {line}\n")
            else:
                pieces += LINE_BREAK.findall(span.text)
            at = span.end
        return "".join([*pieces, each.text[at:]])

    return written(file)

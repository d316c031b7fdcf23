"""A source with its headers written in, so that it builds where they are not installed."""

from collections import defaultdict
from collections.abc import Iterator

from cltrans.frontend.preprocess.directives import _Preprocessor
from cltrans.frontend.unit import Unit
from cltrans.location import SourceFile, Span
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.tokens import Token


class _Tracer(_Preprocessor):
    included: list[SourceFile]

    def read(self, file: SourceFile, depth: int = 0) -> Iterator[list[Token]]:
        self.__dict__.setdefault("included", []).append(file)
        return super().read(file, depth)


def self_contained(text: str, unit: Unit) -> str:
    """`text` stands in the place of the unit's file. An `#include` in an inactive branch stays."""
    file = SourceFile(unit.file.name, text, unit.file.path)
    state = _Tracer(unit.options, unit.device_macros)
    with deep_recursion():
        for _ in state.read(file):
            pass
    edits: dict[SourceFile, list[tuple[Span, SourceFile | None]]] = defaultdict(list)
    for header in state.included:
        if header.included_at:
            edits[header.included_at.file].append((header.included_at, header))
    for idle in (span for spans in state.repeats.values() for span in spans):
        edits[idle.file].append((idle, None))

    def written(each: SourceFile) -> str:
        pieces, at = [], each.start
        for span, header in sorted(edits[each], key=lambda edit: edit[0].start):
            pieces.append(each.text[at : span.start])
            if header:
                line = Span(each, span.end, span.end).location.line
                pieces.append(f"#line 1\n{written(header)}\n\n#line {line}\n")
            at = span.end
        return "".join([*pieces, each.text[at:]])

    return written(file)

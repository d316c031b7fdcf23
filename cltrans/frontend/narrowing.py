"""One kernel of a large source, so that reading, transforming and building it cost little."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from cltrans.errors import SourceError
from cltrans.frontend.inlining import inlined
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.outline import Outline
from cltrans.frontend.preprocess import preprocess
from cltrans.frontend.unit import Unit, collector_paused, parse
from cltrans.location import SourceFile, Span
from cltrans.syntax import tree
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.names import declared_names
from cltrans.syntax.tokens import Origin
from cltrans.syntax.visit import find

_DIRECTIVE = re.compile(r"#|%:|\?\?=")


class WholeSource:
    """A source that is preprocessed once, and parsed only a kernel at a time."""

    def __init__(self, file: SourceFile, options: BuildOptions, macros: Mapping[str, str]) -> None:
        self._file, self._options, self._macros = file, options, macros
        with deep_recursion(), collector_paused():
            self.state = preprocess(file, options.environment(macros))
        self._outline = Outline(self.state.tokens)

    def unit_of(self, kernel: str) -> Unit:
        """Without the functions that it never names. The file's own lines keep their numbers."""
        fixed = (k for k, own in self._outline.functions.items() if not all(map(_may_go, own)))
        gone = [x for own in self._outline.unnamed_by([kernel, *fixed]).values() for x in own]
        kept: list[str | None] = [each.text for each in self.state.tokens]
        for each in gone:
            kept[each.first : each.last + 1] = [None] * len(each.tokens)
        text = inlined(self._file, self.state, (span for each in gone for span in _spans(each)))
        with suppress(SourceError):  # which must be told with the user's own places
            unit = parse(replace(self._file, text=text), self._options, self._macros)
            if [x.text for x in unit.preprocessed.tokens] == [x for x in kept if x is not None]:
                return replace(unit, cut_from=(self._file, self.state.headers))
        return parse(self._file, self._options, self._macros)


def _may_go(function: Origin) -> bool:
    """A pragma that enables an extension may reach past it."""
    return function.exact and all(
        x.kind != "pragma" or "EXTENSION" not in x.text for x in function.tokens
    )


def _spans(function: Origin) -> list[Span]:
    """Its directives stay."""
    if not _DIRECTIVE.search(function.span.text):
        return [function.span]
    return list(dict.fromkeys(each.site for each in function.tokens))


def items_behind(module: tree.Module, kernel: str) -> list[tree.Stmt]:
    """The kernel, the pragmas, and all that they name, in the source's order.

    It goes by their words, so that code which cltrans cannot read keeps what it uses.
    """
    by_name: dict[str, list[tree.Stmt]] = defaultdict(list)
    for item in module.items:
        names = {item.name} if isinstance(item, tree.Function) else {""}
        if isinstance(item, tree.Declaration):
            names = declared_names(item) | {x.tag for x in find(item, tree.Definition) if x.tag}
        for name in names:
            by_name[name].append(item)
    found, pending = set(), [*by_name.pop("", ()), *by_name.pop(kernel, ())]
    while pending:
        found.add(item := pending.pop())
        for token in item.origin.tokens if item.origin else ():
            pending += by_name.pop(token.text, ())
    return [each for each in module.items if each in found]

"""Which outside macros and conditions a rewrite depends on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from cltrans.frontend.preprocess.directives import Conditional, Test
from cltrans.frontend.unit import Unit
from cltrans.location import Span
from cltrans.syntax import tree
from cltrans.syntax.names import declared_names
from cltrans.syntax.tokens import Origin
from cltrans.syntax.visit import find, walk


@dataclass(frozen=True)
class Reliance:
    macros: list[str]  # from the options or the target, and expanded in the code
    tests: list[Test]  # on such macros or on undefined ones, that decided what the code says


def reliance(unit: Unit, items: Sequence[tree.Node]) -> Reliance:
    """For code that was derived from these items of the unit."""
    origins = [item.origin for item in items if item.origin]
    tokens = [token for origin in origins for token in origin.tokens]
    spans = [span for origin in origins for span in _with_includers(origin.span)]
    gaps = [_gap_before(origin) for origin in origins]
    calls = dict.fromkeys(token.expansion for token in tokens if token.expansion)
    calls |= {c: None for c in unit.preprocessed.emptied if _meets(c.span, [*spans, *gaps])}
    used = dict.fromkeys(pair for call in calls for pair in call.macros.items())
    outside = unit.preprocessed.outside
    macros = [n for n, place in used if n in outside and outside[n].name.spelling == place]

    words = {name for name, _ in used} | {token.text for token in tokens}
    pending = [c for c in unit.preprocessed.conditionals if not _is_include_guard(c, words)]
    relevant: list[Conditional] = []
    while found := [c for c in pending if c.defines & words or _shapes(c, spans, gaps)]:
        relevant += found
        taken = set(found)
        pending = [c for c in pending if c not in taken]
        words = words.union(*(test.inside | test.outside for c in found for test in c.tests))
    return Reliance(macros, [test for c in relevant for test in c.tests if test.outside])


def sources_of_changes(original: tree.Module, module: tree.Module) -> list[tree.Node]:
    """The original items that the changes were derived from, and all that those name."""
    kept = set(original.items)
    owner = {node.origin: item for item in original.items for node in walk(item) if node.origin}
    origins = {node.origin for item in module.items if item not in kept for node in walk(item)}
    found = {owner[origin] for origin in origins if origin and origin in owner}
    return with_what_they_name(original, found)


def with_what_they_name(original: tree.Module, roots: Collection[tree.Node]) -> list[tree.Node]:
    """The roots, and the items that declare their words, and so on."""
    found = set(roots)
    declaring: dict[str, list[tree.Stmt]] = {}
    for item in original.items:
        for name in _introduced(item):
            declaring.setdefault(name, []).append(item)
    pending = list(found)
    while pending:
        origin = pending.pop().origin
        named = [
            i for token in (origin.tokens if origin else ()) for i in declaring.pop(token.text, ())
        ]
        pending += [item for item in named if item not in found]
        found.update(named)
    return list(dict.fromkeys([*(item for item in original.items if item in found), *roots]))


def _introduced(item: tree.Stmt) -> set[str]:
    if isinstance(item, tree.Function):
        return {item.name}
    return declared_names(item) | {each.tag for each in find(item, tree.Definition) if each.tag}


def _with_includers(span: Span | None) -> Iterator[Span]:
    while span:
        yield span
        span = span.file.included_at


def _gap_before(origin: Origin) -> Span:
    """What gave no token there might have begun the declaration: `unsigned`, or an attribute."""
    own = origin.span
    before = origin.stream[origin.first - 1].site if origin.first else None
    start = before.end if before and before.file is own.file else 0
    return Span(own.file, min(start, own.start), own.start)


def _meets(span: Span, others: list[Span]) -> bool:
    return any(s.file is span.file and s.start < span.end and span.start < s.end for s in others)


def _shapes(conditional: Conditional, spans: list[Span], gaps: list[Span]) -> bool:
    """Whether it lies in or around the code, or could bring in a header that nobody has read."""
    at = conditional.opening.spelling
    whole = Span(at.file, at.start, conditional.end)
    return (
        conditional.has_include
        or (conditional.has_code and _meets(whole, spans))
        or (conditional.ends_open and _meets(whole, gaps))
    )


def _is_include_guard(conditional: Conditional, words: set[str]) -> bool:
    if conditional.opening.text != "ifndef" or conditional.has_else or not conditional.tests:
        return False
    (name,) = conditional.tests[0].outside | conditional.tests[0].inside
    return conditional.has_code and name in conditional.defines and name not in words

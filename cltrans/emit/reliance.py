"""Which outside macros and conditions a rewrite depends on. `guards.py` pins them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from cltrans.frontend.preprocess.conditionals import Condition, Conditional
from cltrans.frontend.preprocess.predefined import is_standard_macro
from cltrans.frontend.unit import Unit
from cltrans.location import Span
from cltrans.syntax import tree
from cltrans.syntax.names import declared_names
from cltrans.syntax.tokens import Expansion, Origin, Token
from cltrans.syntax.visit import find, walk

# Pragmas that change neither the layout nor the arithmetic of the code after them.
_HARMLESS_PRAGMAS = {*"unroll nounroll loop ivdep EXTENSION diagnostic message warning".split()}
# Pragmas that do. One of these words outweighs any of those, as in `#pragma pack(push, loop, 1)`.
_LASTING_PRAGMAS = {*"pack align ms_struct attribute FP_CONTRACT STDC fp float_control".split()}


@dataclass(frozen=True)
class Reliance:
    macros: list[str]  # from the options or the target, and expanded in the code
    conditions: list[Condition]  # on such macros or on undefined ones, that shaped the code
    needs_elifdef: bool


def reliance(unit: Unit, items: Sequence[tree.Node]) -> Reliance:
    """What code that was derived from these items of the unit depends on."""
    if not items:
        return Reliance([], [], False)
    code, outside = _Code(unit, items), unit.preprocessed.outside
    used = dict.fromkeys(pair for call in code.calls for pair in call.macros.items())
    macros = [n for n, place in used if n in outside and outside[n].name.spelling == place]

    words = code.words.union(*(call.macros.keys() | call.names for call in code.calls))
    pending = {c: _names_set_in(c) for c in unit.preprocessed.conditionals}
    relevant: dict[Conditional, None] = {}
    found = [c for c, names in pending.items() if names & words or code.is_shaped_by(c)]
    while found:
        for conditional in (outer for each in found for outer in _with_parents(each)):
            if pending.pop(conditional, None) is not None and not _needs_no_guard(
                conditional, words
            ):
                relevant[conditional] = None
                words.update(*(each.inside | each.outside for each in conditional.conditions))
        found = [c for c, names in pending.items() if names & words]
    conditions = [each for c in relevant for each in c.conditions if each.outside]
    return Reliance(macros, conditions, any(c.takes_elifdef for c in relevant))


class _Code:
    """Some items of a unit: their place in the text, their words and their macro calls."""

    def __init__(self, unit: Unit, items: Sequence[tree.Node]) -> None:
        state, origins = unit.preprocessed, [item.origin for item in items if item.origin]
        tokens = [token for origin in origins for token in origin.tokens]
        self.words = {token.text for token in tokens}
        self._spans = [span for origin in origins for span in _with_includers(origin.span)]
        self._gaps = [_gap_before(origin) for origin in origins]
        self._all_items = [item.origin.span for item in unit.module.items if item.origin]
        self._pragma_macros = _pragma_macros(state.definitions)
        self._functions_and_tags = {name for item in items for name in _functions_and_tags(item)}

        pragmas = [t for t in state.tokens if t.kind == "pragma" and not _is_harmless([t])]
        calls = [token.expansion for token in (*tokens, *pragmas) if token.expansion]
        calls += [call for call in state.emptied if self._may_be_shaped_by(call)]
        self.calls = list(dict.fromkeys([*calls, *state.directive_calls]))

    def is_shaped_by(self, conditional: Conditional) -> bool:
        """Whether another branch could change the code, other than by a macro that it uses."""
        code = [line for line in conditional.lines if not _is_directive(line, "define", "undef")]
        return (
            any(map(self._affects_later_code, conditional.lines))
            or (bool(code) and _meets(conditional.span, self._spans))
            or (conditional.ends_in_declaration and _meets(conditional.span, self._gaps))
            # It could overload a function, or give a prototype or a tag an attribute.
            or (
                not self._functions_and_tags.isdisjoint(_words_outside_braces(code))
                and not any(_contains(item, conditional.span) for item in self._all_items)
            )
        )

    def _may_be_shaped_by(self, emptied: Expansion) -> bool:
        """Whether a macro call that gave no token could change the code under other options.

        Between declarations, a macro that is empty now could be a `_Pragma("pack(1)")`.
        """
        has_record = "struct" in self.words or "union" in self.words
        return _meets(emptied.span, [*self._spans, *self._gaps]) or (
            has_record and not _meets(emptied.span, self._all_items)
        )

    def _affects_later_code(self, line: list[Token]) -> bool:
        """Whether it includes a header, or holds or defines a pragma such as `pack`."""
        has_pragma = _is_directive(line, "pragma") or any(
            token.text in self._pragma_macros for token in line
        )
        return (has_pragma and not _is_harmless(line)) or _is_directive(line, "include")


def _is_directive(line: list[Token], *names: str) -> bool:
    return line[0].text == "#" and line[1].text in names


def _is_harmless(pragma: Iterable[Token]) -> bool:
    words = {word for token in pragma for word in re.findall(r"\w+", token.text)}
    return bool(words & _HARMLESS_PRAGMAS) and not words & _LASTING_PRAGMAS


def _pragma_macros(definitions: list[list[Token]]) -> set[str]:
    """`_Pragma`, and the macros that some definition lets expand to one that is not harmless."""
    names: set[str] = set()
    found = {"_Pragma", "__pragma"}
    while found:
        names |= found
        using = (words for words in definitions if any(token.text in found for token in words))
        found = {words[0].text for words in using if not _is_harmless(words[1:])} - names
    return names


def _names_set_in(conditional: Conditional) -> set[str]:
    lines = conditional.lines
    return {line[2].text for line in lines if _is_directive(line, "define", "undef") and line[2:]}


def _words_outside_braces(lines: list[list[Token]]) -> Iterator[str]:
    depth = 0
    for token in (token for line in lines for token in line):
        depth += (token.text == "{") - (token.text == "}")
        if depth <= 0:
            yield token.text


def _functions_and_tags(item: tree.Node) -> Iterator[str]:
    for node in walk(item):
        if isinstance(node, tree.Call | tree.Function):
            yield node.name
        elif isinstance(node, tree.Definition) and node.tag:
            yield node.tag


def _with_parents(conditional: Conditional | None) -> list[Conditional]:
    """The conditional and those around it, outermost first."""
    chain = []
    while conditional:
        chain.append(conditional)
        conditional = conditional.parent
    return chain[::-1]


def _needs_no_guard(conditional: Conditional, words: set[str]) -> bool:
    """Whether it is an include guard, or only supplies a standard macro that a driver may lack."""
    tested = {name for each in conditional.conditions for name in each.outside | each.inside}
    if conditional.is_include_guard:
        return words.isdisjoint(tested)
    return (
        [each.text for each in conditional.conditions] == [f"!defined({name})" for name in tested]
        and all(is_standard_macro(name, ()) for name in tested)
        and all(_is_directive(line, "define") for line in conditional.lines)
        and _names_set_in(conditional) == tested
    )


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
    """The text between a declaration and the token before it.

    An inactive branch or an empty macro there could add `unsigned` or an attribute.
    """
    own = origin.span
    before = origin.stream[origin.first - 1].site if origin.first else None
    start = before.end if before and before.file is own.file else 0
    return Span(own.file, min(start, own.start), own.start)


def _meets(span: Span, others: list[Span]) -> bool:
    return any(s.file is span.file and s.start < span.end and span.start < s.end for s in others)


def _contains(outer: Span, inner: Span) -> bool:
    return outer.file is inner.file and outer.start <= inner.start and inner.end <= outer.end

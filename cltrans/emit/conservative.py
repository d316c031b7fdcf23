"""Printing that keeps the user's text wherever the tree still says the same."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from cltrans.emit import trivia
from cltrans.emit.alignment import Place, align
from cltrans.location import SourceFile, Span
from cltrans.syntax import tree
from cltrans.syntax.printer.expressions import precedence
from cltrans.syntax.printer.statements import TreePrinter
from cltrans.syntax.tokens import Origin
from cltrans.syntax.visit import as_written, find


class _Edit(NamedTuple):
    span: Span
    text: str


class _Outline(TreePrinter):
    """A node's own text, with a slot for each child. Equal outlines can share their source."""

    def __init__(self, node: tree.Node) -> None:
        self.slots: list[tuple[tree.Node, int]] = []
        is_expr = isinstance(node, tree.Expr)
        self.text = (self.expression if is_expr else self.statement)(node, "")  # type: ignore[arg-type]

    def operand(self, expr: tree.Expr, least: int, indent: str) -> str:
        self.slots.append((as_written(expr), least))
        return "@"

    def nested(self, node: tree.Node, indent: str) -> str:
        self.slots.append((node, 0))
        return "@"

    def bound(self, expr: tree.Expr) -> str:
        return TreePrinter().bound(expr)


class ConservativePrinter(TreePrinter):
    """An unchanged node prints its original text, and a changed one as much of it as fits.

    With `reuse` off, changed items print from the tree: their macros may mean something else
    where the items now stand.
    """

    def __init__(
        self,
        original: tree.Module,
        file: SourceFile,
        repeats: Mapping[Path, list[Span]],
        reuse: bool = True,
    ) -> None:
        self._original, self._file, self._repeats, self._reuse = original, file, repeats, reuse
        self._comments_inside = cache(trivia.inside)  # one statement may have become thousands
        self.newline = file.newline
        self.step = _indent_step(original) or self.step

    def module(self, module: tree.Module) -> str:
        whole = Span(self._file, 0, len(self._file.text))
        if not self._original.items:
            return whole.text + (self.newline + super().module(module) if module.items else "")
        edits: dict[SourceFile, list[_Edit]] = {self._file: []}
        for edit in self._sequence_edits(align(self._original.items, module.items)):
            edits.setdefault(edit.span.file, []).append(edit)
        # A header is never written to: its changed text takes the place of its `#include`.
        while idle := self._obsolete_directives(edits):
            for span in idle:
                edits.setdefault(span.file, []).append(_Edit(span, ""))
        while (header := max(edits, key=_include_depth)).included_at:
            text = _edited(Span(header, header.start, len(header.text)), edits.pop(header))
            inlined = _Edit(header.included_at, text.rstrip())
            edits.setdefault(header.included_at.file, []).append(inlined)
        return _edited(whole, edits[self._file])

    def _obsolete_directives(self, edits: Mapping[SourceFile, list[_Edit]]) -> list[Span]:
        """The `#pragma once` and repeated `#include` lines to delete.

        `#pragma once` cannot protect a header that is pasted in, so its repeats must go.
        """
        done = {edit.span for each in edits.values() for edit in each}
        paths = set()
        for header in edits:
            while header.included_at and header.path:
                paths.add(header.path.resolve())
                header = header.included_at.file
        return [span for path in paths for span in self._repeats.get(path, ()) if span not in done]

    def operand(self, expr: tree.Expr, least: int, indent: str) -> str:
        expr = as_written(expr)
        text = self._from_source(expr, indent)
        if text is not None and expr.origin and expr.origin.grouped:
            return text
        if text is None and self._reuse and expr.origin and expr.origin.parsed is expr:
            span = expr.origin.in_argument()
            text = span.text if span else None
        text = self.expression(expr, indent) if text is None else text
        return f"({text})" if precedence(expr) < least else text

    def nested(self, node: tree.Node, indent: str) -> str:
        text, origin = self._from_source(node, indent), node.origin
        if text is None:
            text = self.statement(node, indent)
        elif origin and len(text) > len(origin.span.text):
            is_simple = isinstance(node, tree.ExprStmt | tree.Declaration | tree.Return)
            text = self.fitted(text, indent) if is_simple else text
        if not isinstance(node, tree.Stmt) or node.comment or not origin or origin.parsed is node:
            return text
        # Comments whose place inside the statement has gone move above it.
        lost = [span.text for span in self._comments_inside(origin) if span.text not in text]
        return (self.newline + indent).join([*lost, text])

    def stands_apart(self, before: tree.Stmt, statement: tree.Stmt) -> bool:
        spaced = statement.origin is not None and trivia.follows_blank_line(statement.origin)
        is_introduced = isinstance(statement, tree.Declaration) and bool(statement.comment)
        return spaced or is_introduced or super().stands_apart(before, statement)

    def commented(self, statement: tree.Stmt, indent: str) -> str:
        above = [f"// {line}" for line in statement.comment.splitlines()]
        after = ""
        if not above and statement.origin and statement.origin.exact:
            comments = trivia.leading(statement.origin)
            above = [trivia.shifted(span.text, span.indent, indent) for span in comments]
            if statement.origin.stream[statement.origin.last].text == ";":
                after = trivia.trailing(statement.origin.span).text
        text = self.nested(statement, indent)
        if after.strip() in text[-len(after) :]:
            after = ""  # the statement's last child has brought it along
        return (self.newline + indent).join([*above, text + after])

    def _from_source(self, node: tree.Node, indent: str) -> str | None:
        origin = node.origin
        if not (self._reuse and origin and origin.parsed and origin.exact):
            return None
        home = _original_indent(origin)
        edits = [] if origin.parsed is node else self._edits(origin.parsed, node, origin.span)
        if edits is None:
            return None
        return trivia.shifted(_edited(origin.span, edits), home, indent)

    def _edits(self, old: tree.Node, new: tree.Node, span: Span) -> list[_Edit] | None:
        """What turns the text of `old` into that of `new`, if replacing children is enough."""
        if type(old) is not type(new):
            return None
        edits = []
        if isinstance(old, tree.Block) and isinstance(new, tree.Block):
            places = align(old.statements, new.statements)
            if not old.statements or not all(_inside(place.span, span) for place in places):
                return None
            return None if _has_bare_label(new) else self._sequence_edits(places)
        if isinstance(old, tree.Function) and isinstance(new, tree.Function):
            count = len(old.parameters)
            last = old.parameters[-1].origin if count else None
            if last and last.exact and (added := new.parameters[count:]):
                text = "".join(", " + self.nested(parameter, "") for parameter in added)
                edits.append(_Edit(last.span._replace(start=last.span.end), text))
                new = replace(new, parameters=new.parameters[:count])
        before, after = _Outline(old), _Outline(new)
        if before.text != after.text:
            return None
        pairs = zip(before.slots, after.slots, strict=True)
        changed = [(was.origin, now, least) for (was, _), (now, least) in pairs if was is not now]
        if not all(
            origin and origin.exact and _inside(origin.span, span) for origin, *_ in changed
        ):
            return None
        for origin, now, least in changed:
            assert origin
            if isinstance(now, tree.Expr):
                text = self.operand(now, least, origin.span.indent)
                # Keeps `a-b` from becoming `a--b`, and `return(x)` from becoming `returnx`.
                joint = span.file.text[origin.span.start - 1] + text[0]
                fuses = joint in ("--", "++", "&&", "/*") or joint.isidentifier()
                edits.append(_Edit(origin.span, " " * fuses + text))
            else:
                edits.append(_Edit(origin.span, self.nested(now, _original_indent(origin))))
        return edits

    def _sequence_edits(self, places: list[Place]) -> list[_Edit]:
        """The edits that turn one list of statements into another.

        A statement's comments stay where they are, unless it moves and takes them along.
        """
        settled = {place.new[0] for place in places if _stays(place)}
        moved = {
            inner.origin
            for place in places
            for statement in place.new
            if statement not in settled and not statement.comment
            for inner in find(statement, tree.Stmt)
        }
        edits = []
        for place in places:
            span, new, first = place.span, list(place.new), place.old[0].origin
            indent, end = span.indent, trivia.trailing(span).end
            if new[: len(place.old)] == place.old:
                new = new[len(place.old) :]
            elif first and first in moved and not _stays(place):
                comments = trivia.leading(first)
                span = Span(span.file, comments[0].start if comments else span.start, end)
                text = self.sequence(new, indent).removeprefix(indent)
                edits.append(_Edit(span if new else _with_its_line(span), text))
                continue
            elif new:
                # A statement from inside the old one brings its own comments.
                is_inner = first and new[0].origin and new[0].origin.first > first.first
                printed = self.commented if new[0].comment or is_inner else self.nested
                edits.append(_Edit(span, printed(new.pop(0), indent)))
            else:
                edits.append(_Edit(_with_its_line(span), ""))
            if new:
                gap = self.newline * (1 + isinstance(new[0], tree.Function))
                edits.append(_Edit(Span(span.file, end, end), gap + self.sequence(new, indent)))
        return edits


def _has_bare_label(block: tree.Block) -> bool:
    """Whether a label marks no statement, and so needs the `;` that `sequence` prints."""
    return any(
        isinstance(label, tree.Case | tree.Label) and isinstance(marked, tree.Declaration | None)
        for label, marked in pairwise([*block.statements, None])
    )


def _stays(place: Place) -> bool:
    return bool(place.new) and place.new[0].origin is place.old[0].origin


def _original_indent(origin: Origin) -> str:
    """The indentation of a statement, past the `#pragma` lines that it may start with."""
    first = origin.first
    while first < origin.last and origin.stream[first].kind == "pragma":
        first += 1
    return origin.stream[first].site.indent


def _indent_step(module: tree.Module) -> str | None:
    for function in [*module.kernels, *module.functions.values()]:
        first = function.body.statements[0] if function.body and function.body.statements else None
        if first and first.origin and function.origin and not function.origin.span.indent:
            step = first.origin.span.indent
            return step if step in ("\t", "  ", "   ") else None
    return None


def _include_depth(file: SourceFile) -> int:
    return 1 + _include_depth(file.included_at.file) if file.included_at else 0


def _inside(inner: Span, outer: Span) -> bool:
    return inner.file is outer.file and outer.start <= inner.start and inner.end <= outer.end


def _with_its_line(span: Span) -> Span:
    """The span, or its whole lines if nothing else is on them."""
    text = span.file.text
    start, end = span.file.line_at(span.start).start, span.file.line_at(span.end).end
    if (text[start : span.start] + text[span.end : end]).strip():
        return span
    return Span(span.file, start, min(end + len(span.file.newline), len(text)))


def _edited(span: Span, edits: Sequence[_Edit]) -> str:
    pieces, at = [], span.start
    for edit in sorted(edits, key=lambda edit: (edit.span.start, edit.span.end)):
        pieces += [span.file.text[at : edit.span.start], edit.text]
        at = edit.span.end
    return "".join([*pieces, span.file.text[at : span.end]])

"""Printing a changed module, and making sure that the text says what the tree says."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from cltrans.emit.conservative import ConservativePrinter
from cltrans.emit.guards import guarded
from cltrans.emit.reliance import reliance, sources_of_changes
from cltrans.errors import SourceError
from cltrans.frontend.unit import Unit
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.limits import COMPILERS_NESTING, first_beyond
from cltrans.syntax.names import Names
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.printer.statements import TreePrinter
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import declared_once, find, walk

_LINE_BREAK = re.compile(r"\n\s*")
_UNSIGNED = re.compile(r"\bunsigned(?: (char|short|long))?(?: int)?\b")


def expanded(module: tree.Module) -> str:
    """The module printed from its tree, so that it needs neither includes nor `-D` options."""
    return TreePrinter().module(module)


class Output:
    """Turns a unit's changed modules into text, and remembers the last."""

    def __init__(
        self, unit: Unit, tidy: Callable[[tree.Module, set[tree.Stmt]], tree.Module]
    ) -> None:
        """`tidy` gets each changed module, and the items in it that it has seen before."""
        self.unit, self._tidy = unit, tidy
        self.is_expanded = False  # the last text could not keep the user's
        self._items, self._module, self._text = unit.module.items, unit.module, unit.file.text

    def checked(self, module: tree.Module) -> tuple[tree.Module, str]:
        """The module with its types derived again, and its text. `SourceError` if it is invalid."""
        if module.items not in (self._items, self._module.items):
            known = set(self._module.items)
            items = tuple(item if item in known else checked(item) for item in module.items)
            _require_declared_callees(items, known)
            items = self._tidy(replace(module, items=items), known).items
            items = tuple(item if item in known else declared_once(item) for item in items)
            typed = replace(module, items=items)
            self._text, self.is_expanded = _source_text(self.unit, typed)
            self._items, self._module = module.items, typed
        return self._module, self._text


def _require_declared_callees(items: tuple[tree.Stmt, ...], known: set[tree.Stmt]) -> None:
    """Refuse a call before its function's declaration, which would parse as a built-in's."""
    declared: set[str] = set()
    for item in (each for each in items if isinstance(each, tree.Function)):
        declared.add(item.name)
        calls = () if item in known else find(item, tree.Call)
        for name in dict.fromkeys(c.name for c in calls if c.callee and c.name not in declared):
            if _is_among(items, name) and not _is_among(find(item, tree.Function), name):
                raise SourceError(f"'{item.name}' calls '{name}' before it is declared")


def _is_among(items: Iterable[tree.Stmt], name: str) -> bool:
    return any(isinstance(item, tree.Function) and item.name == name for item in items)


def _source_text(unit: Unit, module: tree.Module) -> tuple[str, bool]:
    """The text closest to the user's that reads back as `module`, and whether it is expanded."""
    if module.items == unit.module.items:
        return unit.file.text, False
    meaning, names = _meaning(module), Names.of(module)
    for reuse in (True, False):
        printer = ConservativePrinter(unit.module, unit.file, unit.preprocessed.repeats, reuse)
        text = printer.module(module)
        with suppress(SourceError):
            if _meaning(_reread(unit, text)) == meaning:
                sources = sources_of_changes(unit.module, module)
                return guarded(text, unit, reliance(unit, sources), names), False
    text = expanded(module)
    if _meaning(_reread(unit, text)) != meaning:
        raise SourceError("a name in the new code refers to another declaration than was meant")
    return guarded(text, unit, reliance(unit, unit.module.items), names), True


def _reread(unit: Unit, text: str) -> tree.Module:
    new = unit.reread(text)
    before, after = (first_beyond(u.preprocessed.tokens, COMPILERS_NESTING) for u in (unit, new))
    if after and not before:
        raise SourceError("its brackets would nest deeper than compilers allow")
    return new.module


def _meaning(module: tree.Module) -> tuple[str, list[tuple[int, str]]]:
    """The expanded text, and for each name in it the declaration and type that it stands for."""
    numbers: dict[Symbol, int] = {}
    bindings: list[tuple[int, str]] = []
    for item in module.items:
        # Functions may share symbols in the tree, though never once they are parsed.
        own = {} if isinstance(item, tree.Function) else numbers
        for node in walk(item):
            if isinstance(node, tree.Declarator | tree.Parameter):
                own[node.symbol] = len(bindings)
                bindings.append((-1, _identity(node.symbol.type)))
            elif isinstance(node, tree.Name):
                bindings.append((own.get(node.symbol, numbers.get(node.symbol, -1)), ""))
            elif isinstance(node, tree.Cast | tree.VectorLiteral | tree.CompoundLiteral):
                bindings.append((-1, _identity(node.type)))
            elif isinstance(node, tree.SizeOf):
                bindings.append((-1, _identity(node.subject)))
    # `#define ulong unsigned long` changes a spelling, and nothing else.
    text = _UNSIGNED.sub(lambda found: f"u{found[1] or 'int'}", expanded(module))
    return _LINE_BREAK.sub(" ", text), bindings


def _identity(type_: t.Type, nested: bool = False) -> str:
    """What a type is, whatever it is called: an inner typedef or tag may have taken its name."""
    if isinstance(type_, t.Pointer):
        return f"{_identity(type_.target, nested)} {type_.space} *"
    if isinstance(type_, t.Array):
        return f"{_identity(type_.element, nested)} [{type_.length}]"
    if isinstance(type_, t.Record) and not nested:
        return str(_members(type_.layout))
    return type_name(replace(type_.plain, alias=None))


@lru_cache(maxsize=1024)
def _members(layout: t.Layout) -> int:
    """A hash of them. Pointers go by their target's name, since they may lead back here."""
    fields = [
        (name, _identity(each, nested=isinstance(t.innermost(each), t.Pointer)), each.alignment)
        for name, each in layout.fields or ()
    ]
    return hash((layout.keyword, layout.natural, *fields))

"""Deciding which arrays go onto a stack, and in which layout."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, find, pointers, tree, walk
from cltrans.toolkit import types as t

from .analyse.elements import Elements, asked_alignment
from .options import Options

DEFAULT_MIN_BYTES = 65  # smaller arrays belong in registers
_REGISTER_BYTES = 1000  # and more do not fit them
_NEED_NEIGHBOURS = {
    pointers.Use.RETYPED: "a pointer to it is cast",
    pointers.Use.NUMBERED: "its address is read as a number",
    pointers.Use.ENTERED: "a pointer leads into one of its elements",
    pointers.Use.RANGE_BUILTIN: "a built-in takes several of its elements at once",
}


@dataclass(frozen=True)
class Home:
    """How the arrays of a region lie on a stack."""

    interleaved: bool
    exposed: bool  # some access to it has a type that the rewrite does not choose
    alignment: int


Pooled = tk.versions.Version[Home]


@dataclass(frozen=True)
class Homes:
    versions: list[Pooled]  # callees first
    notes: dict[str, tree.Node]  # on arrays that stay private or contiguous


def pooled_arrays(version: Pooled) -> dict[tk.symbols.Symbol, Home]:
    symbols = (declarator.symbol for declarator in find(version.function, tree.Declarator))
    return {symbol: home for symbol in symbols if (home := version.home_of(symbol))}


@tk.visit.per_node
def mentioned(function: tree.Function) -> set[tk.symbols.Symbol]:
    """The variables that it names, or initialises with more than constants."""
    nodes = list(tk.visit.walk_with_bounds(function))
    filled = (node for node in nodes if isinstance(node, tree.Declarator) and node.initializer)
    found = {node.symbol for node in filled if not _is_plain_data(node)}
    return found | {node.symbol for node in nodes if isinstance(node, tree.Name)}


def _is_plain_data(node: tree.Declarator) -> bool:
    return not any(isinstance(each, tree.Name | tree.Call) for each in walk(node))


def decide(
    functions: list[tree.Function],
    analyses: tk.Analyses,
    options: Options,
    elements: Elements,
    target: tk.Target,
    values: Callable[[], tk.Values],
) -> Homes:
    decider = _Decider(functions, analyses, options, elements, target, values)
    return Homes(
        tk.versions.versions(pointers.flows(functions, "private"), functions[-1], decider.home),
        decider.notes,
    )


class _Decider:
    def __init__(
        self,
        functions: list[tree.Function],
        analyses: tk.Analyses,
        options: Options,
        elements: Elements,
        target: tk.Target,
        values: Callable[[], tk.Values],
    ) -> None:
        self.notes: dict[str, tree.Node] = {}
        self._constants, self._options = analyses.constants, options
        self._elements = elements
        in_step = not target.runs_groups_on_one_thread  # neighbours then access memory together
        self._interleave = options.layout == "interleaved" if options.layout else in_step
        self._spares_registers = in_step and not (options.placement or options.layout)
        self._unrolled = cache(lambda: tk.cost.unrolled_arrays(values()))
        nodes = [node for function in functions for node in walk(function)]
        self._attributes = {
            declarator.symbol: (*node.specifiers, *declarator.symbol.attributes)
            for node in nodes
            if isinstance(node, tree.Declaration)
            for declarator in node.declarators
        }
        self._mentioned = set[tk.symbols.Symbol]().union(*map(mentioned, functions))
        self._forges_pointers = any(_forges_pointer(node) for node in nodes)

    def home(self, region: pointers.Region) -> Home | None:
        wanted = [node for node in region.objects.values() if self._is_wanted(node, region)]
        if not wanted:
            return None
        name = wanted[0].symbol.name
        if obstacle := self._obstacle(region):
            for array in (a for a in wanted if self._constants.is_run_time(a.symbol.type)):
                message = f"'{array.symbol.name}' is sized at run time, but cannot be pooled"
                raise Obstacle(f"{message}: {obstacle}", obstacle.at)
            self.notes[f"'{name}' stays private: {obstacle}"] = obstacle.at or wanted[0]
            return None
        kinds = [t.innermost(symbol.type) for symbol in region.objects]
        causes = [(why, region.uses[u]) for u, why in _NEED_NEIGHBOURS.items() if u in region.uses]
        if not all(kind.size and kind.alignment for kind in kinds):
            causes.append(("an attribute hides the size of its elements", wanted[0]))
        if causes and self._interleave:
            self.notes[f"'{name}' is contiguous: {causes[0][0]}"] = causes[0][1]
        is_plain = all(isinstance(k, t.Scalar | t.Vector) and k != t.HALF for k in kinds)
        exposed = bool(causes) or pointers.Use.ELEMENT_BUILTIN in region.uses or not is_plain
        if self._interleave and not causes:
            return Home(True, exposed, max(kind.alignment or 1 for kind in kinds))
        own = [self._alignment(symbol) or 1 for symbol in region.objects]
        return Home(False, exposed, max(region.alignment, *own))

    def _is_wanted(self, node: tree.Declarator | tree.Parameter, region: pointers.Region) -> bool:
        type_, options = node.symbol.type, self._options
        if not isinstance(type_, t.Array) or not isinstance(node, tree.Declarator):
            return False
        if self._constants.is_run_time(type_):
            return True
        if node.symbol not in self._mentioned:
            return False
        is_named = node.symbol.name in options.arrays
        if not is_named and type_.qualifiers.const:
            return False
        is_asked_for = is_named or not _words_in_bounds(type_).isdisjoint(options.dimensions)
        if (options.arrays or options.dimensions) and not is_asked_for:
            return False
        room, count = self._elements.room(t.innermost(type_)), self._constants.count(type_)
        size = room.size * count if room and count else None
        if is_asked_for or options.min_bytes is not None:
            return size is None or size >= (options.min_bytes or 0)
        if node.initializer and pointers.Use.WRITTEN not in region.uses:
            return False
        fits = self._spares_registers and DEFAULT_MIN_BYTES <= (size or 0) <= _REGISTER_BYTES
        if fits and node.symbol in self._unrolled():
            why = "its loops unroll, so it fits registers; give a placement to pool it anyway"
            self.notes[f"'{node.symbol.name}' stays private: {why}"] = node
            return False
        return size is None or size >= DEFAULT_MIN_BYTES

    def _obstacle(self, region: pointers.Region) -> Obstacle | None:
        if at := region.uses.get(pointers.Use.ESCAPES):
            return Obstacle("a pointer to it is stored in memory or cannot be followed", at)
        if self._forges_pointers and (at := region.uses.get(pointers.Use.NUMBERED)):
            return Obstacle("its address may come back from an integer", at)
        for symbol, node in region.objects.items():
            type_, element = symbol.type, t.innermost(symbol.type)
            if not isinstance(type_, t.Array):
                return Obstacle(f"a pointer to it may also point to '{symbol.name}'", node)
            if isinstance(element, t.Handle) or _holds_private_pointer(element):
                return Obstacle(f"the elements of '{symbol.name}' must be private", node)
            if getattr(node, "initializer", None) and t.has_const_member(element):
                return Obstacle(f"'{symbol.name}' cannot be filled, since a member is const", node)
            if not self._constants.is_run_time(type_) and not self._constants.count(type_):
                return Obstacle(f"cltrans cannot work out the length of '{symbol.name}'", node)
            if self._alignment(symbol) is None:
                return Obstacle(f"cltrans cannot work out the alignment of '{symbol.name}'", node)
        return None

    def _alignment(self, array: tk.symbols.Symbol) -> int | None:
        room = self._elements.room(t.innermost(array.type))
        named = [
            a for each in t.dimensions(array.type) if each.alias for a in each.alias.attributes
        ]
        asked = asked_alignment([*self._attributes[array], *named])
        return max(room.alignment, asked) if room and asked else None


def _forges_pointer(node: tree.Node) -> bool:
    return (
        isinstance(node, tree.Cast | tree.Convert)
        and isinstance(node.type, t.Pointer)
        and node.type.space == "private"
        and t.is_integer(node.operand.type)
        and not pointers.is_null(node)
    )


def _holds_private_pointer(type_: t.Type) -> bool:
    return isinstance(type_, t.Pointer) and type_.space == "private"


def _words_in_bounds(type_: t.Type) -> set[str]:
    """The variables and macros that the lengths are written with."""
    origins = [each.bound.origin for each in t.dimensions(type_) if each.bound]
    tokens = [token for origin in origins if origin for token in origin.tokens]
    macros = {name for token in tokens if token.expansion for name in token.expansion.macros}
    return macros | {token.text for token in tokens}

"""Which objects of one address space each pointer may reach.

Objects and pointers that may be confused fall into one region. Functions are analysed callee
first, and each call applies its callee's regions afresh, so two calls of a helper do not confuse
their arguments. A pointer is followed through variables, arguments and results. One that is
stored anywhere else escapes.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from cltrans.analysis.variables import container, written_object
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Constant, Symbol, Variable
from cltrans.syntax.visit import as_written, find, walk_with_bounds

_ONE_ELEMENT = frozenset("fract modf sincos frexp lgamma_r remquo".split())


class Use(Enum):
    """What is done with a region, besides reading its elements."""

    WRITTEN = auto()
    ESCAPES = auto()  # a pointer comes from or goes to where it cannot be followed
    RETYPED = auto()  # a pointer is cast to another element type
    NUMBERED = auto()  # a pointer is cast to an integer
    ENTERED = auto()  # a pointer is taken to a part of an element
    ELEMENT_BUILTIN = auto()  # a built-in works on the one element that it is given
    RANGE_BUILTIN = auto()  # a built-in works on that element and its neighbours


@dataclass(eq=False)
class Region:
    objects: dict[Symbol, tree.Declarator | tree.Parameter] = field(default_factory=dict)
    uses: dict[Use, tree.Node] = field(default_factory=dict)  # one place for each
    alignment: int = 1  # the most that a cast relies on
    _merged_into: Region | None = None

    @property
    def root(self) -> Region:
        region = self
        while region._merged_into:
            region._merged_into = region._merged_into._merged_into or region._merged_into
            region = region._merged_into
        return region

    def absorb(self, other: Region) -> None:
        self.objects |= other.objects
        self.uses = other.uses | self.uses
        self.alignment = max(self.alignment, other.alignment)


class Flow:
    """The regions of one function. `callees` holds the flow of each function that it calls."""

    def __init__(self, function: tree.Function, space: str, callees: dict[str, Flow]) -> None:
        self.function, self._space, self._callees = function, space, callees
        self._targets: dict[tree.Node | Symbol, Region] = {}
        self._places: dict[tree.Node | Symbol, Region] = {}
        self._subscripted = {index.base for index in find(function, tree.Index)}
        nodes = list(walk_with_bounds(function))
        self.calls = [node for node in nodes if isinstance(node, tree.Call) and node.callee]
        members = {
            m for each in find(function, tree.Definition) for m in find(each, tree.Declarator)
        }
        nodes = [node for node in nodes if node not in members]
        for node in nodes:
            if isinstance(node, tree.Declarator | tree.Parameter):
                self._declare(node)
        if self._is_pointer(function.symbol.type):
            self._targets[function] = Region()
        for node in reversed(nodes):
            self._visit(node)

    def target(self, pointer: tree.Node | Symbol) -> Region | None:
        """What a pointer expression or variable points into. For the function, its result."""
        return self._targets[pointer].root if pointer in self._targets else None

    def place(self, lvalue: tree.Node | Symbol) -> Region | None:
        """What an object lies in."""
        return self._places[lvalue].root if lvalue in self._places else None

    @property
    def interface(self) -> list[Region | None]:
        """The targets of the parameters and, last, of the result."""
        parameters = [self.target(each.symbol) for each in self.function.parameters]
        return [*parameters, self.target(self.function)]

    def at_call(self, call: tree.Call) -> list[Region | None]:
        """What stands for the callee's `interface` here."""
        return [self.target(each) for each in (*call.arguments, call)]

    @property
    def regions(self) -> list[Region]:
        found = (*self._places.values(), *self._targets.values())
        return list(dict.fromkeys(region.root for region in found))

    def _is_pointer(self, type_: t.Type) -> bool:
        return isinstance(type_, t.Pointer) and type_.space == self._space

    def _declare(self, node: tree.Declarator | tree.Parameter) -> None:
        symbol = node.symbol
        if isinstance(symbol, Variable):
            if (symbol.type.qualifiers.space or "private") == self._space:
                self._places[symbol] = Region({symbol: node})
            if self._is_pointer(symbol.type):
                self._targets[symbol] = Region()

    def _visit(self, node: tree.Node) -> None:
        if isinstance(node, tree.Expr):
            if place := self._place_of(node):
                self._places[node] = place
            if self._is_pointer(node.type):
                self._targets[node] = self._target_of(node) or Region(uses={Use.ESCAPES: node})
        if written := written_object(node):
            _note(self.place(written), Use.WRITTEN, node)
        match node:
            case tree.Declarator(initializer=tree.Expr() as value):
                _merged(self.target(node.symbol), self.target(value))
            case tree.Return(value=tree.Expr() as value):
                _merged(self.target(self.function), self.target(value))
            case tree.Binary() if node.op not in (",", "&&", "||"):
                _merged(self.target(node.left), self.target(node.right))
            case tree.AddressOf():
                _note(self.target(node.operand), Use.ESCAPES, node)
            case tree.InitList():
                for item in node.items:
                    _note(self.target(item), Use.ESCAPES, item)
            case tree.Designated():
                _note(self.target(node.value), Use.ESCAPES, node)
            case tree.Cast() | tree.Convert() if not self._is_pointer(node.type):
                source = self.target(node.operand) or self._decayed(node)
                if node.type not in (t.BOOL, t.VOID):
                    _note(source, Use.NUMBERED if t.is_integer(node.type) else Use.ESCAPES, node)
            case tree.Call():
                self._call(node)

    def _place_of(self, expr: tree.Expr) -> Region | None:
        match expr:
            case tree.Name():
                return self.place(expr.symbol)
            case tree.Index():
                return self.target(expr.base) or self.target(expr.index) or self._within(expr)
            case tree.Dereference():
                return self.target(expr.pointer)
            case tree.Member():
                return self.target(expr.base) if expr.arrow else self.place(expr.base)
        return None

    def _within(self, index: tree.Index) -> Region | None:
        return self.place(index.base) if isinstance(index.base.type, t.Vector) else None

    def _decayed(self, conversion: tree.Cast | tree.Convert) -> Region | None:
        array = conversion.operand
        if not isinstance(array.type, t.Array):
            return None
        if is_inside_element(array) and conversion not in self._subscripted:
            _note(self.place(array), Use.ENTERED, conversion)
        return self.place(array)

    def _target_of(self, expr: tree.Expr) -> Region | None:
        if is_null(expr):
            return Region()
        match expr:
            case tree.Name():
                return self.target(expr.symbol)
            case tree.AddressOf():
                if is_inside_element(expr.operand):
                    _note(self.place(expr.operand), Use.ENTERED, expr)
                return self.place(expr.operand)
            case tree.Cast() | tree.Convert():
                return self._converted(expr)
            case tree.Binary(op=","):
                return self.target(expr.right)
            case tree.Binary():
                return self.target(expr.left) or self.target(expr.right)
            case tree.Conditional():
                return _merged(self.target(expr.then), self.target(expr.otherwise))
            case tree.Assign():
                return _merged(self.target(expr.target), self.target(expr.value))
            case tree.Increment():
                return self.target(expr.target)
            case tree.Call() if expr.callee:
                return Region()
        return None

    def _converted(self, expr: tree.Cast | tree.Convert) -> Region | None:
        region = self._decayed(expr) or self.target(expr.operand)
        source, result = expr.operand.type, expr.type
        if region and isinstance(result, t.Pointer):
            before = t.innermost(source.target if isinstance(source, t.Pointer) else source)
            if before != (after := t.innermost(result.target)):
                _note(region, Use.RETYPED, expr)
                region.alignment = max(region.alignment, t.most_alignment(after) or 1)
        return region

    def _call(self, call: tree.Call) -> None:
        if call.callee:
            stand_ins: dict[Region, Region] = {}
            pairs = zip(self._callees[call.name].interface, self.at_call(call), strict=True)
            for inner, outer in pairs:
                if inner and outer:
                    outer.root.absorb(inner)
                    _merged(stand_ins.setdefault(inner, outer), outer)
            return
        function = builtin(call.name)
        kind = function.kind if function else None
        use = Use.ESCAPES
        if kind is Kind.ATOMIC or call.name in _ONE_ELEMENT:
            use = Use.ELEMENT_BUILTIN
        elif call.name.startswith(("vload", "vstore", "async_work_group")):
            use = Use.RANGE_BUILTIN
        for argument in call.arguments:
            _note(self.target(argument), use, call)
            if kind is not Kind.READS:
                _note(self.target(argument), Use.WRITTEN, call)


def flows(functions: list[tree.Function], space: str) -> dict[str, Flow]:
    """`functions` come callees first, and all that they call must be among them."""
    found: dict[str, Flow] = {}
    for function in functions:
        found[function.name] = Flow(function, space, found)
    return found


def is_null(expr: tree.Expr) -> bool:
    while isinstance(expr, tree.Cast | tree.Convert) and isinstance(expr.type, t.Pointer):
        expr = expr.operand
    is_named = isinstance(expr, tree.Name) and isinstance(expr.symbol, Constant)
    return (is_named and isinstance(expr.type, t.Pointer)) or integer_value(expr) == 0


def is_inside_element(lvalue: tree.Expr) -> bool:
    """Whether it is a member or component, or a part of one, as `s[i].list[j]` is."""
    part: tree.Expr | None = as_written(lvalue)
    while isinstance(part, tree.Index) and not isinstance(part.base.type, t.Vector):
        part = container(part)
    return isinstance(part, tree.Member | tree.Index)


def _note(region: Region | None, use: Use, at: tree.Node) -> None:
    if region:
        region.root.uses.setdefault(use, at)


def _merged(first: Region | None, second: Region | None) -> Region | None:
    if first and second and first.root is not second.root:
        first.root.absorb(second.root)
        second.root._merged_into = first.root
    either = first or second
    return either.root if either else None

"""What becomes of the variables that a work-item needs again after the others have had a turn.

One that follows cheaply from the ids, such as `int x = get_local_id(0)`, is worked out again in
each phase. Any other becomes an array with an element for each work-item.
"""

import re
from dataclasses import replace

from cltrans.analysis import Analyses, variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.obstacle import Obstacle
from cltrans.rewrite.phases.group import Group
from cltrans.rewrite.phases.prepare import is_barrier
from cltrans.rewrite.phases.structure import Phase, Structure
from cltrans.rewrite.templates import declare
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.symbols import Symbol, Typedef, Variable
from cltrans.syntax.visit import children, find, walk

_LARGEST_GROUP = 4096
_STAGGER = 16  # elements; arrays a power of two apart would compete for the same cache lines
_BOOKKEEPING_BYTES = 4  # whether a work-item has returned, and where it waits
_CHEAP_NODES = 40


class Storage:
    def __init__(
        self, structure: Structure, group: Group, analyses: Analyses, effects: Effects, room: int
    ) -> None:
        """`room` is the bytes of stack that the arrays may take."""
        lasting = _Lifetimes(structure.body, effects).lasting & structure.varying
        formulas = _formulas(structure, group, effects)
        self.recomputed: dict[Variable, tree.Declaration] = {}  # in the order of the source
        for variable, declaration in reversed(formulas.items()):
            if variable in lasting:
                self.recomputed = {variable: declaration, **self.recomputed}
                lasting |= variables.used(declaration) & formulas.keys()
        saved = [v for v in variables.declared(structure.body) if v in lasting - formulas.keys()]
        for variable in saved:
            _require_storable(variable, structure.body)
        one_each = tree.Block(tuple(declare(_array_of(variable, 1)) for variable in saved))
        self.bytes_per_item = analyses.footprint.of(one_each) + _BOOKKEEPING_BYTES
        self.capacity = min(_LARGEST_GROUP, max(room // self.bytes_per_item, 1))  # in work-items
        self.length = self.capacity + _STAGGER * (self.capacity == _LARGEST_GROUP)
        self.arrays: dict[Symbol, Variable] = {v: _array_of(v, self.length) for v in saved}


class _Lifetimes:
    """Goes through the code in order, and counts the places where others may get a turn."""

    def __init__(self, body: tree.Block, effects: Effects) -> None:
        self.lasting: set[Variable] = set()
        self._effects, self._escaping = effects, variables.escaping(body)
        self._turn = 0
        self._declared_in: dict[Variable, int] = {}
        self._visit(body, [], resumes=False)

    def _visit(self, node: tree.Node, scope: list[Variable], resumes: bool) -> None:
        if isinstance(node, tree.Expr):
            self._use(variables.used(node))
            return
        if isinstance(node, tree.Declarator) and isinstance(node.symbol, Variable):
            self._declared_in[node.symbol] = self._turn
            scope.append(node.symbol)
        resumes |= isinstance(node, Phase) and self._waits(node)
        # A `goto` or a loop may lead back to here from beyond a barrier.
        self._turn += is_barrier(node) or (resumes and isinstance(node, tree.Label))
        repeats = isinstance(node, tree.Loop) and self._waits(node)
        inner = [] if type(node) in (tree.Block, tree.For) else scope
        self._turn += isinstance(node, Phase)
        for child in [] if isinstance(node, tree.Definition | tree.Function) else children(node):
            self._turn += repeats
            self._visit(child, inner, resumes)
        if inner is not scope:
            self._use(self._escaping.intersection(inner))  # through a pointer, at any time

    def _waits(self, node: tree.Node) -> bool:
        return Effect.COLLECTIVE in self._effects.of(node)

    def _use(self, used: set[Variable]) -> None:
        self.lasting |= {v for v in used if self._declared_in.get(v, self._turn) != self._turn}


def _formulas(
    structure: Structure, group: Group, effects: Effects
) -> dict[Variable, tree.Declaration]:
    """The varying variables that may be worked out again wherever they are in scope."""
    body = structure.body
    counters = {
        counter
        for loop in find(body, tree.For)
        if loop.start
        for counter in set(variables.declared(loop.start)) - variables.assigned(loop.body)
        if not (loop.condition and variables.assigned(loop.condition))
    }
    changing = {v for v in variables.assigned(body) - counters if not isinstance(v.type, t.Array)}
    unsteady = (structure.varying - set(group.ids)) | changing
    addressed = variables.escaping(body) | variables.assigned(body)
    starts = {loop.start for loop in find(body, tree.For)}
    found: dict[Variable, tree.Declaration] = {}
    for node in find(body, tree.Declaration):
        if len(node.declarators) != 1 or node.definition or node in starts:
            continue
        variable, value = node.declarators[0].symbol, node.declarators[0].initializer
        if not (isinstance(variable, Variable) and variable in structure.varying and value):
            continue
        is_index = t.is_integer(t.element_of(variable.type)) or type(variable.type) is t.Pointer
        is_cheap = len(list(walk(value))) <= _CHEAP_NODES and not any(find(value, tree.InitList))
        is_steady = variable not in addressed and variables.used(value) & unsteady <= found.keys()
        if is_index and is_cheap and is_steady and not effects.of(value) & ~Effect.WORK_ITEM:
            found[variable] = node
    return found


def _require_storable(variable: Variable, body: tree.Block) -> None:
    element = t.innermost(variable.type)
    declaration = next(d for d in find(body, tree.Declaration) if variable in variables.declared(d))
    is_plain = not (variable.attributes or declaration.specifiers or declaration.definition)
    is_plain &= not _is_defined_in_a_phase(variable.type, body)
    if not is_plain or isinstance(element, t.Handle) or t.has_const_member(element):
        raise Obstacle(f"no array can keep '{variable.name}' across a barrier", declaration)


def _is_defined_in_a_phase(type_: t.Type, body: tree.Block) -> bool:
    """Then it does not exist yet ahead of the phase, where the array would stand."""
    nodes = [node for phase in find(body, Phase) for node in walk(phase)]
    names = {node.tag for node in nodes if isinstance(node, tree.Definition)}
    symbols = (node.symbol for node in nodes if isinstance(node, tree.Declarator))
    names |= {each.name for each in symbols if isinstance(each, Typedef)}
    return not names.isdisjoint(re.findall(r"\w+", type_name(type_)))


def _array_of(variable: Variable, length: int) -> Variable:
    return Variable(variable.name, t.Array(_assignable(variable.type), length))


def _assignable(type_: t.Type) -> t.Type:
    if isinstance(type_, t.Array):
        return replace(type_, element=_assignable(type_.element), alias=None)
    return type_.plain

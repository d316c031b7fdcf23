"""What a variable holds at the start of any trip, from what one trip does to it.

A trial trip starts each variable at a placeholder `x`. If it ends at `x + n`, the variable is
`first + n * trip`. Otherwise it is unknown, but keeps the bounds that no trip can break.
"""

from collections.abc import Mapping

from cltrans.analysis.symbolic.algebra import Algebra
from cltrans.analysis.symbolic.expressions import State, limits_of_type
from cltrans.analysis.symbolic.places import Loop
from cltrans.analysis.symbolic.polynomials import (
    ONE,
    ZERO,
    Atom,
    Operation,
    Polynomial,
    Unknown,
    operation_of,
    start_of,
)
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol


class Recurrences:
    def __init__(self, loop: Loop, firsts: Mapping[Symbol, Polynomial]) -> None:
        """`firsts` are the values, on entry, of the variables that the loop writes."""
        self._loop, self._firsts = loop, firsts
        self._atoms: dict[Symbol, Atom] = {}
        for variable in firsts:
            atom = self._atoms[variable] = Unknown(loop.node, limits=limits_of_type(variable.type))
            atom.sources = frozenset([atom])
        self.placeholders = {variable: atom.value for variable, atom in self._atoms.items()}
        self.anchored: set[Symbol] = set()  # the pointers that stay in their object
        self.unsolved: dict[Symbol, Unknown] = {}

    def solved(self, end: State | None, algebra: Algebra) -> dict[Symbol, Polynomial]:
        """`end` is how the trial trip ended, or None if no second trip can follow."""
        if end is None:
            return dict(self._firsts)
        found, changing = {}, {self._loop.trip, *self._atoms.values()}
        for variable, first in self._firsts.items():
            if (following := end.variables.get(variable)) is None:
                continue
            wrap = _wrap_to(variable.type, following)
            step = (wrap.operands[0] if wrap else following) - self.placeholders[variable]
            stays = self._atoms[variable] not in step.atoms  # it was moved, not replaced
            if stays and not step.sources & changing:
                self._loop.steps[variable] = step
                value = first + step * self._loop.trip.value
                found[variable] = algebra.apply(wrap.op, value, wrap.operands[1]) if wrap else value
                self.anchored.add(variable)
                if not wrap and t.is_integer(variable.type) and (step.constant or 0) < 0:
                    self._loop.trip.facts += self._invariants(variable, end, value, [(ZERO, 1)])
            elif (sources := self._sources(variable, end)) is not None:
                found[variable] = self._bounded(variable, end, sources, stays)
        return found

    def _sources(self, variable: Symbol, end: State) -> frozenset[Atom] | None:
        """Also those that reach it through other variables, in later trips."""
        owners = {atom: each for each, atom in self._atoms.items()}
        found: set[Atom] = {self._loop.trip, self._atoms[variable]}
        pending = [variable]
        while pending:
            if (following := end.variables.get(current := pending.pop())) is None:
                return None
            new = (self._firsts[current].sources | following.sources) - found
            found |= new
            pending += [owners[atom] for atom in new if atom in owners]
        return frozenset(found - owners.keys())

    def _bounded(
        self, variable: Symbol, end: State, sources: frozenset[Atom], stays: bool
    ) -> Polynomial:
        first, following = self._firsts[variable], end.variables[variable]
        atom = Unknown(self._loop.node, limits=limits_of_type(variable.type), sources=sources)
        self.unsolved[variable] = atom
        if isinstance(variable.type, t.Pointer):
            if stays or (start_of(first) and start_of(first) is start_of(following)):
                self.anchored.add(variable)
                return first + atom.value
        elif t.is_integer(variable.type):
            bounds = [(first, 1), (ONE, 1), (ZERO, 1), (first, -1)]
            atom.facts = self._invariants(variable, end, atom.value, bounds)
        return atom.value

    def _invariants(
        self, variable: Symbol, end: State, value: Polynomial, bounds: list[tuple[Polynomial, int]]
    ) -> tuple[Polynomial, ...]:
        """Facts about its `value`: each lower (1) or upper (-1) bound that no trip can break."""
        first, following = self._firsts[variable], end.variables[variable]
        held: dict[Polynomial, Polynomial] = {}
        for bound, sign in bounds:
            before = (self.placeholders[variable] - bound) * sign
            starts_so = self._loop.outside.facts.proves((first - bound) * sign)
            facts = end.guard.facts.assuming(*held, before)
            if starts_so and facts.proves((following - bound) * sign):
                held[before] = (value - bound) * sign
        return tuple(held.values())


def _wrap_to(type_: t.Type, value: Polynomial) -> Operation | None:
    wrap = operation_of(value, type_.kind) if t.is_integer(type_) else None
    return wrap if wrap and wrap.operands[1] == 8 * (type_.size or 0) else None

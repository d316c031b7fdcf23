"""Where in a run of the kernel something happens: under which tests, and in which loops."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from cltrans.analysis.symbolic.algebra import Algebra
from cltrans.analysis.symbolic.polynomials import (
    ONE,
    ZERO,
    Atom,
    Polynomial,
    Trip,
    conjuncts,
    operation_of,
)
from cltrans.analysis.symbolic.ranges import Facts
from cltrans.syntax import tree
from cltrans.syntax.symbols import Symbol


class Guard:
    """A test that holds, and the guards above it. Code that always runs together shares one."""

    def __init__(self, test: Polynomial = ONE, outer: Guard | None = None) -> None:
        self.test, self.outer = test, outer
        self.depth: int = outer.depth + 1 if outer else 0
        self.facts: Facts = outer.facts.given(test) if outer else Facts()

    def below(self, outer: Guard | None = None) -> Iterator[Guard]:
        """Itself and those above it, up to but without `outer`."""
        guard: Guard | None = self
        while guard and guard is not outer:
            yield guard
            guard = guard.outer

    def tests(self, outer: Guard | None = None) -> Iterator[Polynomial]:
        """Those of the guards `below` it, with each `a && b` taken apart."""
        return (each for guard in self.below(outer) for each in conjuncts(guard.test))

    def shared_with(self, other: Guard) -> Guard:
        a, b = self, other
        while a is not b:
            a, b = (a.outer or a, b) if a.depth > b.depth else (a, b.outer or b)
        return a


@dataclass(eq=False)
class Loop:
    """A loop, as one caller runs it."""

    node: tree.Loop
    trip: Trip
    outside: Guard
    inside: Guard  # of what runs on every trip
    test: Polynomial = ONE  # its condition
    # What each trip adds to a variable, where that is always the same. Pointers count bytes.
    steps: dict[Symbol, Polynomial] = field(default_factory=dict)
    # To run it trip by trip: the guard under which another trip follows, the first and the next
    # value of each unknown that it carries, and what each that it leaves was in the last trip.
    repeats: Guard | None = None
    carried: dict[Atom, tuple[Polynomial, Polynomial]] = field(default_factory=dict)
    results: dict[Atom, Polynomial] = field(default_factory=dict)

    @cached_property
    def trips(self) -> Polynomial | None:
        """How many trips its test allows, if that is a plain count and nothing in it wraps."""
        test = operation_of(self.test, "<=", "!=")
        if not test or isinstance(self.node, tree.DoWhile):
            return None
        step, room = test.operands[1].split(self.trip)
        if self.trip in step.sources | room.sources:
            return None
        if test.op == "!=":  # a loop that steps past its end has no defined count
            return room.divided(-step.constant) if step.constant else None
        algebra = Algebra()
        algebra.facts = self.outside.facts
        if not algebra.facts.proves(-step - 1):
            return None
        return algebra.apply("max", algebra.apply("quotient", room - step, -step), ZERO)


@dataclass(frozen=True)
class Place:
    guard: Guard
    loops: tuple[Loop, ...] = ()  # outermost first
    calls: tuple[tree.Call, ...] = ()  # that lead here, outermost first

    @property
    def facts(self) -> Facts:
        return self.guard.facts

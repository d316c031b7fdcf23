"""Sums of products over work-item ids, loop trips, arguments and other values.

In `a[(i + 1) * n + k]` the subscript is `i*n + n + k`, so its stride is `n` in `i` and 1 in `k`.
Polynomials are exact whole numbers. Where a value may wrap, an `Operation` says so.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from math import gcd, prod
from operator import attrgetter

from cltrans.syntax import tree
from cltrans.syntax.arithmetic import INTEGERS
from cltrans.syntax.symbols import Symbol

Interval = tuple[int, int]  # the least and the greatest value
_AGES, _AGE = count(), attrgetter("age")


@dataclass(eq=False, kw_only=True)
class Atom:
    """A factor that polynomials do not take apart. Atoms compare by identity."""

    limits: Interval
    sources: frozenset[Atom] = frozenset()  # the ids and trips with which it may change
    facts: tuple[Polynomial, ...] = ()  # about it; each is never negative
    age: int = field(default_factory=_AGES.__next__)
    depth: int = 0  # of the operations within it

    @cached_property
    def value(self) -> Polynomial:
        return Polynomial({(self,): 1})


@dataclass(eq=False)
class Argument(Atom):
    """A parameter's value on entry. For a member of a struct or vector, `start` is its byte."""

    name: str
    position: int
    start: int = 0


@dataclass(eq=False)
class GridValue(Atom):
    """The answer of a work-item function, such as `get_global_id(0)`."""

    function: str
    dimension: int

    @property
    def name(self) -> str:
        return f"{self.function}({self.dimension})"


@dataclass(eq=False)
class Trip(Atom):
    """How many trips a loop has finished."""

    name: str


@dataclass(eq=False)
class Start(Atom):
    """The address of a variable, or the one that a pointer parameter holds on entry."""

    symbol: Symbol
    is_argument: bool = False

    @property
    def name(self) -> str:
        return self.symbol.name


@dataclass(eq=False)
class Operation(Atom):
    """What no sum of products can say, such as `x % n`. See `arithmetic.OPERATIONS`."""

    op: str
    operands: tuple[Polynomial, ...]

    @property
    def name(self) -> str:
        return f"{self.op}({', '.join(map(str, self.operands))})"


@dataclass(eq=False)
class Unknown(Atom):
    """A value that comes from memory, from floats, or from code that is too involved to follow."""

    cause: tree.Node | None = None
    likely: Polynomial | None = None  # good for estimates, but not for proofs
    name: str = "?"


Monomial = tuple[Atom, ...]  # oldest first


class Polynomial:
    """Equal sums are equal objects: `(i + 1) * n == i * n + n`."""

    def __init__(self, terms: dict[Monomial, int]) -> None:
        """It keeps `terms`, which must not change afterwards."""
        self.terms = terms if all(terms.values()) else {m: n for m, n in terms.items() if n}

    @classmethod
    def of(cls, value: Polynomial | int) -> Polynomial:
        return value if isinstance(value, Polynomial) else cls({(): value})

    @property
    def constant(self) -> int | None:
        """Its value, if that is a plain number."""
        return self.terms.get((), 0) if len(self.terms) <= (() in self.terms) else None

    @property
    def atom(self) -> Atom | None:
        """The atom, if it is nothing else."""
        if len(self.terms) != 1:
            return None
        ((monomial, factor),) = self.terms.items()
        return monomial[0] if len(monomial) == factor == 1 else None

    @cached_property
    def atoms(self) -> frozenset[Atom]:
        return frozenset(chain.from_iterable(self.terms))

    @cached_property
    def sources(self) -> frozenset[Atom]:
        """The ids and trips with which it may change."""
        return frozenset[Atom]().union(*[atom.sources for atom in self.atoms])

    @property
    def dimensions(self) -> set[int]:
        """Those in which two work-items may have different values. Empty if it is uniform."""
        return {each.dimension for each in self.sources if isinstance(each, GridValue)}

    @property
    def period(self) -> int:
        """The largest number that divides every term but the constant. 0 if there is no other."""
        return gcd(*(factor for monomial, factor in self.terms.items() if monomial))

    def leaves(self) -> set[Atom]:
        """Its atoms, with those inside each `Operation` in place of that."""
        return {atom for atom in self.nested_atoms() if not isinstance(atom, Operation)}

    def nested_atoms(self) -> set[Atom]:
        """Its atoms, and all those inside each `Operation`."""
        seen, pending = set(), list(self.atoms)
        while pending:
            if (atom := pending.pop()) not in seen:
                seen.add(atom)
                operands = atom.operands if isinstance(atom, Operation) else ()
                pending += [inner for operand in operands for inner in operand.atoms]
        return seen

    def split(self, *factors: Atom) -> tuple[Polynomial, Polynomial]:
        """The `q` and `r` for which it is `q * factors + r`."""
        if not self.atoms.issuperset(factors):
            return ZERO, self
        multiples, rest = {}, {}
        for monomial, factor in self.terms.items():
            others = list(monomial)
            for atom in factors:
                if atom not in others:
                    rest[monomial] = factor
                    break
                others.remove(atom)
            else:
                multiples[tuple(others)] = factor
        return Polynomial(multiples), Polynomial(rest)

    def stride(self, *atoms: Atom) -> Polynomial | None:
        """By how much it grows when each of these ids or trips grows by 1. None if that varies."""
        total, rest = ZERO, self
        for atom in atoms:
            multiples, rest = rest.split(atom)
            total += multiples
        return None if (total.sources | rest.sources).intersection(atoms) else total

    def divided(self, divisor: int) -> Polynomial | None:
        """None unless the divisor divides every term."""
        if divisor == 1:
            return self
        if any(factor % divisor for factor in self.terms.values()):
            return None
        return Polynomial({monomial: n // divisor for monomial, n in self.terms.items()})

    def substituted(self, values: Mapping[Atom, Polynomial]) -> Polynomial:
        """With values for some of its `atoms`. It does not look into operations."""
        products = (
            prod((values.get(atom, atom.value) for atom in monomial), start=Polynomial.of(factor))
            for monomial, factor in self.terms.items()
        )
        return sum(products, ZERO) if self.atoms & values.keys() else self

    def evaluated(self, leaf: Callable[[Atom], int]) -> int:
        """Its number, given that of each of its `leaves`."""
        known: dict[Atom, int] = {}

        def of_atom(atom: Atom) -> int:
            if atom not in known and isinstance(atom, Operation):
                known[atom] = INTEGERS.apply(atom.op, *map(of_sum, atom.operands))
            return known[atom] if atom in known else leaf(atom)

        def of_sum(value: Polynomial) -> int:
            return sum(n * prod(map(of_atom, monomial)) for monomial, n in value.terms.items())

        return of_sum(self)

    def __add__(self, other: Polynomial | int) -> Polynomial:
        return self._plus(other, 1)

    def _plus(self, other: Polynomial | int, sign: int) -> Polynomial:
        terms = self.terms.copy()
        for monomial, factor in [((), other)] if isinstance(other, int) else other.terms.items():
            terms[monomial] = terms.get(monomial, 0) + sign * factor
        return Polynomial(terms)

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        terms: dict[Monomial, int] = {}
        for right, m in [((), other)] if isinstance(other, int) else other.terms.items():
            for left, n in self.terms.items():
                monomial = tuple(sorted(left + right, key=_AGE)) if left and right else left + right
                terms[monomial] = terms.get(monomial, 0) + n * m
        return Polynomial(terms)

    def __neg__(self) -> Polynomial:
        return Polynomial({monomial: -factor for monomial, factor in self.terms.items()})

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self._plus(other, -1)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int):
            return self.constant == other
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()) if self.constant is None else self.constant)

    def __repr__(self) -> str:
        texts = []
        for monomial in sorted(self.terms, key=lambda m: (-len(m), [atom.age for atom in m])):
            factor, names = self.terms[monomial], [getattr(atom, "name", "?") for atom in monomial]
            digits = [str(abs(factor))] * (abs(factor) != 1 or not monomial)
            texts.append(("- " if factor < 0 else "+ ") + "*".join(digits + names))
        return " ".join(texts).removeprefix("+ ") or "0"


ZERO, ONE = Polynomial.of(0), Polynomial.of(1)


def sources_of(values: Iterable[Polynomial]) -> frozenset[Atom]:
    return frozenset[Atom]().union(*(value.sources for value in values))


def start_of(address: Polynomial) -> Start | None:
    """The object that an address lies in, if that is known."""
    starts = [atom for atom in address.atoms if isinstance(atom, Start)]
    return starts[0] if len(starts) == 1 and address.split(starts[0])[0] == 1 else None


def operation_of(value: Polynomial, *ops: str) -> Operation | None:
    """The atom, if the value is just one of these operations."""
    atom = value.atom
    return atom if isinstance(atom, Operation) and atom.op in ops else None


def conjuncts(test: Polynomial) -> Iterator[Polynomial]:
    """The tests that must all hold for it to hold."""
    if both := operation_of(test, "&"):
        for side in both.operands:
            yield from conjuncts(side)
    elif test != 1:
        yield test

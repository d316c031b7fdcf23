"""The most that a value in the kernel can be, in terms that the host knows before the launch.

`min(counts[i], n)` is at most `n`, and so is `k + 1` inside `for (k = 0; k < n; k++)`.
"""

from collections.abc import Iterator
from functools import partial, reduce
from math import prod

from cltrans.analysis.symbolic.algebra import Algebra
from cltrans.analysis.symbolic.polynomials import ONE, ZERO, Atom, Operation, Polynomial
from cltrans.analysis.symbolic.ranges import Facts
from cltrans.plan.polynomials import is_known_to_host

_USELESS = (1 << 15) - 1  # a limit this far from 0 may be no more than its type's


def upper_bound(value: Polynomial, facts: Facts) -> Polynomial | None:
    """One that `is_known_to_host`, or None. It is the value itself where the host knows that."""
    found = _Search(facts).bound(value)
    return found if found and is_known_to_host(found) else None


class _Search:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._apply = facts, Algebra().apply
        self._of_atoms: dict[Atom, Polynomial | None] = {}

    def bound(self, value: Polynomial) -> Polynomial | None:
        bounds = (self._of_sum(-each) for each in self._facts.lower_bounds(-value))
        return next(filter(None, bounds), None)

    def _of_sum(self, value: Polynomial) -> Polynomial | None:
        total = ZERO
        for monomial, factor in value.terms.items():
            unknown = [atom for atom in monomial if not is_known_to_host(atom.value)]
            known = prod((a.value for a in monomial if a not in unknown), start=ONE * factor)
            if not (term := self._of_product(known, unknown) if unknown else known):
                return None
            total += term
        return total

    def _of_product(self, known: Polynomial, unknown: list[Atom]) -> Polynomial | None:
        least, most = self._facts.interval(known)
        lows = [self._facts.range(atom.value)[0] for atom in unknown]
        if most <= 0 and min(lows) >= (0 if lows[1:] else -_USELESS):
            return known * prod(lows)
        highs = [high for atom in unknown if (high := self._of_atom(atom))]
        if len(highs) < len(unknown) or sum(low < 0 for low in (least, *lows)) > 1:
            return None
        if least >= 0 and len(highs) == 1:
            return known * highs[0]
        return prod((self._apply("max", each, ZERO) for each in (known, *highs)), start=ONE)

    def _of_atom(self, atom: Atom) -> Polynomial | None:
        if atom not in self._of_atoms:
            self._of_atoms[atom] = None  # facts may bound two atoms by each other
            found = [*filter(None, self._from_operands(atom))] or [*self._from_facts(atom)]
            if not found and (most := self._facts.range(atom.value)[1]) < _USELESS:
                found = [Polynomial.of(most)]
            self._of_atoms[atom] = reduce(partial(self._apply, "min"), found) if found else None
        return self._of_atoms[atom]

    def _from_facts(self, atom: Atom) -> Iterator[Polynomial]:
        for fact in self._facts.about(atom):
            times = -fact.terms.get((atom,), 0)
            rest = self._of_sum(fact + atom.value * times) if times > 0 else None
            if rest and rest.terms.get((), 0) < _USELESS**2:
                # Rounding towards 0 never gives less than rounding down.
                yield self._apply("quotient", rest, Polynomial.of(times))

    def _from_operands(self, atom: Atom) -> Iterator[Polynomial | None]:
        if not isinstance(atom, Operation):
            return
        op, (left, right) = atom.op, atom.operands[-2:]
        if op == "min":
            yield from map(self.bound, atom.operands)
        elif op in ("max", "select") and (a := self.bound(left)) and (b := self.bound(right)):
            is_decided = op == "select" and is_known_to_host(atom.operands[0])
            yield (
                self._apply(op, atom.operands[0], a, b) if is_decided else self._apply("max", a, b)
            )
        elif op in ("quotient", ">>") and (a := self.bound(left)):
            least = self._facts.range(right)[0]
            if least >= (op == "quotient"):
                by = right if is_known_to_host(right) else Polynomial.of(least)
                yield self._apply(op, self._apply("max", a, ZERO), by)
        elif op == "remainder" and is_known_to_host(right):
            yield self._apply("max", right, -right) - 1

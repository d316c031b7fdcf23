"""The least and the greatest value of a polynomial, given what is known where it stands.

Inside `for (k = 0; k < n; k++)` it is a fact that `n - k - 1` is not negative. Subtracting that
from `n - k` leaves 1, so `n - k` is at least 1. All proofs here are a few such subtractions.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from cltrans.analysis.symbolic.polynomials import Atom, Interval, Operation, Polynomial
from cltrans.syntax.arithmetic import INTEGERS

ANY: Interval = (-(1 << 127), 1 << 128)
_MOST_FACTS = 48  # older ones are forgotten
_MOST_TRIES = 40  # subtractions for one question
_TESTS = ("<=", "==", "!=")


class Facts:
    """Polynomials that are not negative, and what follows from them."""

    def __init__(self, known: Iterable[Polynomial] = ()) -> None:
        self._known = tuple(dict.fromkeys(map(_tightened, known)))[-_MOST_FACTS:]
        self._limits: dict[Atom, Interval] = {}
        self._ranges: dict[Polynomial, Interval] = {}

    def assuming(self, *known: Polynomial) -> Facts:
        return Facts((*self._known, *known)) if known else self

    def joined(self, other: Facts) -> Facts:
        """Where both hold."""
        return self.assuming(*other._known)

    def given(self, test: Polynomial) -> Facts:
        """Where a test, as `Algebra` builds them, holds."""
        return self.assuming(*self._implied(test))

    def range(self, value: Polynomial) -> Interval:
        if value not in self._ranges:
            self._ranges[value] = self.interval(value)  # stands in while it is being refined
            if value.constant is None:
                self._ranges[value] = self._least(value), -self._least(-value)
        return self._ranges[value]

    def proves(self, value: Polynomial) -> bool:
        """That it is not negative."""
        return any(self.interval(each)[0] >= 0 for each in self.lower_bounds(value))

    def fits(self, value: Polynomial, limits: Interval) -> bool:
        return self.proves(value - limits[0]) and self.proves(-value + limits[1])

    def lower_bounds(self, value: Polynomial) -> Iterator[Polynomial]:
        """Polynomials that are at most the value, itself first. Each has lost one of its terms."""
        yield value
        seen, pending = {value}, deque([value])
        while pending:
            current = pending.popleft()
            own = (f for atom in _youngest_first(current) for f in self._facts_about(atom))
            for fact in (*own, *reversed(self._known)):
                for weaker in (
                    self._without(current, fact) if not fact.atoms.isdisjoint(current.atoms) else ()
                ):
                    if weaker not in seen:
                        yield weaker
                        seen.add(weaker)
                        pending.append(weaker)
                    if len(seen) > _MOST_TRIES:
                        return

    def about(self, atom: Atom) -> list[Polynomial]:
        """What is known not to be negative, and has the atom in it."""
        return [*self._facts_about(atom), *(fact for fact in self._known if atom in fact.atoms)]

    def interval(self, value: Polynomial) -> Interval:
        """Quick, and blind to how its atoms relate to each other."""
        least = most = 0
        for monomial, factor in value.terms.items():
            term = factor, factor
            for atom in monomial:
                term = _product(term, self._limits.get(atom) or self._of_atom(atom))
            least, most = least + term[0], most + term[1]
        return least, most

    def _least(self, value: Polynomial) -> int:
        return max(self.interval(each)[0] for each in self.lower_bounds(value))

    def _without(self, value: Polynomial, fact: Polynomial) -> Iterator[Polynomial]:
        for monomial, factor in fact.terms.items():
            if not (monomial and value.atoms.issuperset(monomial)):
                continue
            times = value.split(*monomial)[0].divided(factor)
            if times and times.terms and self.interval(times)[0] >= 0:
                yield value - times * fact

    def _of_atom(self, atom: Atom) -> Interval:
        if atom not in self._limits:
            least, most = self._limits[atom] = atom.limits
            if self._known and isinstance(atom, Operation) and atom.op not in _TESTS:
                low, high = self.of_operation(atom.op, atom.operands)
                least, most = max(least, low), min(most, high)
            for fact in (*self._known, *atom.facts):
                if factor := fact.terms.get((atom,)):
                    rest = self.interval(fact - atom.value * factor)[1]
                    if factor > 0:
                        least = max(least, -(rest // factor))
                    else:
                        most = min(most, rest // -factor)
            # Facts that contradict each other stand in code that never runs.
            self._limits[atom] = (least, most) if least <= most else atom.limits
        return self._limits[atom]

    def of_operation(self, op: str, operands: tuple[Polynomial, ...]) -> Interval:
        return (0, 1) if op in _TESTS else limits_of(op, *map(self.range, operands))

    def _facts_about(self, atom: Atom) -> Iterator[Polynomial]:
        yield from atom.facts
        if not isinstance(atom, Operation) or atom.op in (*_TESTS, "select"):
            return
        own, (left, right) = atom.value, atom.operands
        is_natural = {side: self.interval(side)[0] >= 0 for side in (left, right)}
        if atom.op in ("min", "max"):
            yield from ((side - own) * (1 if atom.op == "min" else -1) for side in (left, right))
        elif atom.op == "&":
            yield from (side - own for side in (left, right) if is_natural[side])
        elif atom.op in ("unsigned", "signed", ">>") and is_natural[left]:
            yield left - own
        elif atom.op in ("quotient", "remainder") and self.interval(right)[0] > 0:
            if atom.op == "remainder":
                yield right - own - 1
            if is_natural[left]:
                yield left - own
            if is_natural[left] and atom.op == "quotient":
                yield from (left - own * right, own * right + right - left - 1)

    def _implied(self, test: Polynomial) -> Iterator[Polynomial]:
        atom = test.atom
        if not isinstance(atom, Operation):
            return
        if atom.op == "&":
            for side in atom.operands:
                yield from self._implied(side)
        elif atom.op in _TESTS:
            difference = atom.operands[1]
            if atom.op != "!=":
                yield from (difference, -difference)[: 1 + (atom.op == "==")]
            else:
                yield from (side - 1 for side in (difference, -difference) if self.proves(side))


def limits_of(op: str, *operands: Interval) -> Interval:
    """Of one of `arithmetic.OPERATIONS`, from those of its operands."""
    (a, b), (c, d) = operands[-2:]
    match op:
        case "+":
            return a + c, b + d
        case "-":
            return a - d, b - c
        case "*":
            return _product((a, b), (c, d))
        case "min":
            return min(a, c), min(b, d)
        case "max":
            return max(a, c), max(b, d)
        case "select":
            return min(a, c), max(b, d)
        case "signed" | "unsigned":
            least = -(1 << c - 1) if op == "signed" else 0
            most = least + (1 << c) - 1
            return (a, b) if least <= a and b <= most else (least, most)
        case "quotient" | "<<" | ">>" if c >= (op == "quotient"):
            corners = [INTEGERS.apply(op, x, y) for x in (a, b) for y in (c, d)]
            return min(corners), max(corners)
        case "quotient":
            return (0, b) if min(a, c) >= 0 else (-max(-a, b), max(-a, b))
        case "remainder":
            reach = max(-c, d, 1) - 1
            return max(min(a, 0), -reach), min(max(b, 0), reach)
        case "&" if max(a, c) >= 0:
            return 0, min(high for low, high in operands if low >= 0)
        case "&" | "|" | "^":
            reach = 1 << max(~a, b, ~c, d).bit_length()
            return 0 if min(a, c) >= 0 else -reach, reach - 1
    return ANY


def _product(left: Interval, right: Interval) -> Interval:
    (a, b), (c, d) = left, right
    if a == b:
        return (a * c, a * d) if a >= 0 else (a * d, a * c)
    corners = a * c, a * d, b * c, b * d
    return min(corners), max(corners)


def _tightened(fact: Polynomial) -> Polynomial:
    """In whole numbers, `63 - 4 * k` is not negative exactly when `15 - k` is not."""
    if (common := fact.period) <= 1:
        return fact
    return Polynomial({monomial: factor // common for monomial, factor in fact.terms.items()})


def _youngest_first(value: Polynomial) -> list[Atom]:
    return sorted(value.atoms, key=lambda atom: -atom.age)

"""The ranges of ids, trips and subscripts, as formulas that the host works out.

The new kernel does its own arithmetic in `int`, and takes nothing to wrap. The host first checks
that both are right for the whole launch.
"""

from collections.abc import Mapping
from functools import partial, reduce

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, Value, fold, polynomials

Atom = polynomials.Atom
Operation = polynomials.Operation
Range = tuple[Value, Value]  # the least and the greatest value
Conditions = dict[Value, None]  # on the launch, each once

WRAPS = ("signed", "unsigned")
TESTS = ("<=", "==", "!=")
_FOLLOWED = (*WRAPS, *TESTS, "min", "max", "select", "quotient", "remainder", "&", "|")
_LARGEST = 2**31 - 2**16  # leaves room to step past the end


def is_followed(value: Polynomial, known: Mapping[Atom, object]) -> bool:
    """Whether `Ranges` and `spelled` can take it, given these ids and trips."""
    return all(
        atom.op in _FOLLOWED and all(is_followed(each, known) for each in atom.operands)
        if isinstance(atom, Operation)
        else atom in known or tk.is_known_to_host(atom.value)
        for atom in value.atoms
    )


class Ranges:
    """Asking for a range adds the `conditions` under which that value is safe to work out."""

    def __init__(self, known: Mapping[Atom, Range]) -> None:
        self.conditions: Conditions = {}
        self._known = dict(known)

    def of(self, value: Polynomial) -> Range:
        lows: list[Value] = [0]
        highs: list[Value] = [0]
        sizes: list[Value] = [0]
        for monomial, factor in value.terms.items():
            low, high = self._of_product(monomial)
            is_natural = len(monomial) != 1 or monomial[0].limits[0] >= 0
            size = high if is_natural else fold("max", high, fold("-", 0, low))
            sizes.append(fold("*", size, abs(factor)))
            lows.append(fold("*", low if factor > 0 else high, factor))
            highs.append(fold("*", high if factor > 0 else low, factor))
        self.require(fold("+", *sizes), _LARGEST)
        return fold("+", *lows), fold("+", *highs)

    def require(self, lesser: Value, greater: Value) -> None:
        if (condition := fold("<=", lesser, greater)) != 1:
            self.conditions[condition] = None

    def _of_product(self, factors: tuple[Atom, ...]) -> Range:
        ranges = [self._of_atom(each) for each in factors]
        for atom, (low, _) in zip(factors, ranges, strict=True):
            if len(factors) > 1 and atom.limits[0] < 0:
                self.require(0, low)
        times = partial(fold, "*")
        one: Value = 1
        return reduce(times, (x for x, _ in ranges), one), reduce(
            times, (x for _, x in ranges), one
        )

    def _of_atom(self, atom: Atom) -> Range:
        if atom not in self._known:
            found = self._of_operation(atom) if isinstance(atom, Operation) else None
            if not found or tk.is_known_to_host(atom.value):
                found = (tk.as_formula(atom.value),) * 2
            self._known[atom] = found
        return self._known[atom]

    def _of_operation(self, atom: Operation) -> Range:
        *_, (a, b), (c, d) = [self.of(each) for each in atom.operands]
        match atom.op:
            case "signed" | "unsigned":
                bits = atom.operands[1].constant or 0
                least, most = tk.ranges.limits_of(atom.op, tk.ranges.ANY, (bits, bits))
                if least > -_LARGEST:
                    self.require(least, a)
                if most < _LARGEST:
                    self.require(b, most)
                return a, b
            case "min" | "max":
                return fold(atom.op, a, c), fold(atom.op, b, d)
            case "select":
                return fold("min", a, c), fold("max", b, d)
            case "quotient" | "remainder":
                self.require(1, c)
                top = fold("quotient", b, c) if atom.op == "quotient" else fold("-", d, 1)
                return fold("min", a, 0), fold("max", top, 0)
            case "&" | "|" if atom.limits != (0, 1):
                self.require(0, fold("min", a, c))
                return 0, fold("min", b, d) if atom.op == "&" else fold("+", b, d)
        return 0, 1

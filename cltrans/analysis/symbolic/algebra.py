"""Integer arithmetic on polynomials, simplified by what is known where it happens.

`(uint)i * 4u` becomes `4*i` where `i` is known to be small, and `unsigned(4*i, 32)` where not.
A test is `0 <= p`, `0 == p` or `0 != p`, or tests joined by `&` and `|`. It is 0 or 1.
"""

from collections.abc import Hashable, Sequence
from math import gcd

from cltrans.analysis.symbolic.polynomials import (
    ONE,
    ZERO,
    Atom,
    Interval,
    Operation,
    Polynomial,
    Unknown,
    operation_of,
    sources_of,
)
from cltrans.analysis.symbolic.ranges import Facts, limits_of
from cltrans.syntax import types as t
from cltrans.syntax.arithmetic import INTEGERS, Arithmetic

# Beyond these a value is a hash and no subscript, and following it would only cost time.
_MOST_TERMS, _MOST_FACTORS, _MOST_DEPTH = 48, 6, 10
_WRAPS = ("signed", "unsigned")
_OPPOSITE = {"==": "!=", "!=": "==", "&": "|", "|": "&"}
_MUL24_BITS = 24


class Algebra(Arithmetic[Polynomial]):
    """Equal operations give the same atom. Set `facts` to what holds at the current place."""

    def __init__(self) -> None:
        self.facts = self._no_facts = Facts()
        self._made: dict[tuple[Hashable, tuple[Polynomial, ...]], Polynomial] = {}

    def constant(self, value: int) -> Polynomial:
        return Polynomial.of(value)

    def overflowed(self, value: Polynomial, type_: t.Scalar) -> Polynomial:
        return value if value.constant is None else self.converted(value, type_)

    def apply(self, op: str, *operands: Polynomial) -> Polynomial:
        numbers = [each.constant for each in operands if each.constant is not None]
        if len(numbers) == len(operands):
            return Polynomial.of(INTEGERS.apply(op, *numbers))
        if op == "select":
            return self._select(*operands)
        left, right = operands
        match op:
            case "+" | "-" | "*":
                result = left * right if op == "*" else left + right if op == "+" else left - right
                return self._kept_small(result)
            case "<" | "<=":
                return self._test("<=", right - left - (op == "<"))
            case "==" | "!=":
                return self._test(op, left - right)
            case "<<" if right.constant is not None:
                return left * (1 << right.constant)
            case "<<":
                return self.apply("*", left, self._operation(op, ONE, right))
            case "signed" | "unsigned":
                return self._wrapped(op, left, right.constant or 0)
            case "quotient" | "remainder":
                return self._divided(op, left, right)
            case ">>" if right.constant is not None and self.facts.proves(left):
                return self._divided("quotient", left, Polynomial.of(1 << right.constant))
            case "&":
                return self._masked(*sorted(operands, key=lambda each: each.constant is not None))
            case "|" if ONE in operands and all(map(is_test, operands)):
                return ONE
            case "|" | "^" if ZERO in operands:
                return left + right
            case "min" | "max":
                for lesser, greater in (operands, operands[::-1]):
                    if self.facts.interval(greater - lesser)[0] >= 0:
                        return lesser if op == "min" else greater
        return self._operation(op, *operands)

    def builtin(
        self, name: str, arguments: Sequence[Polynomial], type_: t.Scalar
    ) -> Polynomial | None:
        if name not in ("mul24", "mad24"):
            return super().builtin(name, arguments, type_)
        limits = limits_of(type_.kind, t.LONG.limits, (_MUL24_BITS, _MUL24_BITS))
        if not all(self.facts.fits(each, limits) for each in arguments[:2]):
            return None  # drivers differ in the upper bits
        return self.converted(sum(arguments[2:], self.apply("*", *arguments[:2])), type_)

    def same_for(self, key: Hashable, operands: Sequence[Polynomial], new: Atom) -> Polynomial:
        """The result of a pure operation that is not followed. It is `new` the first time."""
        return self._made.setdefault((key, tuple(operands)), new.value)

    def negated(self, test: Polynomial) -> Polynomial:
        found = operation_of(test, "<=", *_OPPOSITE) if is_test(test) else None
        if not found:
            return self.apply("==", test, ZERO)
        if found.op == "<=":
            return self._test("<=", -found.operands[1] - 1)
        if found.op in "&|":
            return self.apply(_OPPOSITE[found.op], *map(self.negated, found.operands))
        return self._operation(_OPPOSITE[found.op], *found.operands)

    def _test(self, op: str, difference: Polynomial) -> Polynomial:
        least, most = self._no_facts.interval(difference)
        if least == most or least > 0 or most < 0 or (op == "<=" and least == 0):
            return Polynomial.of(INTEGERS.apply(op, 0, least))
        if op != "<=" and is_test(difference):
            return difference if op == "!=" else self.negated(difference)
        return self._operation(op, ZERO, difference)

    def _select(self, test: Polynomial, then: Polynomial, otherwise: Polynomial) -> Polynomial:
        if test.constant is not None or then == otherwise:
            return otherwise if test == 0 else then
        if comparison := operation_of(test, "<="):
            for op, excess in ("max", then - otherwise), ("min", otherwise - then):
                if (excess - comparison.operands[1]).constant in (0, 1):
                    return self.apply(op, then, otherwise)
        shared = Polynomial(dict(then.terms.items() & otherwise.terms.items()))
        return shared + self._operation("select", test, then - shared, otherwise - shared)

    def _wrapped(self, kind: str, value: Polynomial, bits: int) -> Polynomial:
        limits = limits_of(kind, t.LONG_LONG.limits, (bits, bits))
        terms = unwrapped(value, bits)[0].terms
        plain = Polynomial({m: INTEGERS.apply("signed", n, bits) for m, n in terms.items()})
        if plain.constant is not None:
            return Polynomial.of(INTEGERS.apply(kind, plain.constant, bits))
        for each in dict.fromkeys((plain, value)):
            if self.facts.fits(each, limits):
                return each
        return self._operation(kind, plain, Polynomial.of(bits))

    def _divided(self, op: str, left: Polynomial, right: Polynomial) -> Polynomial:
        """`(y * w + x) / w` is `y` where `x` lies below `w`."""
        if right == 1:
            return left if op == "quotient" else ZERO
        if len(right.terms) != 1 or not (self.facts.proves(right - 1) and self.facts.proves(left)):
            return self._operation(op, left, right)
        (factors,) = right.terms
        for part in (right, *(atom.value for atom in factors if atom.value != right)):
            whole, rest = _multiples(left, part)
            is_split = self.facts.proves(rest) and self.facts.proves(whole)
            if part is right and is_split and self.facts.proves(part - rest - 1):
                return whole if op == "quotient" else rest
            if part is right and is_split and whole.terms:
                inner = self._operation(op, rest, right)
                return whole + inner if op == "quotient" else inner
            if part.atom and is_split and whole.terms and self.facts.proves(part - rest - 1):
                inner = self.apply(op, whole, right.split(part.atom)[0])
                return inner if op == "quotient" else inner * part + rest
        return self._operation(op, left, right)

    def _masked(self, value: Polynomial, mask: Polynomial) -> Polynomial:
        bits = mask.constant
        if bits in (0, 1) and is_test(value):
            return value * mask
        if bits is not None and bits >= 0 and not bits & bits + 1 and self.facts.proves(value):
            return self.apply("remainder", value, mask + 1) if bits else ZERO
        return self._operation("&", value, mask)

    def _operation(self, op: str, *operands: Polynomial) -> Polynomial:
        if (op, operands) not in self._made:
            limits = self._no_facts.of_operation(op, operands)
            depth = 1 + max(atom.depth for each in operands for atom in each.atoms)
            sources = sources_of(operands)
            self._made[op, operands] = (
                Unknown(limits=limits, sources=sources)
                if depth > _MOST_DEPTH
                else Operation(op, operands, limits=limits, sources=sources, depth=depth)
            ).value
        return self._made[op, operands]

    def _kept_small(self, value: Polynomial) -> Polynomial:
        if len(value.terms) <= _MOST_TERMS and all(len(m) <= _MOST_FACTORS for m in value.terms):
            return value
        least, most = self.facts.interval(value)
        limits: Interval = max(least, t.LONG_LONG.limits[0]), min(most, t.ULONG_LONG.limits[1])
        return Unknown(limits=limits, sources=value.sources).value


def _multiples(value: Polynomial, part: Polynomial) -> tuple[Polynomial, Polynomial]:
    """The `q` and `r` for which it is `q * part + r`. The part has one term."""
    ((factors, number),) = part.terms.items()
    terms = value.split(*factors)[0].terms
    whole = Polynomial({m: n // number for m, n in terms.items() if not (m and n % number)})
    return whole, value - whole * part


def is_test(value: Polynomial) -> bool:
    found = operation_of(value, "<=", "==", "!=", "&", "|")
    if found and found.op in "&|":
        return all(map(is_test, found.operands))
    return bool(found) or value.constant in (0, 1)


def unwrapped(value: Polynomial, bits: int = 0) -> tuple[Polynomial, int]:
    """The value as if nothing in it wrapped, and in how many low bits the two surely agree.

    Only wraps to `bits` or more are undone. `unsigned(i*n + k, 32)` gives `i*n + k` and 32.
    """
    plain: dict[Atom, Polynomial] = {}
    agreeing = t.LONG_LONG.bits
    for atom in value.atoms:
        if isinstance(atom, Operation) and atom.op in _WRAPS:
            width = atom.operands[1].constant or 0
            if width >= bits:
                plain[atom], inner = unwrapped(atom.operands[0], bits)
                scale = gcd(*value.split(atom)[0].terms.values())
                agreeing = min(agreeing, min(width, inner) + (scale & -scale).bit_length() - 1)
    return value.substituted(plain), agreeing

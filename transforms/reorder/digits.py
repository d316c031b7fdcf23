"""Finding the 2-D or 3-D grid that a kernel makes of a 1-D one with `%` and `/`.

The parts are the digits of the id in a mixed radix. In `id / w % h`, the digit counts in steps of
`w` and carries at `w * h`.
"""

from dataclasses import dataclass
from typing import NamedTuple

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, cost, polynomials, tree


class Digit(NamedTuple):
    """`id % carry / step`. The last digit never carries."""

    step: Polynomial
    carry: Polynomial | None


@dataclass
class Digits:
    steps: list[Polynomial]  # of the new dimensions: 1, then one or two more
    places: dict[tree.Expr, int]  # the expressions that are one of the new ids
    requires: list[tk.Value]


def digits_of(values: tk.Values) -> Digits | None:
    """None unless the kernel reads one dimension, and divides its id by what the host knows."""
    if values.used_dimensions != {0}:
        return None
    reader = _Reader(values.grid.neighbours(0)[0].value)
    found: dict[tree.Expr, Digit] = {}
    for node in values.evaluations:
        value = values.of(node)
        if value and isinstance(node, tree.Binary) and (digit := reader.digit(value)):
            found[node] = digit
    steps = {each for digit in found.values() for each in digit if each} - {polynomials.ONE}
    if not steps:
        return None
    ordered = [polynomials.ONE, *sorted(steps, key=lambda each: (cost.guess(each), str(each)))[:2]]
    ids = [Digit(step, carry) for step, carry in zip(ordered, [*ordered[1:], None], strict=True)]
    places = {node: ids.index(digit) for node, digit in found.items() if digit in ids}
    if len(ordered) == 3:
        reader.require_divides(*ordered[1:])
    return Digits(ordered, places, list(dict.fromkeys(reader.requires))) if places else None


class _Reader:
    def __init__(self, id_: Polynomial) -> None:
        self._id = id_
        self.requires: list[tk.Value] = []

    def digit(self, value: Polynomial) -> Digit | None:
        if value == self._id:
            return Digit(polynomials.ONE, None)
        if division := polynomials.operation_of(value, "quotient", "remainder"):
            return self._divided(division.op, *division.operands)
        for atom in value.atoms:  # `a - a / b * b` is `a % b`
            if division := polynomials.operation_of(atom.value, "quotient"):
                whole, divisor = division.operands
                if value == whole - atom.value * divisor:
                    return self._divided("remainder", whole, divisor)
        return None

    def require_divides(self, part: Polynomial, whole: Polynomial) -> None:
        self.requires.append(tk.requirements.divides(tk.as_formula(part), tk.as_formula(whole)))

    def _divided(self, op: str, whole: Polynomial, divisor: Polynomial) -> Digit | None:
        outer = self.digit(whole) if tk.is_known_to_host(divisor) else None
        is_of_arguments = not any(isinstance(x, polynomials.GridValue) for x in divisor.leaves())
        if not outer or not is_of_arguments:
            return None
        plain = tk.unwrapped(divisor)[0]
        self.requires.append(tk.fold("<", 0, tk.as_formula(plain)))
        if plain != divisor:
            self.requires.append(tk.fold("==", tk.as_formula(plain), tk.as_formula(divisor)))
        middle = outer.step * plain
        if outer.carry:
            self.require_divides(middle, outer.carry)
        return Digit(middle, outer.carry) if op == "quotient" else Digit(outer.step, middle)

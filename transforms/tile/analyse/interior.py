"""The stretch of a row in which nothing is clamped, mirrored, wrapped or tested.

Along `x`, the subscript `clamp(x - r, 0, w - 1)` is `x - r` wherever neither `x - r` nor
`w - 1 - (x - r)` is negative. Those two are its rooms.
"""

from dataclasses import dataclass, field

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, polynomials

from .operands import Operand
from .ranges import WRAPS, Atom, Operation


@dataclass
class Interior:
    along: Atom
    rooms: list[Polynomial] = field(default_factory=list)  # each rises or falls by 1 along it
    tests: list[Polynomial] = field(default_factory=list)  # that are left
    index: Polynomial = polynomials.ZERO

    @classmethod
    def of(cls, operand: Operand, along: Atom) -> "Interior | None":
        """None unless neighbours load neighbours there."""
        found = cls(along)
        found.index = found._usual(operand.index)
        found.tests = [each for each in operand.tests if not found._add_test(each)]
        return found if found.index.stride(along) == 1 else None

    def _usual(self, value: Polynomial) -> Polynomial:
        moving = (x for x in value.atoms if isinstance(x, Operation) and self.along in x.sources)
        ordered = sorted(moving, key=lambda each: each.age)
        return value.substituted({each: self._of_operation(each) for each in ordered})

    def _of_operation(self, atom: Operation) -> Polynomial:
        if atom.op in WRAPS:  # the host checks that nothing wraps
            return self._usual(atom.operands[0])
        if atom.op == "select":
            test, then, otherwise = atom.operands  # `x < 0 ? x + n : x` is `x + select(n, 0)`
            takes_then = then == 0 or (otherwise != 0 and then.stride(self.along) == 1)
            side, holds = (then, test) if takes_then else (otherwise, tk.Algebra().negated(test))
            return (
                self._usual(side)
                if all(map(self._add_test, polynomials.conjuncts(holds)))
                else atom.value
            )
        left, right = map(self._usual, atom.operands)
        if atom.op in ("min", "max"):
            own, other = (left, right) if left.stride(self.along) == 1 else (right, left)
            room = own - other if atom.op == "max" else other - own
            return own if self._add_room(room) else atom.value
        if atom.op == "remainder" and right.terms and self.along not in right.sources:
            term, factor = next(iter(right.terms.items()))
            own = left - right * round(left.terms.get(term, 0) / factor)  # `(x + n) % n` is `x`
            rooms = left, own, right - 1 - own  # a negative number has a negative remainder
            return own if all(map(self._add_room, rooms)) else atom.value
        return atom.value

    def _add_test(self, test: Polynomial) -> bool:
        """Narrow the stretch to where the test holds, if that is a plain bound."""
        bound = polynomials.operation_of(test, "<=")
        return bool(bound and self._add_room(self._usual(bound.operands[1])))

    def _add_room(self, room: Polynomial) -> bool:
        """False if it is no plain bound. A room too many only leaves more to the edges."""
        room = room.divided(room.period or 1) or room
        is_bound = room.stride(self.along) in (1, -1)
        self.rooms += [room] * (is_bound and room not in self.rooms)
        return is_bound

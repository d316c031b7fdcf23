"""Numbers of bytes, kept as sums so that what two calls have in common is written once."""

from collections import Counter
from dataclasses import dataclass, field

from cltrans import toolkit as tk
from cltrans.toolkit import Value, fold, tree


@dataclass(frozen=True)
class Amount:
    number: int = 0
    terms: Counter[tk.Formula] = field(default_factory=Counter)  # none is ever negative
    unknown: tuple[str, tree.Node] | None = None  # an array that the host cannot size, and why

    @classmethod
    def of(cls, value: Value) -> "Amount":
        return cls(value) if isinstance(value, int) else cls(0, Counter([value]))

    @property
    def value(self) -> Value:
        return fold("+", *(fold("*", n, term) for term, n in self.terms.items()), self.number)

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(
            self.number + other.number, self.terms + other.terms, self.unknown or other.unknown
        )

    def either(self, other: "Amount", test: Value | None = None) -> "Amount":
        """Enough for this one if `test` holds and for `other` if not. Without a test, for both."""
        unknown = self.unknown or other.unknown
        common = Amount(min(self.number, other.number), self.terms & other.terms, unknown)
        mine, theirs = (
            Amount(each.number - common.number, each.terms - common.terms) for each in (self, other)
        )
        a, b = mine.value, theirs.value
        if test is not None and (self.terms or other.terms):
            return common + Amount.of(fold("select", test, a, b))
        return common + (theirs if a == 0 else mine if b == 0 else Amount.of(fold("max", a, b)))

"""What the host can tell about a function's lengths and tests, for each way that it is called."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, Value, fold, polynomials, tree
from cltrans.toolkit import types as t


class Argument(NamedTuple):
    value: Polynomial
    key: Hashable  # equal where the host knows the same about two arguments

    @classmethod
    def unknown(cls, cause: tree.Node) -> "Argument":
        return cls(polynomials.Unknown(cause, limits=t.LONG_LONG.limits).value, None)


class Lengths:
    """Of one call. With no `arguments`, the host gives the function's own."""

    def __init__(
        self,
        function: tree.Function,
        analyses: tk.Analyses,
        arguments: Sequence[Argument],
        small_grid: bool,
    ) -> None:
        self._values = tk.Values(
            function,
            analyses,
            arguments=[each.value for each in arguments],
            small_grid=small_grid,
            follows=lambda helper: t.is_integer(helper.symbol.type),
        )

    def most(self, length: tree.Expr, exact_only: bool) -> Value | None:
        """A bound that is never negative, or None if there is none."""
        if length not in self._values.evaluations:
            return 0  # it never runs
        value, facts = self._evaluation(length)
        bound = tk.upper_bound(value, facts)
        if bound is None or (exact_only and bound != value):
            return None
        return (
            tk.as_formula(bound)
            if tk.ranges.Facts().proves(bound)
            else fold("max", tk.as_formula(bound), 0)
        )

    def cause(self, expr: tree.Expr) -> tree.Node:
        """What keeps the host from knowing it."""
        loops: dict[object, tree.Node] = {loop.trip: loop.node for loop in self._values.loops}
        for atom in sorted(self._evaluation(expr)[0].leaves(), key=lambda atom: atom.age):
            if cause := getattr(atom, "cause", None) or loops.get(atom):
                return getattr(cause, "step", None) or cause
        return expr

    def truth(self, condition: tree.Expr) -> Value | None:
        """What is not 0 exactly when the condition holds, if the host can tell."""
        value = self._evaluation(condition)[0]
        is_known = t.is_integer(condition.type) and tk.is_known_to_host(value)
        return tk.as_formula(value) if is_known else None

    def argument(self, expr: tree.Expr) -> Argument:
        """As the callee gets it: the value itself, or an unknown with the same bounds."""
        value, facts = self._evaluation(expr)
        if tk.is_known_to_host(value):
            return Argument(value, tk.as_formula(value))
        if not t.is_integer(expr.type):
            return Argument.unknown(expr)
        bound, limits = tk.upper_bound(value, facts), self._values.range(expr)
        atom = polynomials.Unknown(self.cause(expr), limits=limits)
        atom.facts = (bound - atom.value,) if bound else ()
        return Argument(atom.value, (limits, bound and tk.as_formula(bound)))

    def _evaluation(self, expr: tree.Expr) -> tuple[Polynomial, tk.ranges.Facts]:
        if expr not in self._values.evaluations:
            return Argument.unknown(expr).value, tk.ranges.Facts()
        value, place = self._values.evaluations[expr][0]
        # Any length is small enough for `mul24` to be a plain product.
        products: dict[polynomials.Atom, Polynomial] = {
            atom: atom.likely
            for atom in value.atoms
            if isinstance(atom, polynomials.Unknown)
            and isinstance(atom.cause, tree.Call)
            and atom.likely
        }
        return value.substituted(products), place.facts

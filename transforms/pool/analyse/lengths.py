"""What the host can tell about a function's lengths and tests, for each way that it is called."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from cltrans.analysis import Analyses
from cltrans.analysis.symbolic.polynomials import Atom, Polynomial, Unknown
from cltrans.analysis.symbolic.ranges import Facts
from cltrans.analysis.values import Values
from cltrans.plan.formula import Value, fold
from cltrans.plan.polynomials import as_formula, is_known_to_host
from cltrans.plan.upper_bounds import upper_bound
from cltrans.syntax import tree
from cltrans.syntax import types as t


class Argument(NamedTuple):
    value: Polynomial
    key: Hashable  # equal where the host knows the same about two arguments

    @classmethod
    def unknown(cls, cause: tree.Node) -> "Argument":
        return cls(Unknown(cause, limits=t.LONG_LONG.limits).value, None)


class Lengths:
    """Of one call. With no `arguments`, the host gives the function's own."""

    def __init__(
        self,
        function: tree.Function,
        analyses: Analyses,
        arguments: Sequence[Argument],
        small_grid: bool,
    ) -> None:
        self._values = Values(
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
        bound = upper_bound(value, facts)
        if bound is None or (exact_only and bound != value):
            return None
        return as_formula(bound) if Facts().proves(bound) else fold("max", as_formula(bound), 0)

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
        is_known = t.is_integer(condition.type) and is_known_to_host(value)
        return as_formula(value) if is_known else None

    def argument(self, expr: tree.Expr) -> Argument:
        """As the callee gets it: the value itself, or an unknown with the same bounds."""
        value, facts = self._evaluation(expr)
        if is_known_to_host(value):
            return Argument(value, as_formula(value))
        if not t.is_integer(expr.type):
            return Argument.unknown(expr)
        bound, limits = upper_bound(value, facts), self._values.range(expr)
        atom = Unknown(self.cause(expr), limits=limits)
        atom.facts = (bound - atom.value,) if bound else ()
        return Argument(atom.value, (limits, bound and as_formula(bound)))

    def _evaluation(self, expr: tree.Expr) -> tuple[Polynomial, Facts]:
        if expr not in self._values.evaluations:
            return Argument.unknown(expr).value, Facts()
        value, place = self._values.evaluations[expr][0]
        # Any length is small enough for `mul24` to be a plain product.
        products: dict[Atom, Polynomial] = {
            atom: atom.likely
            for atom in value.atoms
            if isinstance(atom, Unknown) and isinstance(atom.cause, tree.Call) and atom.likely
        }
        return value.substituted(products), place.facts

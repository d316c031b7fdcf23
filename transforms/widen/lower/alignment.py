"""Whether a wide access is aligned: a guess for any access, and a proof for those in a loop."""

from functools import reduce

from cltrans import toolkit as tk
from cltrans.toolkit import expression, find, tree, variables
from cltrans.toolkit import types as t

from .addresses import Strided


def may_be_aligned(access: tk.Access, vector: t.Vector) -> bool:
    """False for `a[i + 1]`, and `a[i + k]` in a loop over k, where a test would mostly fail."""
    return not tk.cost.slides(access) and access.offset.terms.get((), 0) % vector.size == 0


class LoopAlignment:
    """Finds tests, made once before a loop, under which its accesses are aligned in every trip.

    `b[k * n + x]` in a loop over k needs an aligned `b + x`, and a multiple of the lanes in `n`.
    """

    def __init__(self, loop: tree.Loop, analyses: tk.Analyses) -> None:
        self.tests: dict[object, tree.Expr] = {}  # by what they test, so that none is repeated
        self._values = tk.Values.of_statement(loop, analyses)
        changing = variables.assigned(loop) | variables.escaping(loop) | {*variables.declared(loop)}
        self._invariant = [
            each
            for each in find(loop, tree.Expr)
            if not analyses.effects.of(each) and changing.isdisjoint(variables.used(each))
        ]

    def prove(self, access: Strided, vector: t.Vector) -> bool:
        """Add the tests for an access, if there are any."""
        index = access.index and self._values.of(access.index)
        if not (access.index and index) or access.wraps or access.base not in self._invariant:
            return False
        step, start = (
            tk.Polynomial({term: n for term, n in part.terms.items() if n % vector.length})
            for part in index.split(self._values.loops[0].trip)
        )
        factor = self._added(expression("0"), step, access.index)
        address = self._added(access.base, start, access.index)
        if not factor or not address or step.constant:
            return False
        key = self._values.of(access.base), start, vector
        self.tests[key] = expression("(size_t)$p % sizeof($V) == 0", p=address, V=vector)
        if step != 0:
            self.tests[step] = expression("$f % $n == 0", f=factor, n=vector.length)
        return True

    def _added(self, total: tree.Expr, value: tk.Polynomial, index: tree.Expr) -> tree.Expr | None:
        """`total + value`, in invariant expressions that run whenever the index does, or None."""
        evaluations = self._values.evaluations
        guards = set(evaluations[index][0].place.guard.below())
        spellings = {
            seen.value.atom: each
            for each in self._invariant
            for seen in evaluations.get(each, ())
            if seen.place.guard in guards
            and t.is_integer(each.type)
            and tk.as_written(each) is each
        }
        if not value.atoms <= spellings.keys():
            return None
        for atoms, number in value.terms.items():
            factors = [*(spellings[atom] for atom in atoms), tk.literal(abs(number), t.INT)]
            term = reduce(lambda a, b: expression("$a * $b", a=a, b=b), factors)
            total = expression(f"$a {'-' if number < 0 else '+'} $b", a=total, b=term)
        return total

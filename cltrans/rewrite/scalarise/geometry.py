"""`dot`, `length` and their kin, on the components of their vectors."""

from collections.abc import Callable

from cltrans.cost.calls import is_geometric
from cltrans.rewrite.scalarise.leaves import joined, reached
from cltrans.rewrite.templates import call, declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable

Parts = list[tree.Expr]


def can_write_out(expr: tree.Expr) -> bool:
    type_ = expr.arguments[0].type if isinstance(expr, tree.Call) and is_geometric(expr) else None
    return isinstance(type_, t.Vector) and type_.element in (t.FLOAT, t.DOUBLE)


class Geometry:
    """It rounds as PoCL's library does: sums go by halves, and each product and result is held in a
    variable, so that nothing is fused."""

    def __init__(self, names: Names, emit: Callable[[tree.Stmt], None]) -> None:
        self._names, self._emit = names, emit

    def parts(self, expr: tree.Call, operands: list[Parts]) -> Parts:
        a, *others = ([*map(self._read, self._held("part", each))] for each in operands)
        b, name = next(iter(others), a), expr.name.removeprefix("fast_")
        if name == "cross":
            plus = self._products([a[1], a[2], a[0]], [b[2], b[0], b[1]])
            minus = self._products([a[2], a[0], a[1]], [b[1], b[2], b[0]])
            terms = [expression("$a - $b", a=x, b=y) for x, y in zip(plus, minus, strict=True)]
            zero = [expression("($T)0", T=a[0].type.plain)] * (len(a) - 3)
            return [*map(self._read, self._held("cross", terms)), *zero]
        if name == "dot":
            return [*map(self._read, self._held("dot", [_sum(self._products(a, b))]))]
        gaps = a
        if name == "distance":
            differences = [expression("$a - $b", a=x, b=y) for x, y in zip(a, b, strict=True)]
            gaps = [*map(self._read, self._held("gap", differences))]
        (squared,) = self._held("squared", [_sum(self._products(gaps, gaps))])
        results = self._held("length", [expression("sqrt($s)", s=squared)])
        if name == "normalize":
            results = self._held("unit", [expression("$a / $n", a=x, n=results[0]) for x in a])
        type_ = expr.arguments[0].type
        whole = call(expr.name, *(joined(type_, each) for each in (a, *others)))
        self._emit(self._for_extremes(squared, results, whole))
        return [*map(self._read, results)]

    def _for_extremes(
        self, squared: Variable, results: list[Variable], whole: tree.Expr
    ) -> tree.Stmt:
        """Where the square overflows or loses digits, each driver has its own way."""
        least, most = (
            ("0x1p-100f", "FLT_MAX") if squared.type == t.FLOAT else ("0x1p-900", "DBL_MAX")
        )
        own = Variable(self._names.fresh("careful"), whole.type.plain)
        pairs = zip(results, reached(self._read(own)), strict=True)
        body = declare(own, whole), *(statement("$a = $b;", a=a, b=b) for a, b in pairs)
        return tree.If(expression(f"!($s >= {least} && $s <= {most})", s=squared), tree.Block(body))

    def _products(self, a: Parts, b: Parts) -> Parts:
        products = [expression("$a * $b", a=x, b=y) for x, y in zip(a, b, strict=True)]
        return [*map(self._read, self._held("product", products))]

    def _held(self, name: str, values: Parts) -> list[Variable]:
        made = [Variable(self._names.fresh(name), each.type.plain) for each in values]
        for pair in zip(made, values, strict=True):
            self._emit(declare(*pair))
        return made

    @staticmethod
    def _read(variable: Variable) -> tree.Expr:
        return expression("$v", v=variable)


def _sum(terms: Parts) -> tree.Expr:
    half = -(-len(terms) // 2)
    return (
        expression("$a + $b", a=_sum(terms[:half]), b=_sum(terms[half:])) if terms[1:] else terms[0]
    )

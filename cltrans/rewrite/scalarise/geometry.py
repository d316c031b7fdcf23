"""`dot`, `length` and their kin, on the components of their vectors."""

from collections.abc import Callable
from functools import reduce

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
    """Each result is held in a variable, so that nothing around the call is fused with it."""

    def __init__(self, names: Names, emit: Callable[[tree.Stmt], None]) -> None:
        self._names, self._emit = names, emit

    def parts(self, expr: tree.Call, operands: list[Parts]) -> Parts:
        a, *others = ([*map(self._read, self._held("part", each))] for each in operands)
        b, name = next(iter(others), a), expr.name.removeprefix("fast_")
        if name == "cross":
            turns = ((1, 2), (2, 0), (0, 1))
            terms = [
                expression("$a * $b - $c * $d", a=a[i], b=b[j], c=a[j], d=b[i]) for i, j in turns
            ]
            zero = [expression("($T)0", T=a[0].type.plain)] * (len(a) - 3)
            return [*map(self._read, self._held("cross", terms)), *zero]
        if name == "dot":
            return [*map(self._read, self._held("dot", [_dot(a, b)]))]
        gaps = a
        if name == "distance":
            differences = [expression("$a - $b", a=x, b=y) for x, y in zip(a, b, strict=True)]
            gaps = [*map(self._read, self._held("gap", differences))]
        (squared,) = self._held("squared", [_dot(gaps, gaps)])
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

    def _held(self, name: str, values: Parts) -> list[Variable]:
        made = [Variable(self._names.fresh(name), each.type.plain) for each in values]
        for pair in zip(made, values, strict=True):
            self._emit(declare(*pair))
        return made

    @staticmethod
    def _read(variable: Variable) -> tree.Expr:
        return expression("$v", v=variable)


def _dot(a: Parts, b: Parts) -> tree.Expr:
    products = (expression("$a * $b", a=x, b=y) for x, y in zip(a, b, strict=True))
    return reduce(lambda x, y: expression("$a + $b", a=x, b=y), products)

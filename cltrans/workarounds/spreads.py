"""`Fault.SPREAD_TESTS`: an integer that follows from a test gets a hidden zero added before it is
spread over a vector.

    (v ^ is_odd) & 1    ->    (v ^ (is_odd + zero)) & 1

The optimiser may do two scalar tests as one on vectors, which leaves each outcome as a bit of a
mask register. Where only that bit matters later, it spreads the register as if it held integers.
It cannot after a sum.
"""

from collections.abc import Callable, Iterator

from cltrans.analysis import Analyses, variables
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import PREDICATES
from cltrans.syntax.check.operators import COMPARISONS, LOGICAL
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import children, find, map_children, walk
from cltrans.workarounds import flows, hidden_zero
from cltrans.workarounds.workaround import Cured, Setting

_ZERO = hidden_zero.Zero(
    "(volatile int){0}",
    "Some drivers go wrong where the outcome of a test goes straight into a vector.",
)
_CHOOSING = (*PREDICATES, "select", "step", "sign")


def spreads_a_test(functions: list[tree.Function], _: Analyses) -> bool:
    return bool(_spread_outcomes(functions))


def with_hidden_zero(entry: tree.Function, setting: Setting) -> Cured:
    spreads = _spread_outcomes(setting.analyses.call_graph.reachable(entry))

    def change(spread: tree.Expr, zero: Variable) -> tree.Expr:
        return map_children(spread, lambda scalar: hidden_zero.plus(scalar, zero))

    return hidden_zero.with_hidden_zero(entry, setting, spreads, change, _ZERO)


def _spread_outcomes(functions: list[tree.Function]) -> set[tree.Node]:
    """The conversions and literals that spread an integer which follows from a test of data."""
    code = [x for each in functions for x in walk(each, hidden_zero.is_worked_out_at_run_time)]
    whole = {term for node in code for term in _compared_terms(node)}
    spreads = {x: scalar for x in code if x not in whole and (scalar := _integer_spread_by(x))}
    if not spreads:
        return set()
    nodes = [node for function in functions for node in walk(function)]
    sources = flows.sources(nodes)
    is_data = flows.forward(sources, _parts, _may_fill_a_vector)
    chosen = {*_chosen(functions, is_data)}

    def is_outcome(node: tree.Node) -> bool:
        return flows.holder(node) in chosen or any(map(is_data, _tested_by(node)))

    follows_a_test = flows.forward(sources, _parts, is_outcome)
    return {spread for spread, scalar in spreads.items() if follows_a_test(scalar)}


def _compared_terms(node: tree.Node) -> Iterator[tree.Node]:
    """Those of the sums that it compares. All their bits matter, so they are safe."""
    if isinstance(node, tree.Binary) and node.op in COMPARISONS:
        for side in node.left, node.right:
            yield from walk(side, lambda x: isinstance(x, tree.Binary) and x.op in ("+", "-"))


def _integer_spread_by(node: tree.Node) -> tree.Expr | None:
    match node:
        case (
            tree.VectorLiteral(parts=(scalar,), type=t.Vector(element))
            | tree.Convert(operand=scalar, type=t.Vector(element))
            | tree.Cast(operand=scalar, type=t.Vector(element))
        ) if t.is_integer(element) and t.is_integer(scalar.type) and scalar.type != t.BOOL:
            return scalar if integer_value(scalar) is None else None
    return None


def _parts(value: tree.Expr) -> Iterator[tree.Node]:
    """Without what reaches it only as an address, or through the greatest of many lanes."""
    return walk(value, lambda node: not _is_load(node) and not _folds_lanes(node))


def _folds_lanes(node: tree.Node) -> bool:
    """As `max(v.lo, v.hi)` does."""
    if not isinstance(node, tree.Call) or node.name != "max":
        return False
    return all(isinstance(x, tree.Member) and x.name in ("lo", "hi") for x in node.arguments)


def _is_load(node: tree.Node) -> bool:
    is_object = isinstance(node, tree.Index | tree.Dereference | tree.Member)
    if not isinstance(node, tree.Expr) or not is_object:
        return False
    return node.type.qualifiers.space in ("global", "local", "constant")


def _may_fill_a_vector(node: tree.Node) -> bool:
    """Tests of integer arguments and ids stay scalar: gathering those would cost more."""
    if isinstance(node, tree.Index | tree.Dereference | tree.Member):
        return True
    if isinstance(node, tree.Expr) and isinstance(node.type, t.Vector):
        return True
    return isinstance(node, tree.Binary | tree.Call) and t.is_float(node.type)


def _tested_by(node: tree.Node) -> list[tree.Expr]:
    match node:
        case tree.Conditional() | tree.If():
            return [node.condition]
        case tree.Switch():
            return [node.subject]
        case tree.Binary(op=op) | tree.Unary(op=op):
            tests = op in (*COMPARISONS, *LOGICAL, "!")
        case tree.Call():
            tests = node.name in _CHOOSING
        case _:
            tests = isinstance(node, tree.Convert | tree.Cast) and node.type == t.BOOL
    return [each for each in children(node) if tests and isinstance(each, tree.Expr)]


def _chosen(
    functions: list[tree.Function], is_data: Callable[[tree.Expr], bool]
) -> Iterator[object]:
    """The variables and helpers whose value a test may choose, as in `if (a[0] < b) odd = 1;`."""
    for function in functions:
        yield from (each for each in variables.escaping(function) if t.is_integer(each.type))
        for node in walk(function):
            written = variables.assigned(node) if (tested := _tested_by(node)) else set()
            returns = bool(tested) and any(find(node, tree.Return))
            if (written or returns) and any(map(is_data, tested)):
                yield from written.difference(variables.declared(node))
                yield from [function.name] * returns

"""The polynomial and the range of every expression in a function, with its loops and accesses."""

from collections.abc import Callable, Sequence
from functools import cached_property

from cltrans.analysis import Analyses, variables
from cltrans.analysis.symbolic.expressions import limits_of_type
from cltrans.analysis.symbolic.grid import Grid
from cltrans.analysis.symbolic.polynomials import (
    Argument,
    Atom,
    GridValue,
    Interval,
    Polynomial,
    Start,
    sources_of,
)
from cltrans.analysis.symbolic.statements import Interpreter
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Signature, Variable
from cltrans.syntax.visit import find


class Values:
    """Follows a function and the helpers that it calls.

        values = Values(kernel, context.analyses)
        for access in values.accesses:
            print(access.object.name, access.stride(*values.grid.neighbours(0)))

    What the launch is known to be makes the answers sharper. `group` is the shape of its
    work-groups, and with `small_grid` its ids fit an `int`. Each of `assume` is a condition on
    parameters and work-item functions. The plan must then require all of these.

    It looks only into the helpers that it `follows`. Another call may give and touch anything.
    `arguments` stand in for its parameters.
    Signed arithmetic is taken not to overflow, as compilers take it.
    """

    def __init__(
        self,
        function: tree.Function,
        analyses: Analyses,
        *,
        arguments: Sequence[Polynomial] = (),
        group: Sequence[int] | None = None,
        small_grid: bool = False,
        assume: Sequence[tree.Expr] = (),
        follows: Callable[[tree.Function], bool] = lambda _: True,
    ) -> None:
        self.grid = Grid(group, small_grid)
        run = Interpreter(analyses.constants, analyses.effects, self.grid)
        run.follows = follows
        positions = range(len(function.parameters))
        run.bind(function, list(arguments or (_given(run, function, at) for at in positions)))
        for condition in assume:
            run.state = run.branches(condition)[0]
        self.entry = run.state.guard  # of all that runs in every work-item
        run.run(function)
        self.evaluations = dict(run.evaluations)  # of each expression: one for each caller
        self.accesses = run.accesses  # in the order in which they run
        self.loops = run.all_loops  # outermost first
        self.has_labels = run.has_labels  # then code may repeat without being in a loop
        self._skipped = {
            node
            for name in analyses.call_graph.callees_of(run.skipped & set(analyses.module.functions))
            for node in find(analyses.module.functions[name], tree.Expr)
        }

    @classmethod
    def of_statement(cls, statement: tree.Stmt, analyses: Analyses) -> "Values":
        """Of a statement by itself. The variables from outside it count as arguments."""
        own = set(variables.declared(statement))
        names = dict.fromkeys(each.symbol for each in find(statement, tree.Name))
        free = (each for each in names if isinstance(each, Variable) and each not in own)
        parameters, body = tuple(map(tree.Parameter, free)), tree.Block((statement,))
        return cls(tree.Function(Signature("", t.VOID), parameters, body), analyses)

    def is_followed(self, expr: tree.Expr) -> bool:
        """Whether `evaluations` holds all the values that it may have."""
        return expr in self.evaluations and expr not in self._skipped

    def of(self, expr: tree.Expr) -> Polynomial | None:
        """None if it never runs, or if its callers give it different values."""
        found = {each.value for each in self.evaluations.get(expr, ())}
        return found.pop() if len(found) == 1 and expr not in self._skipped else None

    def sources(self, expr: tree.Expr) -> frozenset[Atom]:
        """The ids and trips with which it may change."""
        values = (each.value for each in self.evaluations.get(expr, ()))
        return self.grid.ids if expr in self._skipped else sources_of(values)

    def dimensions(self, expr: tree.Expr) -> set[int]:
        """Those in which two work-items may have different values. Empty if it is uniform."""
        return {each.dimension for each in self.sources(expr) if isinstance(each, GridValue)}

    @cached_property
    def used_dimensions(self) -> set[int]:
        """Those in which it asks for an id."""
        calls = (x for x in self.evaluations if isinstance(x, tree.Call) and not x.callee)
        ids = (
            each for call in calls if call.name.endswith("_id") for each in self.evaluations[call]
        )
        return {along for each in ids for along in each.value.dimensions}

    def range(self, expr: tree.Expr, largest_group: Sequence[int] = ()) -> Interval:
        """The least and the greatest value of an integer, in work-groups of up to this shape."""
        least, most = limits_of_type(expr.type)
        known = self.grid.at_most(largest_group)
        evaluations = self.evaluations.get(expr, ())
        ends = [each.place.facts.assuming(*known).range(each.value) for each in evaluations]
        if not ends or expr in self._skipped:
            return least, most
        return max(least, min(low for low, _ in ends)), min(most, max(high for _, high in ends))


def _given(run: Interpreter, function: tree.Function, position: int) -> Polynomial:
    symbol = function.parameters[position].symbol
    if isinstance(symbol.type, t.Pointer | t.Handle):
        return Start(symbol, is_argument=True, limits=t.LONG.limits).value
    sources = frozenset() if function.is_kernel else run.grid.ids
    return Argument(
        symbol.name, position, limits=limits_of_type(symbol.type), sources=sources
    ).value

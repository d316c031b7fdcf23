"""Conversions of floats that may not fit their integer type, such as `(uchar)300.0f`.

OpenCL leaves their result to the driver, and a CPU has two: scalar code wraps, and vector code
mostly saturates. The original gives the second where the driver vectorises it across work-items.
That is its cost model's choice, so a kernel is widened only where its floats are shown to fit, or
where the original is sure to stay scalar. Lanes that do not fit are then converted as scalars.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from cltrans.analysis import Analyses, variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.float_ranges import FloatRanges, Range
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.uniformity import new_value
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import find, walk
from cltrans.target.faults import Fault
from cltrans.target.properties import Target

from .forms import open_conversion

_NEVER_UNROLLED = 256  # rounds of a loop
_OPAQUE_CALLS = ("read_image", "write_image", "printf", "atomic_", "atom_")


def require_known_results(kernel: tree.Function, analyses: Analyses, target: Target) -> None:
    """Raise an `Obstacle` at a conversion for which the original may give either result."""
    if Fault.VECTOR_CONVERSIONS not in target.faults:
        return
    functions = analyses.call_graph.reachable(kernel)
    places = _unbounded(functions, analyses)
    if places and not _stays_scalar(functions, places, analyses.effects):
        raise Obstacle(
            "this float may not fit its integer type, and what the driver then gives depends on "
            "how it compiles the kernel; clamp it, or use a convert_ function with _sat",
            next((node for node in walk(places[0]) if node.origin), None),
        )


def may_overflow(kernel: tree.Function, analyses: Analyses) -> bool:
    """Whether some conversion in the kernel or its helpers may get a float that does not fit."""
    return bool(_unbounded(analyses.call_graph.reachable(kernel), analyses))


def _unbounded(functions: Sequence[tree.Function], analyses: Analyses) -> list[tree.Expr]:
    """The conversions that differ between work-items, and are not shown to stay in range."""
    found: dict[tree.Expr, tree.Expr | None] = {}  # with the float, where the source has it
    for node in (each for function in functions for each in find(function, tree.Expr)):
        if isinstance(node, tree.Assign) and node.op != "=":
            if t.is_float(node.value.type) and open_conversion(new_value(node)):
                found[node] = None
        elif operand := open_conversion(node):
            found[node] = operand
    if not found:
        return []
    ranges = FloatRanges(functions, analyses.constants)
    varying = _Dependence(functions, analyses.effects, _asks_for_an_id)
    return [
        node
        for node, operand in found.items()
        if not (operand and _fits(ranges.of(operand), node)) and varying.holds_for(node)
    ]


def _fits(values: Range, conversion: tree.Expr) -> bool:
    element = t.element_of(conversion.type)
    assert isinstance(element, t.Scalar)
    least, most = element.limits
    if values.may_be_nan and element not in (t.UCHAR, t.USHORT):  # for those, both give 0
        return False
    if isinstance(conversion, tree.Call) and conversion.name.endswith(("_rte", "_rtp", "_rtn")):
        return least <= values.low and values.high <= most
    return least - 1 < values.low and values.high < most + 1


def _stays_scalar(
    functions: Sequence[tree.Function], places: list[tree.Expr], effects: Effects
) -> bool:
    """Whether the driver vectorises the conversions in no way: across work-items, across the
    rounds of a loop, or with each other."""
    kernel, nodes = functions[-1], [node for function in functions for node in walk(function)]
    if effects.of(kernel) & Effect.COLLECTIVE:
        return False  # it makes a loop over the work-items of each stretch between barriers
    parameters = {each.symbol for each in kernel.parameters}
    unknown = _Dependence(
        functions, effects, lambda node: isinstance(node, tree.Name) and node.symbol in parameters
    )
    varying = _Dependence(functions, effects, _asks_for_an_id)
    kept = [n for n in nodes if isinstance(n, tree.Loop) and _is_kept(n, unknown, varying)]
    calls = (node for node in nodes if isinstance(node, tree.Call) and not node.callee)
    if not kept and not any(call.name.startswith(_OPAQUE_CALLS) for call in calls):
        return False
    counts: dict[tree.Function, Counter[t.Type]] = {}

    def made_in(code: tree.Node) -> Counter[t.Type]:
        total = Counter(node.type for node in find(code, tree.Expr) if node in places)
        for callee in filter(None, map(effects.definition, find(code, tree.Call))):
            total += counts[callee]
        return total

    for function in functions:
        counts[function] = made_in(function)
    if any(count > 1 or isinstance(type_, t.Vector) for type_, count in counts[kernel].items()):
        return False
    loops = (node for node in nodes if isinstance(node, tree.Loop) and made_in(node))
    return all(loop in kept and _is_sequential(loop, kept) for loop in loops)


def _is_kept(loop: tree.Loop, unknown: "_Dependence", varying: "_Dependence") -> bool:
    """Whether the compiler cannot unroll the loop away."""
    if loop.condition is None or loop.hints:
        return False
    bounds = variables.used(loop.condition)
    if isinstance(loop, tree.For):
        bounds -= variables.assigned(loop.step) if loop.step else set()
        # `for (k = x - 1; k <= x + 1; k++)` has three rounds, whatever `x` is.
        bounds -= variables.used(loop.start) & varying.variables if loop.start else set()
    numbers = map(integer_value, find(loop.condition, tree.Expr))
    is_long = isinstance(loop, tree.For) and isinstance(loop.step, tree.Increment)
    is_long &= any(number and number >= _NEVER_UNROLLED for number in numbers)
    return is_long or not bounds.isdisjoint(unknown.variables)


def _is_sequential(loop: tree.Loop, kept: list[tree.Loop]) -> bool:
    """Whether its rounds cannot go on vectors: it holds another loop, or accumulates a float."""
    inside = set(variables.declared(loop))
    return any(inner in kept for inner in find(loop.body, tree.Loop)) or any(
        write.op != "=" and t.is_float(write.type) and write.target.symbol not in inside
        for write in find(loop.body, tree.Assign)
        if isinstance(write.target, tree.Name)
    )


def _asks_for_an_id(node: tree.Node) -> bool:
    function = builtin(node.name) if isinstance(node, tree.Call) and not node.callee else None
    return function is not None and (function.name.endswith("_id") or function.kind is Kind.ATOMIC)


class _Dependence:
    """The variables whose values may come from a node for which `is_source` holds."""

    def __init__(
        self,
        functions: Sequence[tree.Function],
        effects: Effects,
        is_source: Callable[[tree.Node], bool],
    ) -> None:
        self._is_source = is_source
        self.variables: set[Symbol] = set()
        flows: list[tuple[set[Symbol], tree.Node]] = []
        for node in (each for function in functions for each in walk(function)):
            if isinstance(node, tree.Declarator):
                flows.append(({node.symbol}, node))
            elif isinstance(node, tree.Call) and (callee := effects.definition(node)):
                pairs = zip(callee.parameters, node.arguments, strict=False)
                flows += [({parameter.symbol}, argument) for parameter, argument in pairs]
            elif isinstance(node, tree.Parameter) and is_source(tree.Name(node.symbol)):
                self.variables.add(node.symbol)
            elif target := variables.written_object(node):
                root = variables.root_variable(target)
                flows.append(({root} if root else {*variables.used(target)}, node))
        known = -1
        while known < len(self.variables):
            known = len(self.variables)
            for written, value in flows:
                if not written <= self.variables and self.holds_for(value):
                    self.variables |= written

    def holds_for(self, code: tree.Node) -> bool:
        return any(
            self._is_source(node) or (isinstance(node, tree.Name) and node.symbol in self.variables)
            for node in walk(code)
        )

"""Conversions of floats that may not fit their integer type, such as `(uchar)300.0f`.

OpenCL leaves their result to the driver, and a CPU has two: scalar code wraps, and vector code
mostly saturates. The original gives the second where the driver vectorises it across work-items.
That is its cost model's choice, so a kernel is widened only where its floats are shown to fit, or
where the original is sure to stay scalar. Lanes that do not fit are then converted as scalars.
"""

from collections import Counter
from functools import cache

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, find, polynomials, tree
from cltrans.toolkit import types as t

_NEVER_UNROLLED = 256  # trips of a loop
_OWN_IDS = ("get_global_id", "get_local_id")
_SCALAR_CALLS = ("read_image", "write_image", "atomic_", "atom_")


def may_overflow(kernel: tree.Function, analyses: tk.Analyses, target: tk.Target) -> bool:
    """Whether a conversion that differs between work-items may get a float that does not fit.

    Raises an `Obstacle` if the original may then give either result.
    """
    functions = analyses.call_graph.reachable(kernel)
    values = cache(lambda: tk.Values(kernel, analyses))
    found = tk.conversions.unbounded(functions, values)
    has_two_results = found and tk.Fault.VECTOR_CONVERSIONS in target.faults
    has_two_results = has_two_results and not (
        _is_one_piece(kernel, analyses, values(), target)
        and _stays_scalar(found, kernel, analyses, values())
    )
    if tk.Fault.WIDE_BYTES in target.faults and (held := _held_bytes(found, functions)):
        found, has_two_results = held, True
    if has_two_results:
        raise Obstacle(
            "this float may not fit its integer type, and what the driver then gives depends on "
            "how it compiles the kernel; clamp it, or use a convert_ function with _sat",
            found[0],
        )
    return bool(found)


def _held_bytes(conversions: list[tree.Expr], functions: list[tree.Function]) -> list[tree.Expr]:
    """The conversions to a byte that do not go straight to memory, which drops stray bits."""
    writes = (x for each in functions for x in find(each, tree.Assign))
    stores = (x for x in writes if x.target.type.qualifiers.space in ("global", "local"))
    stored = {
        part
        for each in stores
        if t.element_of(each.target.type).size == 1
        for part in (each, each.value, tk.as_written(each.value))
    }
    return [x for x in conversions if t.element_of(x.type).size == 1 and x not in stored]


def _is_one_piece(
    kernel: tree.Function, analyses: tk.Analyses, values: tk.Values, target: tk.Target
) -> bool:
    """Whether it has no barriers, of its own or the driver's. Each piece is vectorised apart."""

    def is_run_alike(loop: tk.places.Loop) -> bool:
        sources = polynomials.sources_of([loop.test, *loop.outside.tests()])
        return not any(getattr(each, "function", "") in _OWN_IDS for each in sources)

    is_cut = tk.Fault.UNIFORM_LOOPS in target.faults and any(map(is_run_alike, values.loops))
    return not is_cut and Effect.COLLECTIVE not in analyses.effects.of(kernel)


def _stays_scalar(
    conversions: list[tree.Expr], kernel: tree.Function, analyses: tk.Analyses, values: tk.Values
) -> bool:
    """Whether the driver vectorises them in no way: across work-items, trips or each other.

    An inner loop keeps it from vectorising across work-items, but it makes a copy of the kernel
    for launches in which the loop has no trips. In that copy the floats must be uniform.
    """
    places = [(each, at) for each in conversions for at in values.evaluations.get(each, ())]
    counts = Counter(each.type for each, _ in places)
    if len(places) < len(conversions):
        return False
    if any(count > 1 or isinstance(type_, t.Vector) for type_, count in counts.items()):
        return False
    if all(_beside_scalar_call(each, values) for each in conversions):
        return True
    around = {loop for _, at in places for loop in at.place.loops}
    functions = analyses.call_graph.reachable(kernel)
    kept = {loop for loop in values.loops if _is_kept(loop, functions, values)}
    if not around <= kept:
        return False  # unrolled, it would hold several conversions
    # `rewrite` changes a loop's inner loops first, so only its origin still identifies it.
    gone = {each.node.origin or each.node for each in kept}
    gone -= {each.node.origin or each.node for each in around | {*values.loops} - kept}
    module = tk.rewrite(
        analyses.module,
        lambda n: tree.Block(()) if isinstance(n, tree.Loop) and (n.origin or n) in gone else n,
    )
    rest = tk.Values(module.functions[kernel.name], tk.Analyses(module))
    return not any(rest.sources(each) for each in conversions)


def _beside_scalar_call(conversion: tree.Expr, values: tk.Values) -> bool:
    """Whether an image or an atomic, which no driver vectorises, is used whenever it runs."""
    place = values.evaluations[conversion][0].place
    guards = set(place.guard.below())
    calls = (each for each in values.accesses if each.place.guard in guards)
    return not place.loops and any(
        getattr(each.node, "name", "").startswith(_SCALAR_CALLS) for each in calls
    )


def _is_kept(loop: tk.places.Loop, functions: list[tree.Function], values: tk.Values) -> bool:
    """Whether a compiler can neither unroll the loop away nor work out its result directly."""
    is_open = any(
        isinstance(atom, polynomials.Argument | polynomials.GridValue)
        for atom in loop.test.leaves()
    )
    is_open = is_open or bool(loop.test.dimensions or (loop.trips and loop.trips.constant))
    is_long = loop.inside.facts.range(loop.trip.value)[1] >= _NEVER_UNROLLED - 1
    # It makes a copy of the kernel for each outcome of a uniform test, and one may lose the loop.
    choices = (x for x in tk.walk(loop.node) if isinstance(x, tree.If | tree.Conditional))
    tests = [*(x.condition for x in choices), *(x.subject for x in find(loop.node, tree.Switch))]
    is_one_form = all(map(values.sources, tests)) and not loop.node.hints
    return is_open and is_long and is_one_form and _needs_each_trip(loop, functions, values)


def _needs_each_trip(
    loop: tk.places.Loop, functions: list[tree.Function], values: tk.Values
) -> bool:
    """Whether it stores, or builds up in a variable, something new from floats or from memory."""
    live = tk.liveness.Liveness(loop.node)
    earlier = {atom for each in values.loops for atom in each.carried}
    fixed = {each.node for each in values.accesses if loop.trip not in each.address.sources}

    def is_new(write: tree.Assign) -> bool:
        atoms = {atom for at in values.evaluations.get(write, ()) for atom in at.value.leaves()}
        unknowns = (each for each in atoms - earlier if isinstance(each, polynomials.Unknown))
        return any(loop.trip in each.sources and each.cause not in fixed for each in unknowns)

    def lasts(write: tree.Assign) -> bool:
        if not (variable := tk.variables.root_variable(write.target)):
            return True
        is_carried = bool(live.before[loop.node.body] & live.bit(variable))
        builds_up = is_carried and (write.op != "=" or isinstance(write.target, tree.Name))
        return builds_up and any(_is_read(variable, each) for each in functions)

    return any(is_new(each) and lasts(each) for each in find(loop.node, tree.Assign))


def _is_read(variable: tk.Variable, function: tree.Function) -> bool:
    """Other than to update it."""

    def is_other(node: tree.Node) -> bool:
        target = tk.variables.written_object(node)
        return not target or tk.variables.root_variable(target) is not variable

    return any(
        isinstance(x, tree.Name) and x.symbol is variable for x in tk.walk(function, is_other)
    )

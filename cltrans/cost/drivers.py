"""What a driver's compiler does by itself."""

from functools import reduce

from cltrans.analysis import variables
from cltrans.analysis.jumps import Jump
from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.places import Guard, Loop
from cltrans.analysis.symbolic.polynomials import conjuncts
from cltrans.analysis.values import Values
from cltrans.cost.calls import is_library_call, is_plain_instruction, is_root
from cltrans.cost.memory import comes_from_data, hangs_on_data
from cltrans.cost.trips import repeats
from cltrans.plan.formula import Formula, apply
from cltrans.plan.requirements import LOCAL_SIZES, SIZES, any_of, divides
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import walk
from cltrans.target.properties import Target

_FEWEST_TRIPS = 8
_FAR_APART = 5  # elements
_LONG_GROUP = 32  # PoCL unrolls a shorter one instead
_LARGEST_GROUP = 4096
_MASKED_BITS = 512


def is_vectorized(loop: Loop, values: Values) -> bool:
    """Whether a CPU's puts the trips on vectors: they run along memory, with no sum of floats."""
    own = (each for each in values.accesses if loop in each.place.loops)
    steps = [(each.stride(loop.trip), each.size or 0) for each in own if each.space != "private"]
    is_along = all(step in (0, size) for step, size in steps) and any(x != 0 for x, _ in steps)
    carried = variables.assigned(loop.node) - set(variables.declared(loop.node))
    return (
        is_along
        and not any(
            isinstance(x, tree.Loop | Jump) or is_library_call(x) for x in walk(loop.node.body)
        )
        and repeats([loop]) >= _FEWEST_TRIPS
        and not any(t.is_float(t.element_of(each.type)) for each in carried)
    )


def is_vectorized_across(values: Values, target: Target) -> bool:
    """Whether a CPU's puts the work-items of a long group on vectors: they have no loop and no
    guard, and access elements that lie close together."""
    ids = values.grid.neighbours(0)
    return (
        target.vectorizes_groups
        and not values.loops
        and all(
            each.place.guard is values.entry
            and each.size
            and not each.synchronizes
            and each.stride(*ids) in [n * each.size for n in range(each.writes, _FAR_APART)]
            for each in values.accesses
            if each.space != "private"
        )
        and all(
            not isinstance(each.type, t.Vector)
            and (not isinstance(each, tree.Call) or each.callee or is_plain_instruction(each))
            for each in values.evaluations
        )
    )


def may_be_vectorized_across(values: Values, target: Target) -> bool:
    """For code with no loop, in launches where that is not sure. A guard takes AVX-512's masks."""
    stores = (each for each in values.accesses if each.writes and each.space != "private")
    is_guarded = any(each.place.guard is not values.entry for each in stores)
    has_masks = target.native_vector_bits >= _MASKED_BITS
    is_possible = target.vectorizes_groups and (has_masks or not is_guarded)
    return is_possible and not is_vectorized_across(values, target)


def has_short_groups() -> Formula:
    """In dimension 0. With no size given, PoCL looks for an even divisor of the row."""
    given, row = LOCAL_SIZES[0], SIZES[0]
    is_whole = apply("<=", row, _LARGEST_GROUP) * divides(2, row)
    is_awkward = apply("==", any_of([divides(_LONG_GROUP, row), is_whole]), 0)
    return apply("select", given, apply("<", given, _LONG_GROUP), is_awkward)


def may_be_put_off(load: Access, values: Values) -> bool:
    """Whether only code under a test of data needs it, as in `b = q[j]; if (a > 0) sum += a / b;`.
    A compiler then moves the load under the test."""
    loaded, nodes = values.of(load.node), values.evaluations
    tests = (x for x in nodes if isinstance(x, tree.Binary) and x.op in ("&&", "||"))
    in_tests = {x for each in tests for x in walk(each)}  # compilers work out both sides
    uses = [
        node not in in_tests
        and any(comes_from_data(each.test) for each in place.guard.below(load.place.guard))
        for node, evaluations in nodes.items()
        for value, place in evaluations
        if isinstance(node, tree.Name) and value == loaded
    ]
    return load.reads and bool(uses) and all(uses) and _skips_much(load, values)


def _skips_much(load: Access, values: Values) -> bool:
    """Whether its loop has a branch that is too costly to become a `select`."""
    return any(
        is_library_call(node) or is_root(node) or getattr(node, "op", "")[:1] in ("/", "%")
        for node, evaluations in values.evaluations.items()
        for _, place in evaluations
        if place.loops == load.place.loops and hangs_on_data(place)
    )


def may_be_skipped(loop: Loop, values: Values) -> bool:
    """Whether all its work is under a test of data that no trip changes, as in
    `for (...) if (mask[i] && ...) sum += ...`. A compiler makes that test once, before the loop."""
    own = set(variables.declared(loop.node))
    writes = (x for x in walk(loop.node.body) if isinstance(x, tree.Assign | tree.Increment))
    lasting = (each for each in writes if not variables.used(each.target) <= own)
    guards = [x.place.guard for each in lasting for x in values.evaluations.get(each, ())]
    shared = set(reduce(Guard.shared_with, guards).below()) if guards else set()
    tests = (x for each in shared - set(loop.outside.below()) for x in conjuncts(each.test))
    return any(comes_from_data(x) and x.dimensions and loop.trip not in x.sources for x in tests)

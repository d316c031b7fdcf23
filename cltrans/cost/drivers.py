"""What a driver's compiler does by itself."""

import re
from enum import Enum, auto
from functools import reduce
from itertools import takewhile

from cltrans.analysis import variables
from cltrans.analysis.effects import divisor_of
from cltrans.analysis.jumps import Jump
from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.places import Guard, Loop, Place
from cltrans.analysis.symbolic.polynomials import (
    Operation,
    Polynomial,
    Trip,
    conjuncts,
    operation_of,
)
from cltrans.analysis.values import Values
from cltrans.cost.calls import is_library_call, is_plain_instruction, is_root
from cltrans.cost.memory import comes_from_data
from cltrans.cost.trips import repeats
from cltrans.plan.formula import Formula, apply
from cltrans.plan.requirements import LOCAL_SIZES, SIZES, any_of, divides
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, kind_of
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import walk
from cltrans.target.properties import Target

_FEWEST_TRIPS = 8
_FAR_APART = 5  # elements
_LONG_GROUP = 32  # PoCL unrolls a shorter one instead
_GROUP_MULTIPLE, _LARGEST_GROUP = 8, 4096  # of the sizes that PoCL picks
_MASKED_BITS = 512
_WRITTEN_OUT = re.compile(r"(native_|half_)?exp|native_(sin|cos)")  # on floats, with no call left
_INLINE_KINDS = Kind.ELEMENTWISE, Kind.PURE, Kind.WORK_ITEM, Kind.READS, Kind.WRITES


def is_vectorized(loop: Loop, values: Values, target: Target) -> bool:
    """Whether a CPU's driver puts it on vectors: it runs along memory, with no sum of floats."""
    own = (each for each in values.accesses if loop in each.place.loops)
    steps = [(each.stride(loop.trip), each.size or 0) for each in own if each.space != "private"]
    is_along = all(step in (0, size) for step, size in steps) and any(x != 0 for x, _ in steps)
    carried = variables.assigned(loop.node) - set(variables.declared(loop.node))
    return (
        is_along
        and not any(_stops_vectors(x, loop, values, target) for x in walk(loop.node.body))
        and repeats([loop]) >= _FEWEST_TRIPS
        and not any(t.is_float(t.element_of(each.type)) for each in carried)
    )


def _stops_vectors(node: tree.Node, loop: Loop, values: Values, target: Target) -> bool:
    def varies(expr: tree.Expr) -> bool:
        return any(loop.trip in x.value.sources for x in values.evaluations.get(expr, ()))

    if isinstance(node, tree.If):  # LLVM turns `if (x == 1) ... else if (x == 2)` into a `switch`
        return _is_a_case(node) and _is_a_case(node.otherwise) and varies(node.condition)
    if isinstance(node, tree.Switch):
        return varies(node.subject)
    if isinstance(node, tree.Call) and is_library_call(node):
        is_written_out = node.type == t.FLOAT and _WRITTEN_OUT.fullmatch(node.name)
        return varies(node) and (target.keeps_loops_scalar or not is_written_out)
    return isinstance(node, tree.Loop | Jump)


def _is_a_case(node: tree.Stmt | None) -> bool:
    match node:
        case tree.If(condition=tree.Binary(op="==", right=right)):
            return integer_value(right) is not None
    return False


def hoisted_calls(values: Values) -> dict[tree.Node, float]:
    """The functions such as `exp` that a compiler takes out of loops, and how often they then run.

    On a CPU, the outermost loop is over the work-items of dimension 0.
    """

    def share(value: Polynomial, place: Place) -> float:
        left = [*takewhile(lambda loop: loop.trip not in value.sources, reversed(place.loops))]
        leaves_all = len(left) == len(place.loops) and 0 not in value.dimensions
        return 0 if leaves_all else 1 / max(repeats(left), 1)

    calls = filter(is_library_call, values.evaluations)
    shares = {x: max(share(*each) for each in values.evaluations[x]) for x in calls}
    return {call: each for call, each in shares.items() if each < 1}


def needs_real_division(divisor: tree.Expr, values: Values) -> bool:
    """False where a compiler may know that it is a constant, or a power of two."""

    def is_open(value: Polynomial) -> bool:
        if any(isinstance(x, Operation) and x.op == "<<" for x in value.nested_atoms()):
            return False
        return not all(isinstance(each, Trip) for each in value.leaves())  # a loop may be unrolled

    evaluations = values.evaluations.get(divisor, ())
    return bool(evaluations) and all(is_open(each.value) for each in evaluations)


class OwnVectors(Enum):
    """Whether a CPU's driver runs neighbouring work-items on vectors by itself."""

    NEVER = auto()
    MAYBE = auto()
    IN_LONG_GROUPS = auto()  # see `has_short_groups`


def own_vectors(values: Values, target: Target) -> OwnVectors:
    """It needs a kernel with no loop and no call. Guards take the masks of AVX-512."""
    calls = [x for x in values.evaluations if isinstance(x, tree.Call) and not x.callee]
    has_calls = any(
        is_library_call(x) or "image" in x.name or kind_of(x) not in _INLINE_KINDS for x in calls
    )
    if target.keeps_loops_scalar or values.loops or has_calls:
        return OwnVectors.NEVER
    shared = [each for each in values.accesses if each.space != "private"]
    guarded = [each for each in shared if each.place.guard is not values.entry]
    if any(each.writes for each in guarded) and target.native_vector_bits < _MASKED_BITS:
        return OwnVectors.NEVER
    is_plain = all(map(is_plain_instruction, calls)) and all(_lies_close(x, values) for x in shared)
    tests = (x for each in guarded for x in each.place.guard.tests(values.entry))
    only_fills = not any(x.reads for x in shared) and all(operation_of(x, "<=") for x in tests)
    has_vectors = any(isinstance(each.type, t.Vector) for each in values.evaluations)
    is_sure = is_plain and (only_fills or not (guarded or has_vectors))
    return OwnVectors.IN_LONG_GROUPS if is_sure else OwnVectors.MAYBE


def _lies_close(access: Access, values: Values) -> bool:
    """Whether the neighbours' elements do. They may all load the same one."""
    if not access.size or access.synchronizes:
        return False
    steps = [-1, *range(1 if access.writes else 0, _FAR_APART)]
    return access.stride(*values.grid.neighbours(0)) in [n * access.size for n in steps]


def has_short_groups() -> Formula:
    """Whether a launch's groups are too short in dimension 0 for the driver's own vectors.

    With no size given, PoCL looks for an even divisor of the row.
    """
    given, row = LOCAL_SIZES[0], SIZES[0]
    is_whole = apply("<=", row, _LARGEST_GROUP) * divides(2, row)
    is_awkward = apply("==", any_of([divides(_GROUP_MULTIPLE, row), is_whole]), 0)
    return apply("select", given, apply("<", given, _LONG_GROUP), is_awkward)


def may_be_put_off(load: Access, values: Values) -> bool:
    """Whether only code under a test of data needs it, as in `b = q[j]; if (a > 0) sum += a / b;`.
    A compiler then moves the load under the test, unless the branch is cheap enough to remove."""

    def is_under_a_test(place: Place) -> bool:
        tests = place.guard.tests(load.place.guard)
        return load.place.guard in place.guard.below() and any(map(comes_from_data, tests))

    loaded, nodes = values.of(load.node), values.evaluations
    tests = (x for x in nodes if isinstance(x, tree.Binary) and x.op in ("&&", "||"))
    in_tests = {x for each in tests for x in walk(each)}  # compilers work out both sides
    uses = [
        node not in in_tests and is_under_a_test(place)
        for node, evaluations in nodes.items()
        for value, place in evaluations
        if isinstance(node, tree.Name) and value == loaded
    ]
    costly = (each.place for node in nodes if _is_costly(node) for each in nodes[node])
    return load.reads and bool(uses) and all(uses) and any(map(is_under_a_test, costly))


def _is_costly(node: tree.Expr) -> bool:
    if isinstance(node, tree.Binary | tree.Assign) and node.op[0] in "/%":
        return t.is_float(node.type) or integer_value(divisor_of(node)) is None
    return is_library_call(node) or is_root(node)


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

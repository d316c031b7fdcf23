"""What a driver does for a loop by itself."""

from functools import reduce

from cltrans.analysis import variables
from cltrans.analysis.jumps import Jump
from cltrans.analysis.symbolic.places import Guard, Loop
from cltrans.analysis.symbolic.polynomials import conjuncts
from cltrans.analysis.values import Values
from cltrans.cost.calls import is_library_call
from cltrans.cost.memory import comes_from_data
from cltrans.cost.trips import repeats
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import walk

_FEWEST_TRIPS = 8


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

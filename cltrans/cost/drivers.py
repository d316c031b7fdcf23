"""What a CPU's driver does for a loop by itself."""

from cltrans.analysis import variables
from cltrans.analysis.jumps import Jump
from cltrans.analysis.symbolic.places import Loop
from cltrans.analysis.values import Values
from cltrans.cost.calls import is_library_call
from cltrans.cost.trips import repeats
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import walk

_FEWEST_TRIPS = 8


def is_vectorized(loop: Loop, values: Values) -> bool:
    """Whether it puts the trips on vectors: they run along memory, with no sum of floats."""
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

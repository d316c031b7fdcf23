"""What a kernel's loops spend on arithmetic, beside what they spend on memory."""

from dataclasses import dataclass

from cltrans.analysis.symbolic.polynomials import Unknown
from cltrans.analysis.values import Values
from cltrans.cost.calls import is_geometric, is_library_call, is_root
from cltrans.cost.memory import Pattern, hangs_on_data, pattern
from cltrans.cost.trips import repeats
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, kind_of
from cltrans.target.properties import Target

_COSTLY = 10  # plain operations, for a division or a function such as `exp`
_LONG_DIVISION = 40  # of 64 bits


@dataclass
class LoopWork:
    """For one work-item, over all trips. Code outside loops does not count."""

    arithmetic: int = 0
    accesses: int = 0  # to global memory, at an address that the loop moves
    scattered_loads: int = 0  # among those
    scattered_stores: int = 0


def loop_work(values: Values, target: Target) -> LoopWork:
    work = LoopWork(arithmetic(values, in_loops=True))
    for access in values.accesses:
        moves = [loop.trip in access.address.sources for loop in access.place.loops]
        if any(moves) and access.space in ("global", "constant"):
            times = repeats(access.place.loops)
            work.accesses += times
            if access.size and pattern(access, target) is Pattern.SCATTERED:
                work.scattered_loads += times * access.reads
                work.scattered_stores += times * access.writes
    return work


def arithmetic(values: Values, in_loops: bool = False, is_sure: bool = False) -> int:
    """A work-item's operations on data, as opposed to subscripts and counters.

    With `is_sure`, only those that no test of data can skip.
    """
    return sum(
        operations_in(node) * repeats(place.loops)
        for node, evaluations in values.evaluations.items()
        for value, place in evaluations
        if (place.loops or not in_loops) and any(isinstance(x, Unknown) for x in value.leaves())
        if not (is_sure and hangs_on_data(place))
    )


def library_calls(values: Values) -> int:
    calls = (x for node, x in values.evaluations.items() if is_library_call(node))
    return sum(repeats(place.loops) for evaluations in calls for _, place in evaluations)


def operations_in(node: tree.Expr) -> int:
    if isinstance(node, tree.Call) and not node.callee:
        is_cheap = kind_of(node) in (Kind.ELEMENTWISE, Kind.PURE) or node.name.startswith("v")
        is_costly = is_library_call(node) or is_root(node) or is_geometric(node)
        return 1 if is_cheap and not is_costly else _COSTLY
    if isinstance(node, tree.Binary | tree.Assign) and node.op not in ("=", ","):
        is_long = t.element_of(node.type).size == 8
        return (_LONG_DIVISION if is_long else _COSTLY) if node.op[0] in "/%" else 1
    return int(isinstance(node, tree.Conditional))

"""What one launch asks of a device, now that its sizes and arguments are known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

from cltrans.analysis.symbolic.places import Loop
from cltrans.analysis.symbolic.polynomials import Argument, Atom, GridValue, Unknown
from cltrans.analysis.values import Values
from cltrans.cost.trips import likely_trips, repeats
from cltrans.cost.work import operations_in
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol


@dataclass(frozen=True)
class Demand:
    bytes: int  # to and from global memory, if a cache serves all repeats
    operations: int  # on data, as opposed to subscripts and counters


def demand(
    values: Values,
    sizes: Sequence[int],
    arguments: Mapping[int, bytes],
    buffer_bytes: Mapping[Symbol, int],
) -> Demand:
    """Both sides of a branch count. `arguments` are by position."""

    def of_leaf(atom: Atom) -> int:
        if isinstance(atom, Argument):
            least, most = atom.limits
            own = arguments.get(atom.position, b"")[atom.start :][
                : (most - least).bit_length() // 8
            ]
            return int.from_bytes(own, "little", signed=least < 0)
        if isinstance(atom, GridValue):
            size = [*sizes, 1, 1][atom.dimension]
            return {"get_global_size": size, "get_global_id": size // 2}.get(atom.function, 0)
        return 0

    def trips(loop: Loop) -> int:
        way = likely_trips(loop)
        if not way or any(isinstance(x, Unknown) for each in way for x in each.leaves()):
            return repeats([loop])
        length, step = (each.evaluated(of_leaf) for each in way)
        return max(-(-length // step), 0) if step else 1

    counts = {loop: trips(loop) for loop in values.loops}
    moved: Counter[tuple[Symbol, bool]] = Counter()
    for access in values.accesses:
        size = access.size or access.node.type.size or t.FLOAT.size
        for is_write in [False] * access.reads + [True] * access.writes:
            if access.object and access.object in buffer_bytes:
                moved[access.object, is_write] += size * prod(counts[x] for x in access.place.loops)
    operations = sum(
        operations_in(node) * getattr(node.type, "length", 1) * prod(counts[x] for x in place.loops)
        for node, evaluations in values.evaluations.items()
        for value, place in evaluations
        if any(isinstance(each, Unknown) for each in value.leaves())
        and not isinstance(node.type, t.Array)
    )
    items = prod(sizes)
    total = sum(
        min(own * items, max(buffer_bytes[buffer], 0)) for (buffer, _), own in moved.items()
    )
    return Demand(total, operations * items)

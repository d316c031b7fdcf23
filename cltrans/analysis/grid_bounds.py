"""The test with which a kernel sends away the work-items past its data, as in `if (i < n)`."""

from functools import reduce

from cltrans.analysis.effects import may_trap
from cltrans.analysis.symbolic.places import Guard
from cltrans.analysis.symbolic.polynomials import Argument, Polynomial, conjuncts, operation_of
from cltrans.analysis.values import Values
from cltrans.syntax import tree

_OF_THE_WHOLE_GRID = ("get_global_size", "get_global_offset", "get_global_linear_id")
_LARGEST_MARGIN = 1 << 12  # the 1 of `i + 1 < n`


def last_working_id(values: Values, dimension: int) -> Polynomial | None:
    """In terms of the arguments. A work-item with a greater id does nothing at all.

    Only plain tests count. In `base + i < n`, an id that no launch had might overflow the sum.
    """
    guards = [each.place.guard for each in values.accesses]
    guards += [each.outside for each in values.loops]
    for node, evaluations in values.evaluations.items():
        name = node.name if isinstance(node, tree.Call) else ""
        if name in _OF_THE_WHOLE_GRID:
            return None  # what is known of the ids may rest on these
        if name == "printf" or may_trap(node):
            guards += [each.place.guard for each in evaluations]
    if values.has_labels or not guards:
        return None
    id_ = values.grid.neighbours(dimension)[0]
    for guard in reduce(Guard.shared_with, guards).below():
        for bound in filter(None, (operation_of(x, "<=") for x in conjuncts(guard.test))):
            factor, last = bound.operands[1].split(id_)
            margin = last.terms.get((), 0)
            is_plain = len((last - margin).terms) == 1 and abs(margin) < _LARGEST_MARGIN
            is_of_arguments = all(isinstance(atom, Argument) for atom in last.leaves())
            if factor == -1 and (is_plain or last == margin) and is_of_arguments:
                return last
    return None

"""The arrays that a GPU's compiler keeps in registers, by unrolling the loops over them."""

from cltrans.analysis import variables
from cltrans.analysis.constants import Constants
from cltrans.syntax import tree
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import find

# Smaller ones lose nothing on a stack, and larger ones do not fit a work-item's registers.
SIZES = range(129, 1001)


def unrolled_arrays(function: tree.Function, constants: Constants) -> set[Symbol]:
    """Those whose every subscript is made of constants and counters with constant ends."""
    known: set[Symbol] = set(constants.values)
    for loop in find(function, tree.For):
        if loop.start and loop.condition and loop.step:
            counters = variables.assigned(loop.step) - variables.assigned(loop.body)
            parts = loop.start, loop.condition, loop.step
            is_started = counters <= {
                *variables.declared(loop.start),
                *variables.assigned(loop.start),
            }
            if is_started and all(_is_made_of(part, known | counters) for part in parts):
                known |= counters
    subscripts = find(function, tree.Index)
    indexed = {variables.root_variable(s) for s in subscripts if not _is_made_of(s.index, known)}
    return set[Symbol](variables.declared(function)) - variables.escaping(function) - indexed


def _is_made_of(node: tree.Node, known: set[Symbol]) -> bool:
    return variables.used(node) <= known and not any(find(node, tree.Call))

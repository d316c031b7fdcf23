"""The arrays that a GPU's compiler keeps in registers, by unrolling the loops over them."""

from cltrans import toolkit as tk
from cltrans.toolkit import find, symbols, tree

MOST_BYTES = 1000  # more do not fit a work-item's registers


def unrolled_arrays(
    function: tree.Function, constants: tk.constants.Constants
) -> set[symbols.Symbol]:
    """Those whose every subscript is made of constants and counters with constant ends."""
    known: set[symbols.Symbol] = set(constants.values)
    for loop in find(function, tree.For):
        if loop.start and loop.condition and loop.step:
            counters = tk.variables.assigned(loop.step) - tk.variables.assigned(loop.body)
            parts = loop.start, loop.condition, loop.step
            is_started = counters <= {
                *tk.variables.declared(loop.start),
                *tk.variables.assigned(loop.start),
            }
            if is_started and all(_is_made_of(part, known | counters) for part in parts):
                known |= counters
    subscripts = find(function, tree.Index)
    indexed = {tk.variables.root_variable(s) for s in subscripts if not _is_made_of(s.index, known)}
    return (
        set[symbols.Symbol](tk.variables.declared(function))
        - tk.variables.escaping(function)
        - indexed
    )


def _is_made_of(node: tree.Node, known: set[symbols.Symbol]) -> bool:
    return tk.variables.used(node) <= known and not any(find(node, tree.Call))

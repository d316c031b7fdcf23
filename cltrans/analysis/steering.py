"""The arguments that decide how long a kernel's loops are, such as a radius."""

from contextlib import suppress

from cltrans.analysis import Analyses
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_readable
from cltrans.analysis.symbolic.polynomials import Argument
from cltrans.analysis.values import Values
from cltrans.errors import SourceError
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.depth import deep_recursion


def steering_arguments(module: tree.Module, name: str) -> list[int]:
    """The positions of those that are plain integers."""
    kernel, analyses = module.functions[name], Analyses(module)
    with suppress(Obstacle, SourceError, RecursionError), deep_recursion():
        require_readable(kernel, analyses)
        atoms = (atom for loop in Values(kernel, analyses).loops for atom in loop.test.leaves())
        found = {each.position for each in atoms if isinstance(each, Argument)}
        return sorted(at for at in found if t.is_integer(kernel.parameters[at].symbol.type))
    return []

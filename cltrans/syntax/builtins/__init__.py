"""The types, constants and functions that OpenCL C provides."""

from cltrans.syntax.builtins.constants import CONSTANTS, SIZE_T, TYPE_NAMES
from cltrans.syntax.builtins.functions import Builtin, Kind, Overload, builtin
from cltrans.syntax.builtins.table import FLOAT_COMPARISONS, FLOAT_TESTS
from cltrans.syntax.tree import Call, Node

__all__ = ["CONSTANTS", "SIZE_T", "TYPE_NAMES", "Builtin", "Kind", "Overload", "builtin"]

PREDICATES = frozenset(f"{FLOAT_TESTS} {FLOAT_COMPARISONS}".split())  # -1 for true on vectors
POWERS_AND_REMAINDERS = ("pow", "powr", "pown", "rootn", "fmod", "remainder")


def is_builtin_name(name: str) -> bool:
    return name in TYPE_NAMES or name in CONSTANTS or builtin(name) is not None


def kind_of(node: Node) -> Kind | None:
    """None unless the node is a call of a known built-in."""
    function = builtin(node.name) if isinstance(node, Call) and not node.callee else None
    return function.kind if function else None

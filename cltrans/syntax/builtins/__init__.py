"""The types, constants and functions that OpenCL C provides."""

from cltrans.syntax.builtins.constants import CONSTANTS, TYPE_NAMES
from cltrans.syntax.builtins.functions import Builtin, Kind, Overload, builtin

__all__ = ["CONSTANTS", "TYPE_NAMES", "Builtin", "Kind", "Overload", "builtin", "is_builtin_name"]


def is_builtin_name(name: str) -> bool:
    return name in TYPE_NAMES or name in CONSTANTS or builtin(name) is not None

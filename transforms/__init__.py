"""The built-in passes. They are found by entry point, as one from outside is."""

from .constants import Constants
from .group import GroupSize
from .macros import Macros
from .pad import BankPadding, BankReport, LineConflicts
from .pool import PoolAllocator, StackSize, StackSizes
from .privatize import Privatize
from .promote import Promote
from .reorder import Reorder
from .standard import Standard
from .tile import Tile
from .unroll import Unroll
from .widen import Widen

__all__ = [
    "BankPadding",
    "BankReport",
    "Constants",
    "GroupSize",
    "LineConflicts",
    "Macros",
    "PoolAllocator",
    "Privatize",
    "Promote",
    "Reorder",
    "StackSize",
    "StackSizes",
    "Standard",
    "Tile",
    "Unroll",
    "Widen",
]

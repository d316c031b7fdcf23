"""The built-in passes. They are found by entry point, as one from outside is."""

from .group import GroupSize
from .pad import BankPadding, BankReport, LineConflicts
from .pool import PoolAllocator, StackSize, StackSizes
from .unroll import Unroll
from .widen import Widen

__all__ = [
    "BankPadding",
    "BankReport",
    "GroupSize",
    "LineConflicts",
    "PoolAllocator",
    "StackSize",
    "StackSizes",
    "Unroll",
    "Widen",
]

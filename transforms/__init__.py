"""The built-in passes. They use only what a pass from outside can use."""

from .pad import BankPadding
from .pool import PoolAllocator
from .widen import Widen

__all__ = ["BankPadding", "PoolAllocator", "Widen"]

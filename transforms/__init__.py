"""The built-in passes. They use only what a pass from outside can use."""

from .group import GroupSize
from .pad import BankPadding
from .pool import PoolAllocator
from .unroll import Unroll
from .widen import Widen

__all__ = ["BankPadding", "GroupSize", "PoolAllocator", "Unroll", "Widen"]

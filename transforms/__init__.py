"""The built-in passes. They are found by entry point, as one from outside is."""

from .group import GroupSize
from .pad import BankPadding
from .pool import PoolAllocator
from .unroll import Unroll
from .widen import Widen

__all__ = ["BankPadding", "GroupSize", "PoolAllocator", "Unroll", "Widen"]

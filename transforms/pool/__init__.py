"""Moving private arrays onto a stack that is passed down the call graph."""

from .report import StackSize, StackSizes
from .transformation import PoolAllocator

__all__ = ["PoolAllocator", "StackSize", "StackSizes"]

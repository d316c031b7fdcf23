"""The built-in passes. They use only what a pass from outside can use."""

from .widen import Widen

__all__ = ["Widen"]

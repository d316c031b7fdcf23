"""Keeping in registers what loops keep in memory, and loading ahead."""

from .transformation import Promote

__all__ = ["Promote"]

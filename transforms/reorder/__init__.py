"""Giving dimension 0 to the id that walks along memory."""

from .transformation import Reorder

__all__ = ["Reorder"]

"""Widening: one new work-item does the work of several, on vectors."""

from .transformation import Widen

__all__ = ["Widen"]

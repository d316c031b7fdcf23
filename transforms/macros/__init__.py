"""Giving a kernel other values of its own macros."""

from .transformation import Macros

__all__ = ["Macros"]

"""Compiling in the values of arguments."""

from .transformation import Constants

__all__ = ["Constants"]

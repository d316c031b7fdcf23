"""The standard passes, under one name."""

from .transformation import Standard

__all__ = ["Standard"]

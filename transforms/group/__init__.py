"""Choosing the work-group size of a kernel that cannot tell."""

from .transformation import GroupSize

__all__ = ["GroupSize"]

"""Staging what a block of work-items shares, or reads across the grain, in tiles."""

from .transformation import Tile

__all__ = ["Tile"]

"""Gathering a group's integer atomics, and applying them once."""

from .transformation import Privatize

__all__ = ["Privatize"]

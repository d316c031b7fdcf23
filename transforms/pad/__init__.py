"""Laying local memory out so that neighbouring work-items hit different banks."""

from .report import BankReport, LineConflicts
from .transformation import BankPadding

__all__ = ["BankPadding", "BankReport", "LineConflicts"]

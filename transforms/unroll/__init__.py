"""Unrolling loops. It uses `cltrans.toolkit` alone, as a pass from outside would."""

from .transformation import Unroll

__all__ = ["Unroll"]

"""Verifying versions of a kernel, timing them, and searching for the fastest."""

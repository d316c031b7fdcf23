"""Applying a layout to every access."""

"""Launches as data: copied from Python arguments, read from files, and saved to them."""

"""Launches as data: from Python arguments, from files, and from a running program."""

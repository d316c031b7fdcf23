"""Rewrites that keep a kernel's meaning, from which passes are composed."""

"""Splitting vectors and structs into scalars."""

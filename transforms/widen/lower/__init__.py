"""Rewriting a flattened function for several lanes at once."""

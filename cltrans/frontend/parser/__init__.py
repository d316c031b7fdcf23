"""From tokens to the typed tree. Nothing outside this package knows pycparser."""

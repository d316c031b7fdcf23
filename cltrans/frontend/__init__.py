"""From text to the typed tree: preprocess, parse, resolve names and types."""

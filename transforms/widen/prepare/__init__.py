"""Scalar rewrites that bring a kernel into the form that lowering expects."""

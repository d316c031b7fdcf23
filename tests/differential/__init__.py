"""Differential testing: random kernels, run as written and as transformed."""

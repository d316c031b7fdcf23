"""Running the original beside transformed kernels: verifying, timing and searching."""

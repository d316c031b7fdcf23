"""Running the original beside the transformed kernel: verifying and timing."""

"""What a kernel's arrays need, and what the host can know of that."""

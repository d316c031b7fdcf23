"""What it takes to say that two versions of a kernel give the same results."""

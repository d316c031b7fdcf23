"""Writing the kernel in which a group does a block of the original work-items."""

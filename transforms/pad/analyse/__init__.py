"""What the work-items of one group touch in local memory, and what that costs."""

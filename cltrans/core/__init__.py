"""What passes and the runtime agree on: transformations, plans, remarks and targets."""

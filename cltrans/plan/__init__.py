"""Launch plans: formulas about a launch, stages that change it, and variants to choose from."""

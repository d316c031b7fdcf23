"""What `compare` and `tune` give, and how it is shown."""

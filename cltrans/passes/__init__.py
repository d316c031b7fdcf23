"""What a pass is: its base class, its context, its options and its remarks."""

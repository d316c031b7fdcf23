"""What a block of work-items can stage, and for which launches that is right."""

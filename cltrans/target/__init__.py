"""What passes know about the device that the output is for."""

"""What each integer and address in a kernel is, as a polynomial: scalar evolution in small."""

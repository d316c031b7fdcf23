"""Building transformed source with pyopencl, and launching plans."""

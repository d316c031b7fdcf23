"""Finding the OpenCL devices of this machine, and testing that each one works."""

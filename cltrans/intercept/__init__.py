"""Running an unmodified PyOpenCL program with our classes in the place of pyopencl's."""

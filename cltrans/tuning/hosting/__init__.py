"""Running an unmodified PyOpenCL program, to record its launches or to speed them up."""

"""Turning trees back into OpenCL C."""

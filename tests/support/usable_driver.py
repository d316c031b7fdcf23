"""Stops `make demo` and `make test` where every driver is older than the processor."""

import os
import sys

import pyopencl as cl
from harness import is_too_old

if __name__ == "__main__":
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the driver's own complaint
    if all(is_too_old(device) for each in cl.get_platforms() for device in each.get_devices()):
        print("PoCL is older than this processor. Run: sudo apt-get install pocl-opencl-icd")
        sys.exit(1)

"""Fails where every driver is older than the processor, so that `make` installs another."""

import os
import sys

import pyopencl as cl
from harness import is_too_old

if __name__ == "__main__":
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the driver's own complaint
    sys.exit(all(is_too_old(x) for each in cl.get_platforms() for x in each.get_devices()))

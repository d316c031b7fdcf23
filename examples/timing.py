"""Verify and time several pipelines against the original, then search for a better one."""

import sys
from pathlib import Path

import numpy as np

import cltrans

SOURCE = Path(__file__).parent / "kernels" / "julia.cl"
SIDE = 512
launch = {"global_size": (SIDE, SIDE), "args": [np.zeros(SIDE * SIDE, np.int32), -0.8, 0.156, 200]}

pipelines = [["widen:width=4"], ["widen"]]
comparison = cltrans.compare(SOURCE, "julia", pipelines, **launch, budget=1)
print(comparison, end="\n\n")
print(cltrans.tune(SOURCE, "julia", **launch, budget=5))
sys.exit(not comparison.matches)

"""Read what cltrans makes of a kernel, then launch it as any PyOpenCL kernel."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

import cltrans

SOURCE = Path(__file__).parent / "kernels" / "smooth.cl"
COUNT, WINDOW = 100_000, 31

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cltrans.Program(queue.context, SOURCE, ["widen:width=4"]).build()
print(*program.result.remarks, program.result.diff(), sep="\n")

signal, weights = np.random.default_rng(0).random(COUNT, np.float32), np.ones(WINDOW, np.float32)
smoothed = cla.zeros(queue, COUNT, np.float32)
inputs = cla.to_device(queue, signal), cla.to_device(queue, weights)
program.smooth(queue, (COUNT,), None, *inputs, smoothed, WINDOW, COUNT)

expected = np.convolve(signal, weights / WINDOW, "valid")
np.testing.assert_allclose(smoothed.get()[: expected.size], expected, rtol=1e-5)
print("the result matches numpy's")

"""One build of a kernel with `float sorted[count]` serves any count."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

import cltrans

SOURCE = Path(__file__).parent / "kernels" / "median.cl"
PIXELS = 4096

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cltrans.Program(queue.context, SOURCE, ["pool"]).build()
print(*program.result.remarks)

for count in (5, 51, 501):
    frames = np.random.default_rng(count).random((count, PIXELS), np.float32)
    medians = cla.empty(queue, PIXELS, np.float32)
    program.median(queue, (PIXELS,), None, cla.to_device(queue, frames), medians, count, PIXELS)
    np.testing.assert_array_equal(medians.get(), np.median(frames, axis=0))
    print(f"{count:3} frames match, with {program.median.scratch_bytes:,} bytes of scratch")

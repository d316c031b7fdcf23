"""A program that knows nothing of cltrans: `python silx_images.py OUT.npz ROUNDS`."""

import sys
import time
from statistics import median

import numpy as np
import pyopencl as cl
from silx.opencl.convolution import Convolution
from silx.opencl.image import ImageProcessing
from silx.opencl.linalg import LinAlg

context = cl.create_some_context(interactive=False)
image = np.random.default_rng(0).random((2048, 2048), np.float32)
weights = np.hanning(15).astype(np.float32)
blur = Convolution(image.shape, weights, ctx=context, extra_options={"dont_use_textures": True})
algebra, processing = LinAlg(image.shape, ctx=context), ImageProcessing(template=image, ctx=context)


def work():
    blurred = blur(image)
    gradient = algebra.gradient(blurred, return_to_host=True)
    return {
        "blurred": blurred,
        "gradient": gradient,
        "scaled": processing.normalize(blurred, 0, 255),
    }


seconds = []
for _ in range(int(sys.argv[2])):
    start = time.perf_counter()
    results = work()
    seconds.append(time.perf_counter() - start)
np.savez(sys.argv[1], **results)
print(f"{median(seconds) * 1e3:.1f} ms a round")

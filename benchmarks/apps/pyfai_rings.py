"""pyFAI integrates a made-up diffraction image with each of its OpenCL methods."""

import numpy as np
import pyFAI

integrator = pyFAI.load({"detector": "Pilatus1M", "dist": 0.2, "wavelength": 1e-10, "poni1": 0.08})
y, x = np.mgrid[: integrator.detector.shape[0], : integrator.detector.shape[1]]
image = (1000 + 900 * np.sin(np.hypot(y - 465, x) / 9)).astype(np.int32)
for method in ("no", "csr"), ("no", "lut"), ("no", "histogram"):
    done = integrator.integrate1d(image, 500, method=(*method, "opencl"), error_model="poisson")
    if method[1] != "histogram":  # whose atomic sums differ from run to run
        print(done.intensity.sum())

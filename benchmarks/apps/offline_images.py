"""A pytest plugin. silx's tests want a photograph that scipy downloads; this stands in for it."""

import numpy as np
import scipy.datasets
from scipy.ndimage import gaussian_filter


def ascent():
    noise = np.random.default_rng(0).normal(size=(512, 512))
    image = sum(gaussian_filter(noise, scale) * scale for scale in (1, 4, 16))
    return np.interp(image, (image.min(), image.max()), (0, 255)).astype(np.uint8)


scipy.datasets.ascent = ascent

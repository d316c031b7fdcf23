"""OpenCV on an OpenCL device: `python opencv_operations.py OUT.npz` saves each operation's result.

With `pipeline FRAMES` it cleans up that many frames of a video, and prints their digest.
"""

import hashlib
import sys

import cv2
import numpy as np

WIDTH, HEIGHT = 1280, 720
SQUARE = np.ones((5, 5), np.uint8)
TURN = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 20, 1)


def picture(seed=0):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    waves = [128 + 90 * np.sin(x / (17 + 9 * c) + seed) * np.cos(y / (23 + c)) for c in range(3)]
    noise = np.tile(np.random.default_rng(seed).normal(0, 9, (16, WIDTH, 3)), (HEIGHT // 16, 1, 1))
    return (np.dstack(waves) + noise).clip(0, 255).astype(np.uint8)


def operations():
    colour, other = cv2.UMat(picture()), cv2.UMat(picture(1))
    grey, floats = cv2.UMat(picture()[..., 0].copy()), cv2.UMat(picture()[..., 1].astype("f4"))
    matrix = cv2.UMat(picture()[:512, :512, 2].astype("f4"))
    patch = cv2.UMat(picture()[:9, :9, 0].copy())
    return {
        "bilateral": lambda: cv2.bilateralFilter(grey, 9, 40, 5),
        "median3": lambda: cv2.medianBlur(grey, 3),
        "median5": lambda: cv2.medianBlur(grey, 5),
        "threshold": lambda: cv2.threshold(grey, 100, 255, cv2.THRESH_BINARY)[1],
        "gaussian": lambda: cv2.GaussianBlur(floats, (7, 7), 1.5),
        "box": lambda: cv2.blur(grey, (5, 5)),
        "sobel": lambda: cv2.Sobel(grey, cv2.CV_16S, 1, 0),
        "laplacian": lambda: cv2.Laplacian(floats, cv2.CV_32F),
        "erode": lambda: cv2.erode(grey, SQUARE),
        "dilate": lambda: cv2.dilate(colour, SQUARE),
        "grey": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY),
        "hsv": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
        "lab": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2Lab),
        "resize": lambda: cv2.resize(colour, (1000, 600)),
        "warp": lambda: cv2.warpAffine(grey, TURN, (WIDTH, HEIGHT)),
        "pyramid": lambda: cv2.pyrDown(grey),
        "equalize": lambda: cv2.equalizeHist(grey),
        "blend": lambda: cv2.addWeighted(colour, 0.25, other, 0.75, 1),
        "difference": lambda: cv2.absdiff(colour, other),
        "transpose": lambda: cv2.transpose(floats),
        "flip": lambda: cv2.flip(colour, 1),
        "integral": lambda: cv2.integral(grey),
        "magnitude": lambda: cv2.magnitude(floats, floats),
        "product": lambda: cv2.gemm(matrix, matrix, 1, None, 0),
        "match": lambda: cv2.matchTemplate(grey, patch, cv2.TM_CCORR),
        "corners": lambda: cv2.cornerHarris(grey, 3, 3, 0.04),
    }


def pipeline(frames):
    digest, video = hashlib.md5(), [picture(seed) for seed in range(2)]
    for number in range(frames):
        grey = cv2.cvtColor(cv2.UMat(video[number % 2]), cv2.COLOR_BGR2GRAY)
        smooth = cv2.bilateralFilter(cv2.medianBlur(grey, 3), 9, 40, 5)
        shapes = cv2.dilate(cv2.threshold(smooth, 128, 255, cv2.THRESH_BINARY)[1], SQUARE)
        digest.update(smooth.get().tobytes() + shapes.get().tobytes())
    print(digest.hexdigest())


if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV found no device; set OPENCV_OPENCL_DEVICE=:CPU:")
if sys.argv[1] == "pipeline":
    pipeline(int(sys.argv[2]))
else:
    np.savez(sys.argv[1], **{name: each().get() for name, each in operations().items()})

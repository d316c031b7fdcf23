"""Kernels with integer atomics. In clip_samples and relax_cells they are rare."""

import numpy as np
from cases import f32, i32, uniform
from drafts import draft, noise, zeros

u32 = np.uint32


def joint_histogram(rng, large):
    n = 6000 if large else 1200
    arrays = uniform(rng, n * n), uniform(rng, n * n), zeros(32 * 32, i32)
    return draft((n, n), (16, 16), [*arrays, i32(n), i32(n)])


def bounding_box(rng, large):
    n = 4096 if large else 1024
    return draft((n, n), None, [noise(rng, n * n, np.uint8), i32([n, n, 0, 0, 0]), i32(n)])


def hough_lines(rng, large):
    n, angles, distances = 3_000_000 if large else 60_000, 45, 96
    turns = np.linspace(0, np.pi, angles)
    directions = (np.stack([np.cos(turns), np.sin(turns)], 1) * 1024).astype(i32).ravel()
    arrays = rng.integers(0, 512, 2 * n, np.int16), directions, zeros(angles * distances, u32)
    return draft((n,), (64,), [*arrays, u32(n), i32(angles), i32(distances)])


def clip_samples(rng, large):
    n = 1 << (26 if large else 22)
    return draft((n,), None, [uniform(rng, n, -1, 1), zeros(n), zeros(1, u32), f32(1.0001)])


def relax_cells(rng, large):
    n = 8000 if large else 1500
    return draft((n, n), (32, 8), [uniform(rng, n * n), zeros(n * n), zeros(1, i32), i32(n)])

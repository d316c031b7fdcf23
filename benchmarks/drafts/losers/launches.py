"""Kernels that a careless pass slows down on some device."""

import numpy as np
from cases import i32, uniform
from drafts import draft, noise, zeros


def uneven_loop(rng, large):
    n = 1 << (23 if large else 18)
    steps = np.where(rng.random(n) < 0.05, 1000, 1).astype(i32)
    return draft((n,), None, [steps, uniform(rng, n), zeros(n)])


def rare_branch(rng, large):
    n = 1 << (23 if large else 18)
    return draft((n,), None, [rng.random(n), zeros(n, np.float64)])


def scale_quads(rng, large):
    n = 1 << (23 if large else 18)
    return draft((n,), None, [uniform(rng, 4 * n), uniform(rng, 4 * n)])


def cut_off(rng, large):
    n = 16384 if large else 4096
    images = [noise(rng, n * n, np.uint8) for _ in range(2)]
    return draft((n // 16, n), None, [*images, i32(n), i32(n), np.uint8(99)])


def closest_label(rng, large):
    n = (1 << (21 if large else 16)) + 4096
    arrays = uniform(rng, 32 * n), uniform(rng, 32 * 6), zeros(n, i32)
    return draft((n,), (256,), [*arrays, i32(n), i32(6), i32(32)])


def register_tile(rng, large):
    n = 2048 if large else 256
    return draft((n // 4, n // 8), (32, 4), [*(uniform(rng, n * n) for _ in range(3)), i32(n)])

"""Kernels whose work-items share loads, or read across the grain of memory."""

import numpy as np
from cases import f32, i32, uniform
from drafts import draft, noise, zeros

u32 = np.uint32


def widest_paths(rng, large):
    n = 1500 if large else 300
    return draft((n, n), (16, 16), [noise(rng, n * n, i32), zeros(n * n, i32), i32(n)])


def attention_scores(rng, large):
    tokens, heads = (1000, 48) if large else (250, 4)
    arrays = [uniform(rng, heads * tokens * 64, -1, 1) for _ in range(2)]
    args = [*arrays, zeros(heads * tokens * tokens), i32(tokens), i32(64)]
    return draft((tokens, tokens, heads), (16, 16, 1), args)


def covariance(rng, large):
    days, assets = (1250, 3000) if large else (250, 400)
    arrays = rng.normal(size=days * assets), rng.normal(size=assets), zeros(assets**2, float)
    return draft((assets, assets), (32, 8), [*arrays, i32(days), i32(assets)])


def quantized_layer(rng, large):
    pixels, depth, channels = (12544, 576, 384) if large else (784, 144, 192)
    arrays = noise(rng, pixels * depth, np.uint8), noise(rng, depth * channels, np.uint8).view("i1")
    args = [*arrays, zeros(pixels * channels, np.uint8), u32(depth), u32(channels), i32(128)]
    return draft((channels, pixels), None, args)


def code_distances(rng, large):
    images, queries = (20000, 2000) if large else (2000, 500)
    arrays = noise(rng, 16 * images, u32), noise(rng, 16 * queries, u32)
    return draft((images, queries), None, [*arrays, zeros(images * queries, np.uint16)])


def bands_first(rng, large):
    bands, pixels, frames = (200, 90000, 4) if large else (200, 10000, 2)
    count = bands * pixels * frames
    arrays = noise(rng, count, np.uint16), uniform(rng, bands), zeros(count)
    return draft((bands, pixels, frames), (32, 8, 1), [*arrays, i32(pixels), i32(bands)])


def hermitian_part(rng, large):
    n = 6000 if large else 1500
    return draft((n, n), (32, 8), [uniform(rng, 2 * n * n), zeros(2 * n * n), i32(n)])


def smear_stars(rng, large):
    width, height = (6000, 4000) if large else (600, 400)
    arrays = uniform(rng, width * height), uniform(rng, 11 * 11), zeros(width * height)
    return draft((width, height), (16, 16), [*arrays, i32(width), i32(height), i32(11)])


def sensor_ranges(rng, large):
    sensors, readings = (3000, 40000) if large else (1000, 4000)
    arrays = noise(rng, sensors * readings, np.int16), zeros(3 * sensors, i32)
    return draft((sensors,), None, [*arrays, i32(30000), i32(readings)])


def topic_divergence(rng, large):
    documents, words = (20000, 5001) if large else (2000, 1001)
    arrays = uniform(rng, documents * words), uniform(rng, words) / f32(words), zeros(documents)
    return draft((documents,), (128,), [*arrays, i32(documents), i32(words)])

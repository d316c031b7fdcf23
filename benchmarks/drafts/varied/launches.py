"""Twelve first drafts from yet more fields."""

import numpy as np
from cases import f32, i32, uniform
from drafts import draft, noise, zeros

u8, u16, u32 = np.uint8, np.uint16, np.uint32


def demosaic_green(rng, large):
    w, h = (9504, 6336) if large else (2400, 1600)
    return draft((w, h), (16, 16), [noise(rng, w * h, u16), zeros(w * h, u16), i32(w), i32(h)])


def wave_step(rng, large):
    nx, ny = (6000, 4500) if large else (1500, 900)
    arrays = [uniform(rng, nx * ny) for _ in range(3)]
    return draft((ny, nx), (16, 16), [*arrays, i32(nx), i32(ny)])


def gelu_bias(rng, large):
    features, total = 3072, 3072 * (16384 if large else 256)
    arrays = uniform(rng, total, -2, 2), uniform(rng, features)
    return draft((total,), (256,), [*arrays, u32(features), u32(total)])


def user_ratings(rng, large):
    users, films, rank = (6040, 3706, 100) if large else (943, 420, 40)
    arrays = uniform(rng, users * rank), uniform(rng, films * rank), zeros(users * films)
    return draft((users, films), (16, 16), [*arrays, i32(users), i32(films), i32(rank)])


def degree_days(rng, large):
    cells, days = (720 * 1440, 180) if large else (144 * 288, 180)
    arrays = rng.integers(-50, 350, cells * days, np.int16), zeros(cells), zeros(cells, i32)
    return draft((cells,), (128,), [*arrays, np.uint64(cells), i32(days)])


def alpha_over(rng, large):
    n = 7680 * 4320 if large else 1920 * 1080
    return draft((n,), None, [noise(rng, 4 * n, u8), noise(rng, 4 * n, u8), i32(n)])


def block_matching(rng, large):
    w, h = (3840, 2160) if large else (640, 240)
    arrays = noise(rng, w * h, u8), noise(rng, w * h, u8), zeros(w * h, u8)
    return draft((w, h), (32, 4), [*arrays, i32(w), i32(h), i32(48)])


def kepler_orbits(rng, large):
    n = 20_000_000 if large else 200_000
    return draft((n,), (64,), [uniform(rng, n, 0.5, 3), uniform(rng, n, 0, 0.5), zeros(n), i32(n)])


def shrink_by_two(rng, large):
    w, h = (5000, 4000) if large else (1250, 1000)
    return draft((w * h,), (256,), [uniform(rng, 4 * w * h), zeros(w * h), i32(w), i32(h)])


def word_lengths(rng, large):
    n = 100_000_000 if large else 2_000_000
    text = np.where(rng.random(n, f32) < 0.18, np.int8(32), np.int8(97))
    return draft((n,), (256,), [text, zeros(16, u32), i32(n)])


def portfolio_paths(rng, large):
    savers, months = 100_000 if large else 4000, 480
    arrays = rng.normal(0.004, 0.03, months), rng.uniform(50, 500, savers)
    args = [*arrays, zeros(savers * (months + 1), np.float64), i32(savers), i32(months)]
    return draft((savers,), (256,), args)


def lattice_stream(rng, large):
    nx, ny = (4096, 2048) if large else (768, 384)
    return draft((nx, ny), None, [uniform(rng, 9 * nx * ny), zeros(9 * nx * ny), i32(nx), i32(ny)])

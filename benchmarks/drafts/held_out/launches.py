"""Ten first drafts in yet other styles."""

import numpy as np
from cases import f32, i32, uniform
from drafts import draft, noise, zeros

u8, u16, u32 = np.uint8, np.uint16, np.uint32


def legendre_sum(rng, large):
    terms, latitudes, fields = (1280, 1920, 822) if large else (213, 320, 137)
    arrays = rng.random(terms * latitudes), rng.random(terms * fields)
    args = [*arrays, zeros(latitudes * fields, np.float64), np.array([terms], i32)]
    return draft((latitudes, fields), (32, 4), [*args, i32(latitudes), i32(fields)])


def packet_checksums(rng, large):
    n, pitch = 500_000 if large else 4000, 1500
    arrays = noise(rng, n * pitch, u8), rng.integers(64, pitch, n, u32), zeros(2 * n, u16)
    return draft((n,), (128,), [*arrays, u32(pitch), u32(n)])


def beam_former(rng, large):
    antennas, beams, times = (96, 120, 100_000) if large else (48, 30, 5000)
    arrays = [uniform(rng, 2 * each, -1, 1) for each in (antennas * times, beams * antennas)]
    args = [*arrays, zeros(2 * beams * times), i32(antennas), i32(beams), i32(times)]
    return draft((beams * times,), (192,), args)


def brightest_voxel(rng, large):
    side, slices = (1000, 600) if large else (300, 90)
    arrays = rng.integers(0, 4096, side**2 * slices, u16), zeros(side**2, u16), zeros(side**2, u16)
    return draft((side, side), (16, 8), [*arrays, i32(side), i32(side), i32(slices)])


def atom_forces(rng, large):
    n, most = 2_000_000 if large else 30_000, 60
    near = (np.arange(n, dtype=i32)[:, None] + rng.integers(1, 500, (n, most), i32)) % n
    near[np.arange(most) >= rng.integers(35, most + 1, (n, 1))] = -1
    args = [uniform(rng, 3 * n), near, zeros(3 * n), i32(n), i32(most), f32(0.6)]
    return draft((256 * (512 if large else 16),), (256,), args)


def stock_levels(rng, large):
    n, entries = (6000, 7300) if large else (2000, 730)
    kinds = rng.choice(np.arange(3, dtype=np.int8), n * entries, p=[0.3, 0.68, 0.02])
    arrays = kinds, rng.integers(1, 50, n * entries, i32), zeros(n * (entries + 1), np.int64)
    return draft((n,), (256,), [*arrays, zeros(n, i32), np.int64(n), np.int64(entries)])


def to_channels_last(rng, large):
    shape = (96, 96, 112 * 112) if large else (12, 48, 56 * 56)
    n = np.prod(shape)
    return draft(shape, None, [uniform(rng, n), uniform(rng, shape[1]), zeros(n), *map(u32, shape)])


def similar_molecules(rng, large):
    queries, library = (400, 100_000) if large else (40, 6000)
    pairs = queries * library
    prints = [noise(rng, 16 * each, np.uint64) for each in (queries, library)]
    return draft(
        (queries, library), None, [*prints, zeros(pairs, i32), zeros(pairs, i32), zeros(pairs)]
    )


def spiking_neurons(rng, large):
    n, steps = (10_000, 10_000) if large else (3000, 1000)
    params = np.array([0.0625, 0.5, 4, 1], f32)  # the products are exact, fused or not
    args = [zeros(2 * n), uniform(rng, n * steps), zeros(n, i32), params, i32(n), i32(steps)]
    return draft((n,), (512,), args)


def tone_curve(rng, large):
    width, height = (24_000, 16_000) if large else (1920, 1080)
    curve = np.array([0.02, 1.9, -1.7, 0.9, -0.13], f32)
    arrays = noise(rng, 4 * width * height, u8), zeros(4 * width * height, u8), curve
    return draft((width, height), (32, 8), [*arrays, i32(4), i32(width), i32(height)])

"""Twenty first drafts from many fields. mix_down, adam_step and squared_error are already fine."""

import numpy as np
from cases import f32, i32, uniform
from drafts import draft, noise, zeros

f64, u8, u32 = np.float64, np.uint8, np.uint32


def asian_paths(rng, large):
    paths, steps = (20_000, 2520) if large else (4000, 252)
    arrays = rng.standard_normal(paths * steps, f32), zeros(paths * steps), zeros(paths)
    market = map(f32, (100, 1e-5, 0.004, 95))
    return draft((paths,), (256,), [*arrays, *market, i32(paths), i32(steps)])


def mel_bands(rng, large):
    frames, bins, bands = (6000, 1025, 80) if large else (300, 513, 40)
    arrays = uniform(rng, 2 * frames * bins), uniform(rng, bands * bins), zeros(frames * bands)
    return draft((frames, bands), (16, 8), [*arrays, *map(i32, (frames, bins, bands))])


def bond_values(rng, large):
    count, scenarios, periods = (10_000, 500, 120) if large else (600, 100, 120)
    bonds = zeros(count, [("face", f64), ("coupon", f64), ("periods", i32), ("rating", i32)])
    bonds["face"], bonds["coupon"] = 1000, rng.uniform(0.001, 0.02, count)
    bonds["periods"] = rng.integers(4, periods, count, endpoint=True)
    discount = np.cumprod(rng.uniform(0.98, 1, (scenarios, periods)), axis=1)
    args = [
        bonds,
        discount,
        zeros(2 * count * scenarios, f64),
        *map(i32, (count, scenarios, periods)),
    ]
    return draft((count, scenarios), (16, 16), args)


def read_quality(rng, large):
    reads, length = 3_000_000 if large else 20_000, 150
    bases = np.frombuffer(b"ACGT", np.int8)[rng.integers(0, 4, reads * length, u8)]
    phred = rng.integers(2, 42, reads * length, u8)
    results = zeros(reads, u32), zeros(reads, u32), zeros(reads, u8)
    return draft((reads,), (256,), [bases, phred, *results, u32(reads), u32(length), u8(20)])


def motif_scan(rng, large):
    n, motif = 60_000_000 if large else 500_000, 19
    arrays = rng.integers(0, 4, n, u8), uniform(rng, 4 * motif, -2, 2), zeros(n), zeros(n)
    return draft((n,), (128,), [*arrays, u32(n), u32(motif)])


def pressure_sweep(rng, large):
    shape = (520, 400, 360) if large else (136, 120, 100)
    n = np.prod(shape)
    arrays = uniform(rng, n), zeros(n), uniform(rng, n)
    return draft(shape, (8, 8, 4), [*arrays, *map(i32, shape), f32(0.01)])


def vorticity(rng, large):
    rows, cols = (6000, 8000) if large else (900, 1200)
    n = rows * cols
    arrays = rng.random(n), rng.random(n), zeros(n, f64)
    return draft((n,), (256,), [*arrays, i32(rows), i32(cols), f64(0.1)])


def biquad_bank(rng, large):
    voices, frames = (3000, 12_000) if large else (1000, 2400)
    low_pass = np.array([0.2, 0.4, 0.2, -0.4, 0.2, 0, 0], f32)
    filters = np.outer(uniform(rng, voices, 0.8, 1.2), low_pass)
    audio = uniform(rng, voices * frames, -1, 1)
    return draft((voices,), (256,), [filters, audio, i32(voices), i32(frames)])


def mix_down(rng, large):
    tracks, frames = (48, 28_800_000) if large else (24, 480_000)
    samples = rng.integers(-8000, 8000, tracks * frames, np.int16)
    gain = rng.integers(1, 16, tracks).astype(f32) / 64  # the sums are exact, fused or not
    args = [samples, gain, zeros(frames, np.int16), i32(tracks), i32(frames)]
    return draft((frames,), None, args)


def softmax_rows(rng, large):
    batch, classes = (4096, 10_000) if large else (1024, 1000)
    arrays = (
        uniform(rng, batch * classes, -4, 4),
        zeros(batch * classes),
        zeros(batch),
        zeros(batch),
    )
    return draft((batch,), (256,), [*arrays, i32(batch), i32(classes)])


def conv_layer(rng, large):
    inputs, outputs, size = (96, 128, 226) if large else (16, 24, 58)
    n = outputs * (size - 2) ** 2
    arrays = [
        uniform(rng, each, -1, 1) for each in (inputs * size**2, outputs * inputs * 9, outputs)
    ]
    return draft((n,), (256,), [*arrays, zeros(n), *map(i32, (inputs, outputs, size, 3))])


def adam_step(rng, large):
    n = 110_000_000 if large else 3_000_000
    arrays = [uniform(rng, n) for _ in range(4)]
    return draft((n,), (256,), [*arrays, f32(0.01), f32(0.9), f32(0.999), u32(n)])


def dedisperse(rng, large):
    trials, channels, samples = (200, 336, 30_000) if large else (48, 96, 4000)
    delay = np.outer(np.arange(trials), np.linspace(0, 2, channels) ** 2).astype(i32)
    recorded = samples + int(delay.max())
    arrays = noise(rng, channels * recorded, u8), delay, zeros(trials * samples, u32)
    sizes = map(i32, (trials, channels, recorded, samples))
    return draft((trials, samples), (16, 16), [*arrays, *sizes])


def sky_model(rng, large):
    baselines, sources = (130_816, 5000) if large else (2016, 400)
    sky, u, v = uniform(rng, 3 * sources), *(uniform(rng, baselines, -3, 3) for _ in range(2))
    args = [sky, u, v, zeros(baselines), zeros(baselines), u32(sources), u32(baselines)]
    return draft((baselines,), (64,), args)


def page_rank(rng, large):
    n = 5_000_000 if large else 150_000
    first = np.concatenate([[0], np.cumsum(rng.geometric(1 / 16, n))]).astype(i32)
    sources = rng.integers(0, n, first[-1], i32)
    degree = np.bincount(sources, minlength=n).astype(i32)
    args = [first, sources, degree, uniform(rng, n), zeros(n), f32(0.85), i32(n)]
    return draft((n,), (256,), args)


def shorter_paths(rng, large):
    n = 1500 if large else 220
    dist = np.where(rng.random(n * n) < 0.7, rng.integers(1, 1000, n * n), 1_000_000).astype(i32)
    return draft((n, n), (16, 16), [dist, zeros(n * n, i32), np.full(n * n, -1, i32), i32(n)])


def ocean_pressure(rng, large):
    shape = (75, 720, 1440) if large else (30, 180, 360)
    n = np.prod(shape)
    arrays = rng.uniform(0, 25, n), rng.uniform(33, 37, n), rng.uniform(5, 50, shape[0])
    return draft(shape[1:], None, [*arrays, zeros(n, f64), *map(i32, shape)])


def terrain_slope(rng, large):
    n = 10_801 if large else 1201
    dem = rng.integers(0, 3000, n * n, np.int16)
    return draft((n, n), (32, 8), [dem, zeros(n * n), i32(n), i32(n), f32(30)])


def running_moments(rng, large):
    observations, n = (20_000, 5000) if large else (1000, 2500)
    arrays = uniform(rng, observations * n, -0.05, 1), zeros(n, i32), zeros(n), zeros(n)
    return draft((n,), (256,), [*arrays, np.uint64(observations), np.uint64(n)])


def squared_error(rng, large):
    n, groups = (400_000_000, 2048) if large else (2_000_000, 1024)
    return draft((256 * groups,), (256,), [uniform(rng, n), uniform(rng, n), zeros(groups), i32(n)])

"""Twelve first drafts from twelve fields, kept for judging. Fit nothing to them."""

import numpy as np
from cases import f32, i32, uniform
from drafts import draft, noise, zeros

i8, u8, i16, u16, u32, f64 = np.int8, np.uint8, np.int16, np.uint16, np.uint32, np.float64


def green_screen(rng, large):
    w, h = (7680, 4320) if large else (1280, 720)
    y, x = np.ogrid[-1 : 1 : h * 1j, -1 : 1 : w * 1j]
    reach = np.hypot(x.astype(f32) / 0.45, (y.astype(f32) - 0.3) / 0.9)
    cover = np.clip((1 - reach) * 12, 0, 1)[..., None]
    backdrop, actor = np.array([30, 170, 60], f32), np.array([190, 140, 120], f32)
    frame = (backdrop + cover * (actor - backdrop)).astype(u8).ravel()
    frame += noise(rng, frame.size, u8) // 12
    arrays = frame, noise(rng, frame.size, u8), zeros(frame.size, u8)
    key = f32(97), f32(67), f32(25), f32(60)
    return draft((w, h), (16, 16), [*arrays, i32(w), i32(h), *key])


def voice_pitch(rng, large):
    frames, min_lag, lags = 180_000 if large else 600, 40, 228
    n = frames * 160 + 320 + min_lag + lags
    time = np.arange(n) / 16_000
    phase = 2 * np.pi * 140 * time + 40 * np.sin(4 * time)
    voice = (6000 * np.sin(phase) + 2500 * np.sin(2 * phase)) * np.sin(9 * time) ** 2
    pcm = (voice + uniform(rng, n, -300, 300)).astype(i16)
    args = [pcm, zeros(frames * lags), i32(min_lag), i32(lags), i32(frames)]
    return draft((frames, lags), (16, 16), args)


def base64_encode(rng, large):
    length = 250_000_000 if large else 7_000_000
    triples = (length + 2) // 3
    return draft((triples,), (256,), [noise(rng, length, u8), zeros(4 * triples, i8), u32(length)])


def burn_severity(rng, large):
    n = 7800 * 7600 if large else 2600 * 2400
    ranges = (15_000, 24_000), (9000, 13_000), (10_000, 22_000), (10_000, 18_000)
    bands = [rng.integers(low, high, n, u16) for low, high in ranges]
    return draft((n,), None, [*bands, zeros(n), zeros(n)])


def ship_legs(rng, large):
    n = 20_000_000 if large else 80_000
    seconds = np.cumsum(rng.integers(2, 20, n)).astype(i32)
    lat = 42 + 8 * np.sin(seconds / 400_000) + rng.normal(0, 2e-5, n)
    lon = -38 + 25 * np.sin(seconds / 330_000) + rng.normal(0, 2e-5, n)
    return draft((n,), (128,), [lat, lon, seconds, zeros(n, f64), zeros(n, f64), i32(n)])


def skin_mesh(rng, large):
    n, bones = 16_000_000 if large else 300_000, 96
    rest = uniform(rng, 4 * n, -1, 1)
    rest[3::4] = 1
    nearest = (np.arange(n) * (bones - 8) // n).astype(u8)
    ids = nearest[:, None] + np.arange(0, 8, 2, dtype=u8) + rng.integers(0, 2, (n, 4), u8)
    weights = uniform(rng, 4 * n, 0.05, 1).reshape(n, 4)
    weights *= np.arange(4) < rng.integers(1, 5, (n, 1))
    weights /= weights.sum(axis=1, keepdims=True)
    turns = np.linalg.qr(rng.normal(size=(bones, 3, 3)))[0]
    rows = np.concatenate([turns, rng.normal(0, 0.3, (bones, 3, 1))], axis=2).astype(f32)
    arrays = rest, ids.ravel(), weights.ravel(), rows.ravel(), zeros(4 * n)
    return draft((n,), (64,), [*arrays, u32(n)])


def qam_soft_bits(rng, large):
    n, bits, variance = 8_000_000 if large else 10_000, 6, 0.01
    levels = np.array([-7, -5, -1, -3, 7, 5, 1, 3]) / np.sqrt(42)
    points = np.column_stack([np.repeat(levels, 8), np.tile(levels, 8)]).astype(f32)
    received = points[rng.integers(0, 64, n)] + rng.normal(0, np.sqrt(variance / 2), (n, 2))
    arrays = received.astype(f32).ravel(), points.ravel(), zeros(n * bits, i8)
    return draft((n,), (256,), [*arrays, i32(bits), f32(variance), i32(n)])


def policy_reserves(rng, large):
    n = 12_000_000 if large else 70_000
    deaths = 0.0004 + 0.00003 * 1.095 ** np.arange(121)
    table = np.minimum(np.concatenate([deaths, 1.9 * deaths]), 1)
    age, years = rng.integers(20, 66, n, i32), rng.integers(1, 36, n, i32)
    smoker = (rng.random(n) < 0.18).astype(u8)
    assured = 25_000.0 * rng.integers(2, 41, n)
    premium = assured * deaths[age + years // 3] * (1 + 0.9 * smoker)
    arrays = age, years, smoker, assured, premium, table, zeros(n, f64)
    return draft((n,), (128,), [*arrays, f64(0.035), f64(0.04), i32(n)])


def dimuon_mass(rng, large):
    n = 24_000_000 if large else 150_000
    muons = np.empty((2 * n, 4), f32)
    muons[:, 0] = 3 + 9 * rng.standard_gamma(4, 2 * n, f32)
    muons[:, 1] = 1.3 * rng.standard_normal(2 * n, f32)
    muons[:, 2] = uniform(rng, 2 * n, -np.pi, np.pi)
    words = muons.view(i32)  # The last field of each record is an integer.
    words[::2, 3] = 2 * rng.integers(0, 2, n, i32) - 1
    words[1::2, 3] = words[::2, 3] * np.where(rng.random(n) < 0.85, -1, 1)
    return draft((n,), (256,), [words.ravel(), zeros(n), f32(20), f32(2.4), i32(n)])


def turbine_wakes(rng, large):
    turbines, cases = (175, 52_560) if large else (80, 200)
    row, column = np.divmod(np.arange(turbines), 10)
    east = (700 * column + 90 * row).astype(f32) + uniform(rng, turbines, -40, 40)
    north = (650 * row).astype(f32) + uniform(rng, turbines, -40, 40)
    wind = uniform(rng, cases, 0, 360), (10 * rng.weibull(2.2, cases)).astype(f32)
    arrays = east, north, *wind, zeros(turbines * cases)
    args = [*arrays, f32(60), f32(0.8), f32(0.05), i32(turbines), i32(cases)]
    return draft((turbines, cases), (16, 8), args)


def flash_drum(rng, large):
    n = 5_000_000 if large else 14_000
    feeds = rng.uniform(280, 380, n), rng.uniform(5, 50, n), rng.dirichlet([6, 2, 2, 2, 2, 3], n)
    critical_temperature = np.array([190.6, 305.3, 369.8, 425.1, 469.7, 617.7])
    critical_pressure = np.array([45.99, 48.72, 42.48, 37.96, 33.70, 21.10])
    acentric = np.array([0.012, 0.100, 0.152, 0.200, 0.252, 0.492])
    arrays = [each.ravel() for each in (*feeds, critical_temperature, critical_pressure, acentric)]
    return draft((n,), (64,), [*arrays, zeros(n, f64), i32(n)])


def ecg_baseline(rng, large):
    samples, leads, rate = 3_600_000 if large else 15_000, 12, 250
    time = np.arange(samples) / rate
    beat = time % 0.85
    wave = 1000 * np.exp(-(((beat - 0.25) / 0.015) ** 2))
    wave += 250 * np.exp(-(((beat - 0.52) / 0.06) ** 2))
    drift = 200 * np.sin(1.6 * time)
    signals = [
        (gain * wave + drift + rng.normal(0, 12, samples)).astype(i16)
        for gain in rng.uniform(-0.8, 1.5, leads)
    ]
    arrays = np.concatenate(signals), zeros(samples * leads, i16)
    return draft((samples, leads), (128, 1), [*arrays, i32(samples), i32(leads), i32(rate // 2)])

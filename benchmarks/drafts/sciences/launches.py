"""Twelve first drafts from the natural sciences and engineering."""

import numpy as np
from cases import f32, i32, uniform
from drafts import draft, noise, zeros

u8, u32, f64 = np.uint8, np.uint32, np.float64


def ct_backproject(rng, large):
    size, angles, bins = (768, 720, 1088) if large else (80, 60, 116)
    arrays = uniform(rng, angles * bins, -0.5, 1), zeros(size * size)
    return draft((size, size), (16, 16), [*arrays, i32(size), i32(angles), i32(bins)])


def rain_map(rng, large):
    rows, cols, gauges, cell = (1200, 1500, 250, 100) if large else (200, 250, 60, 100)
    places = uniform(rng, gauges, 0, cols * cell), uniform(rng, gauges, 0, rows * cell)
    rain = uniform(rng, gauges, 0, 40)
    rain[rng.random(gauges) < 0.05] = -9999
    args = [*places, rain, zeros(rows * cols), i32(gauges), i32(rows), i32(cols), f32(cell)]
    return draft((rows, cols), (8, 8), args)


def stress_envelope(rng, large):
    elements, cases, combos = (800_000, 8, 48) if large else (15_000, 8, 24)
    arrays = uniform(rng, cases * elements * 6, -40, 40), uniform(rng, combos * cases, 0, 1.5)
    args = [*arrays, zeros(elements), i32(elements), i32(cases), i32(combos)]
    return draft((elements,), (128,), args)


def hardy_weinberg(rng, large):
    snps, people = (60_000, 2504) if large else (2000, 1092)
    calls = np.repeat(np.array([0, 1, 2, -1], np.int8), [123, 106, 23, 4])
    arrays = calls[noise(rng, snps * people, u8)], zeros(snps), zeros(snps)
    return draft((snps,), (64,), [*arrays, i32(snps), i32(people)])


def structure_factors(rng, large):
    top, atoms = (30, 2500) if large else (8, 180)
    hkl = np.mgrid[-top : top + 1, -top : top + 1, 1 : top + 1].reshape(3, -1).T
    n = len(hkl)
    columns = [uniform(rng, atoms) for _ in range(3)]
    columns += [rng.choice(np.array([6, 7, 8], f32), atoms), uniform(rng, atoms, 10, 40)]
    arrays = hkl.astype(i32).ravel(), np.column_stack(columns).ravel(), zeros(n), zeros(n)
    cell = f32(1.9 * top), f32(2.1 * top), f32(2.4 * top)
    return draft((n,), (64,), [*arrays, i32(n), i32(atoms), *cell])


def forest_fire(rng, large):
    w, h = (10_000, 8000) if large else (1200, 1000)
    states = np.repeat(np.arange(4, dtype=u8), [60, 170, 10, 16])
    arrays = states[noise(rng, w * h, u8)], noise(rng, w * h, u8), zeros(w * h, u8)
    return draft((w, h), (16, 16), [*arrays, i32(w), i32(h)])


def drug_levels(rng, large):
    patients, hours = 100_000 if large else 500, 168
    arrays = rng.uniform(50, 110, patients), rng.uniform(18, 35, patients)
    args = [*arrays, zeros(patients * hours, f64), f64(150), i32(patients), i32(hours)]
    return draft((patients,), (64,), args)


def inside_district(rng, large):
    points, vertices = (2_000_000, 600) if large else (50_000, 200)
    angle = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radius = 14_000 + 3000 * np.sin(5 * angle) + rng.uniform(-400, 400, vertices)
    ring = 20_000 + np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    arrays = rng.integers(0, 40_000, 2 * points, i32), ring.astype(i32).ravel(), zeros(points, u8)
    return draft((points,), (256,), [*arrays, u32(points), u32(vertices)])


def phase_field(rng, large):
    n = 320 if large else 100
    arrays = uniform(rng, n**3, -0.1, 0.1), zeros(n**3)
    return draft((n, n, n), (8, 8, 4), [*arrays, i32(n), f32(1), f32(0.05), f32(0.5), f32(1)])


def maxcut_phase(rng, large):
    qubits = 24 if large else 15
    n, edges = 2**qubits, 3 * qubits
    state = [uniform(rng, n, -1, 1) * f32((1.5 / n) ** 0.5) for _ in range(2)]
    pairs = np.array(np.triu_indices(qubits, 1), i32)
    chosen = rng.choice(pairs.shape[1], edges, replace=False)
    graph = pairs[0][chosen], pairs[1][chosen], uniform(rng, edges)
    return draft((n,), None, [*state, *graph, i32(edges), f32(0.4)])


def pipe_friction(rng, large):
    n = 18_000_000 if large else 60_000
    arrays = uniform(rng, n, 1e-4, 0.05), uniform(rng, n, 0.15, 0.6), uniform(rng, n, 20, 500)
    return draft((n,), (256,), [*arrays, zeros(n), f32(1.5e-4), i32(n)])


def commuter_trips(rng, large):
    zones = 4200 if large else 900
    people = uniform(rng, zones, 200, 3000), uniform(rng, zones, 50, 5000)
    arrays = uniform(rng, zones * zones, 3, 90), zeros(zones * zones)
    return draft((zones,), (32,), [*people, *arrays, f32(0.08), i32(zones)])

"""Twelve first drafts, each with rivals in `../tuned`.

The rivals keep the order of the arithmetic, but assume that sizes divide evenly and that buffers
are aligned and apart; a transformation may not.
"""

import numpy as np
from cases import f32, i32, uniform
from drafts import draft, noise


def tiles(n):
    return {f"R{r}": ((n // r, n // r), (16, 16), f"-DR={r}") for r in (2, 4, 8)}


def ahead(n):
    return {f"U{u}": ((n,), (32,), f"-DU={u}") for u in (2, 8, 16)}


def wide(n, *more):
    return {f"W{w}": ((n // w, *more), None, f"-DW={w}") for w in (2, 4, 8, 16)}


def dense_layer(rng, large, n=None):
    n = n or (2048 if large else 256)
    arrays = [uniform(rng, count, -1, 1) for count in (n * n, n * n, n, n * n)]
    return draft((n, n), (16, 16), [*arrays, i32(n), i32(n), i32(n)], **tiles(n))


def pair_distances(rng, large, n=None):
    n = n or (4096 if large else 512)
    return draft(
        (n, n),
        (16, 16),
        [uniform(rng, n * 128), np.zeros(n * n, f32), i32(n), i32(128)],
        **tiles(n),
    )


def column_totals(rng, large, n=None):
    n = n or (8192 if large else 2048)
    args = [uniform(rng, n * n), np.zeros(n, f32), np.zeros(n, f32), i32(n), i32(n)]
    return draft(
        (n,), (256,), args, **{f"G{g}": ((n // 32 * g,), (g,), f"-DG={g}") for g in (128, 256)}
    )


def row_scores(rng, large):
    n = 8192 if large else 2048
    return draft(
        (n,),
        (256,),
        [uniform(rng, n * n), uniform(rng, n), uniform(rng, n), i32(n), i32(n)],
        **ahead(n),
    )


def smooth_rows(rng, large):
    n = 4096 if large else 2048
    return draft(
        (n,),
        (128,),
        [uniform(rng, n * n), np.zeros(n * n, f32), f32(0.9), i32(n), i32(n)],
        **ahead(n),
    )


def crossfade(rng, large):
    n = 8192 if large else 2048
    args = [
        uniform(rng, n * n),
        uniform(rng, n * n),
        np.zeros(n * n, f32),
        f32(0.3),
        i32(n),
        i32(n),
    ]
    return draft((n, n), None, args, **wide(n, n))


def quarter_turn(rng, large, n=None):
    n = n or (8192 if large else 2048)
    args = [noise(rng, n * n, np.uint32), np.zeros(n * n, np.uint32), i32(n), i32(n)]
    return draft((n, n), (16, 16), args, tiled=((n, n // 4), (32, 8), ""))


def box_blur(rng, large):
    n = 8192 if large else 768
    rivals = {
        f"W{w}R{r}": ((n // w, n // r), None, f"-DW={w} -DR={r}")
        for w in (2, 4, 16)
        for r in (4, 8)
    }
    return draft(
        (n, n),
        (16, 16),
        [uniform(rng, n * n), np.zeros(n * n, f32), i32(n), i32(n), i32(3)],
        **rivals,
    )


def erode(rng, large):
    n = 16384 if large else 2048
    args = [noise(rng, n * n, np.uint8), np.zeros(n * n, np.uint8), i32(n), i32(n)]
    return draft((n, n), None, args, shuffled=((n // 16, n), None, ""))


def tint(rng, large):
    n = 1 << (26 if large else 22)
    args = [noise(rng, 3 * n, np.uint8), np.zeros(3 * n, np.uint8), i32(n)]
    return draft((n,), None, args, shuffled=((n // 16,), None, ""))


def lighting(rng, large):
    n = 1 << (22 if large else 16)
    args = [
        uniform(rng, 4 * n),
        uniform(rng, 4 * n),
        uniform(rng, 4 * 128),
        np.zeros(n, f32),
        i32(128),
    ]
    return draft((n,), None, args, **wide(n))


def count_levels(rng, large, n=None):
    n = n or (1 << (26 if large else 21))
    args = [noise(rng, n, np.uint8), np.zeros(256, np.uint32), i32(n)]
    return draft((n,), None, args, **{f"R{r}": ((n // r,), (256,), f"-DR={r}") for r in (16, 64)})

"""The benchmark suite: ordinary kernels, their launches, and hand-tuned rivals.

`CASES[name](rng, large)` gives a `Case`. `large` picks sizes that fill a data-centre GPU.
A rival is a model-written rewrite of the kernel. It may assume that sizes divide evenly and
that buffers are aligned; a transformation may not.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyopencl as cl

HERE = Path(__file__).parent
i32, f32 = np.int32, np.float32


@dataclass
class Scratch:
    """An uninitialised global buffer."""

    nbytes: int


@dataclass
class Launch:
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    args: list
    options: str = ""


@dataclass
class Case:
    family: str  # widen, pad or pool
    launch: Launch
    rivals: dict[str, Launch] = field(default_factory=dict)
    run_time_sizes: str = ""  # options that size its arrays by an argument, which takes the pool


CASES: dict[str, Callable[[np.random.Generator, bool], Case]] = {}


def case(make):
    CASES[make.__name__] = make
    return make


def original_source(name: str) -> str:
    return (HERE / "kernels" / f"{name}.cl").read_text()


def rival_source(name: str, family: str) -> str:
    header = (HERE / "tuned" / "wide.h").read_text() if family == "widen" else ""
    return header + (HERE / "tuned" / f"{name}.cl").read_text()


def uniform(rng, n, low=0.0, high=1.0):
    return rng.random(n, dtype=f32) * f32(high - low) + f32(low)


def widened(size, *args):
    rivals = {
        f"x{w}": Launch((size[0] // w, *size[1:]), None, list(args), f"-DW={w}")
        for w in (2, 4, 8, 16)
    }
    return Case("widen", Launch(size, None, list(args)), rivals)


def padded(size, group, *args):
    launch = Launch(size, group, list(args))
    return Case("pad", launch, {"padded": launch})


@case
def saxpy(rng, large):
    n = 1 << (26 if large else 22)
    return widened((n,), uniform(rng, n), uniform(rng, n), f32(2.5), i32(n))


@case
def brighten(rng, large):
    n = 1 << (28 if large else 24)
    pixels = rng.integers(0, 256, n, dtype=np.uint8)
    return widened((n,), pixels, np.zeros_like(pixels), i32(300), i32(-20), i32(n))


@case
def black_scholes(rng, large):
    n = 1 << (25 if large else 20)
    quotes = uniform(rng, n, 5, 30), uniform(rng, n, 1, 100), uniform(rng, n, 0.25, 10)
    return widened((n,), *quotes, np.zeros(n, f32), f32(0.02), f32(0.3))


@case
def mandelbrot(rng, large):
    n = 4096 if large else 512
    return widened((n, n), np.zeros(n * n, i32), i32(n), f32(2.5 / n), i32(256))


@case
def nbody(rng, large):
    n = 1 << (18 if large else 12)
    bodies = [uniform(rng, n) for _ in range(3)]
    return widened((n,), *bodies, np.zeros(n, f32), np.zeros(n, f32), i32(n))


@case
def matmul(rng, large):
    n = 4096 if large else 384
    return widened((n, n), uniform(rng, n * n), uniform(rng, n * n), np.zeros(n * n, f32), i32(n))


@case
def heat(rng, large):
    n = 8192 if large else 2048
    return widened((n, n), uniform(rng, n * n), uniform(rng, n * n), i32(n), i32(n))


@case
def fir(rng, large):
    n = 1 << (24 if large else 19)
    return widened((n,), uniform(rng, n + 63), uniform(rng, 63), np.zeros(n, f32), i32(63))


@case
def stretch_key(rng, large):
    n = 1 << (24 if large else 18)
    return widened((n,), rng.integers(0, 1 << 32, n, dtype=np.uint32), np.uint32(100))


@case
def transpose(rng, large):
    n = 8192 if large else 1024
    return padded((n, n // 4), (32, 8), uniform(rng, n * n), np.zeros(n * n, f32), i32(n))


@case
def transpose_flat(rng, large):
    n = 8192 if large else 1024
    args = uniform(rng, n * n), np.zeros(n * n, f32), i32(n)
    plain, wider = (
        Launch((n, n // 4), (32, 8), [*args, cl.LocalMemory(128 * w)]) for w in (32, 33)
    )
    return Case("pad", plain, {"padded": wider})


@case
def gram(rng, large):
    n = 4096 if large else 256
    args = [uniform(rng, n * n), uniform(rng, n * n), np.zeros(n * n, f32), i32(n)]
    rivals = {f"+{p}": Launch((n, n), (32, 32), args, f"-DPAD={p}") for p in (1, 2, 4)}
    return Case("pad", Launch((n, n), (32, 32), args), rivals)


@case
def scan(rng, large):
    n = 1 << (26 if large else 20)
    return padded((n // 2,), (256,), rng.integers(0, 100, n, dtype=i32), np.zeros(n, i32))


@case
def sort_rows(rng, large):
    rows = 1 << (20 if large else 14)
    return padded((rows,), (128,), uniform(rng, rows * 32))


def pooled(items, item_bytes, args, options=""):
    """Rivals with contiguous or interleaved stacks, one per work-item or reused."""
    return {
        f"stride {stride}, {slots} stacks": Launch(
            (slots,), (128,), [*args, Scratch(slots * item_bytes)], f"-DSTRIDE={stride} {options}"
        )
        for stride in (1, 128)
        for slots in (items, items // 8, items // 32)
    }


@case
def tridiagonal(rng, large):
    columns, levels = 1 << (20 if large else 14), 96
    args = [uniform(rng, columns * levels), uniform(rng, columns), i32(levels), i32(columns)]
    rivals = pooled(columns, 8 * levels, args)
    return Case("pool", Launch((columns,), (128,), args), rivals, "-DMAX_LEVELS=levels")


@case
def edit_distance(rng, large):
    count, length = 1 << (20 if large else 13), 48
    words, query = (rng.integers(0, 4, n, dtype=np.uint8) for n in (count * length, length))
    args = [words, query, np.zeros(count, i32), i32(length), i32(count)]
    item_bytes = 4 * (length + 1)
    rivals = pooled(count, item_bytes, args, "-DSPACE=__global -DSLOT=get_global_id")
    rivals["in local memory"] = Launch(
        (count,),
        (128,),
        [*args, cl.LocalMemory(128 * item_bytes)],
        "-DSTRIDE=128 -DSPACE=__local -DSLOT=get_local_id",
    )
    return Case("pool", Launch((count,), (128,), args), rivals, "-DMAX_LEN=len")

"""Time the standard passes on published kernels: `python corpus_times.py [PATTERN]`.

The pattern is for `UNIT:KERNEL`. Arguments are guessed from their names, so some kernels crash or
write nothing, and are left out. Sides are 256 on a CPU, where each process has one thread, and
2,048 on a GPU, where the processes take turns.
"""

import fcntl
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import isqrt, prod
from pathlib import Path
from statistics import geometric_mean, median

import corpus
import numpy as np
import pyopencl as cl
from cltrans.transforms.pad.analyse.assumptions import required_shape
from corpus_runs import Capture, differing, numbers, read_back
from measure import profiling_queue

import cltrans
from cltrans import toolkit as tk
from cltrans.analysis.groups import grid_rank
from cltrans.syntax import types as t

GROUPS = {1: (128,), 2: (16, 16), 3: (16, 16, 1)}
DEPTH, SMALL = 4, 3
SIDES = r"width|height|pitch|stride|rows|cols|(^|_)[nid]?[wh]$|^(n|size_?|dim_?)[xy]$|^(wd|ht)$"
PATIENCE = 25  # seconds for one kernel


def side_of(grid: tuple[int, ...]) -> int:
    return isqrt(prod(grid[:2]))


@contextmanager
def turn_on(queue: cl.CommandQueue) -> Iterator[None]:
    with Path(__file__).open() as lock:
        if queue.device.type & cl.device_type.GPU:
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def integer(name: str, grid: tuple[int, ...]) -> int:
    if re.search(r"depth|^nz$", name):
        return DEPTH if len(grid) == 3 else 1
    if re.search(SIDES, name):
        return side_of(grid)
    return grid[0] if re.search(r"size|count|len|^n$|num|pixels", name) else SMALL


def argument(symbol: tk.Variable, grid: tuple[int, ...], context: cl.Context, rng) -> tuple:
    """The value, and what it holds at first if the kernel may write it."""
    type_, copied = symbol.type, cl.mem_flags.COPY_HOST_PTR
    if isinstance(type_, t.Pointer) and type_.space == "local":
        return cl.LocalMemory(16384), None
    if isinstance(type_, t.Pointer):
        count = 1024 if type_.space == "constant" else max(5 * side_of(grid) ** 2, 2 * prod(grid))
        host = numbers(type_.target, count, rng)
        return cl.Buffer(context, copied, hostbuf=host), host
    if getattr(type_, "name", "").startswith("image"):
        shape = (side_of(grid),) * 2 + (DEPTH,) * ("3d" in type_.name)
        host = numbers(t.FLOAT, 4 * prod(shape), rng)
        form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        return cl.create_image(context, copied, form, shape, hostbuf=host), host
    value = numbers(type_, 1, rng)
    if t.is_integer(t.element_of(type_)):
        value[:] = np.array(integer(symbol.name.lower(), grid)).astype(value.dtype)
    return value.tobytes(), None


def verdict(queue: cl.CommandQueue, program: cltrans.Program, name: str) -> str:
    """The speed-up and the entry, or a word on why there is none."""
    function = Capture.analyses.module.functions[name]
    functions = Capture.analyses.call_graph.reachable(function)
    side, rank = 2048 if queue.device.type & cl.device_type.GPU else 256, grid_rank(functions)
    grid = (side, side, DEPTH)[:rank] if rank > 1 else (side * side,)
    group = GROUPS[rank] if tk.sees_groups(functions) else None
    group = (required_shape(function, Capture.analyses) or group or ())[: len(grid)] or None
    ours, rng = cltrans.Kernel(program, name), np.random.default_rng(1)
    made = [argument(p.symbol, grid, queue.context, rng) for p in function.parameters]
    values, arrays = [value for value, _ in made], [x for x in made if x[1] is not None]
    if not (variant := ours.choose(queue, grid, group, values).variant).stages:
        return "unchanged"

    copied, buffers = cl.mem_flags.COPY_HOST_PTR, (x for x in arrays if isinstance(x[0], cl.Buffer))
    firsts = [(value, cl.Buffer(queue.context, copied, hostbuf=host)) for value, host in buffers]

    def seconds(kernel: cl.Kernel) -> float:
        for value, first in firsts:
            cl.enqueue_copy(queue, value, first)
        (event := kernel(queue, grid, group, *values)).wait()
        return (event.profile.end - event.profile.start) * 1e-9

    def results(kernel: cl.Kernel) -> list[np.ndarray]:
        with turn_on(queue):
            seconds(kernel)
        return [read_back(queue, value, host) for value, host in arrays]

    expected = results(original := cl.Kernel(program, name))
    if all(x.tobytes() == host.tobytes() for x, (_, host) in zip(expected, arrays, strict=True)):
        return "idle"
    pairs = zip(expected, results(ours), strict=True)
    differs = any(a.tobytes() != b.tobytes() and differing(a, b) for a, b in pairs)
    with turn_on(queue):
        rounds, end = [], time.monotonic() + 0.2
        while len(rounds) < 3 or (len(rounds) < 15 and time.monotonic() < end):
            rounds.append((seconds(original), seconds(ours)))
    before, after = map(median, zip(*rounds, strict=True))
    return f"{before / after:.3g} {before * 1e3:.3f} ms {variant.entry}" + " DIFFERS" * differs


def in_child(unit_name: str, pattern: str, *done: str) -> None:
    unit = next(unit for unit in corpus.load() if unit.name == unit_name)
    queue, options = profiling_queue(), list(unit.options)
    plans = cltrans.transform(unit.path, [Capture()], options=options, target=queue.device).plans
    names = [x for x in plans if x not in done and re.search(pattern, f"{unit_name}:{x}")]
    program = cltrans.Program(queue.context, unit.path).build(options) if names else None
    for name in names:
        print("@", name, "failed", flush=True)  # unless a later line says otherwise
        signal.alarm(PATIENCE)
        print("@", name, verdict(queue, program, name), flush=True)


def of_unit(unit_name: str, pattern: str) -> dict[str, str]:
    """In a process that starts again after a kernel has ended it."""
    found: dict[str, str] = {}
    settings = os.environ | {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_AFFINITY": "0"}
    while True:
        command = [sys.executable, __file__, "--child", unit_name, pattern, *found]
        done = subprocess.run(command, capture_output=True, env=settings, errors="replace")
        found |= (new := dict(re.findall(r"(?m)^@ (\w+) (.*)", done.stdout)))
        if not (done.returncode and new):
            return {f"{unit_name}:{name}": text for name, text in found.items()}


def main(pattern: str = "") -> None:
    units = [x.name for x in corpus.load() if re.search(pattern.partition(":")[0], x.name)]
    gains: dict[str, float] = {}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for found in pool.map(lambda name: of_unit(name, pattern), units):
            for label, text in found.items():
                print(f"{label:70} {text}", flush=True)
                if text not in ("failed", "idle"):
                    gains[label] = 1 if text == "unchanged" else float(text.split()[0])
    worst = ", ".join(f"{x} {gains[x]:.2f}x" for x in sorted(gains, key=gains.__getitem__)[:5])
    print(f"{len(gains)} kernels, geometric mean {geometric_mean(gains.values()):.2f}x; {worst}")


if __name__ == "__main__":
    in_child(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main(*sys.argv[1:])

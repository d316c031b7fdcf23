"""Time the standard passes on published kernels: `python corpus_times.py [PATTERN]`.

The pattern is for `UNIT:KERNEL`. Arguments are guessed from their names, so some originals crash,
take too long or write nothing, and are left out. Sides are 256 on a CPU, where each process has one
thread, and 2,048 on a GPU, where the processes take turns for the timed launches.
"""

import fcntl
import os
import re
import signal
import subprocess
import sys
import time
from collections import ChainMap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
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
PATIENCE, FIRST_LAUNCH = 60, 4  # seconds
SHIFTS = 4096
END = "@@\n"  # of a unit


def side_of(grid: tuple[int, ...]) -> int:
    return isqrt(prod(grid[:2]))


@contextmanager
def turn_on(queue: cl.CommandQueue) -> Iterator[None]:
    """The wait for a turn does not count against a kernel's time."""
    with Path(__file__).open() as lock:
        if queue.device.type & cl.device_type.GPU:
            signal.alarm(0)
            fcntl.flock(lock, fcntl.LOCK_EX)
        signal.alarm(PATIENCE)
        yield


def integer(name: str, grid: tuple[int, ...]) -> int:
    if re.search(r"depth|^nz$", name):
        return DEPTH if len(grid) == 3 else 1
    if re.search(SIDES, name):
        return side_of(grid)
    return grid[0] if re.search(r"size|count|len|^n$|num|pixels", name) else SMALL


@cache
def stock(element: t.Type, count: int) -> np.ndarray:
    return numbers(element, count + SHIFTS, np.random.default_rng(1))


def data(type_: t.Type, count: int, rng) -> np.ndarray:
    """Drawing so many numbers anew would take longer than all the launches."""
    element = t.element_of(type_)
    if not isinstance(element, t.Scalar):
        return numbers(type_, count, rng)
    count *= type_.size // element.size
    return stock(element.plain, count)[rng.integers(SHIFTS) :][:count]


def argument(symbol: tk.Variable, grid: tuple[int, ...], context: cl.Context, rng) -> tuple:
    """The value, and what it should hold at first if the kernel may write it."""
    type_, flags = symbol.type, cl.mem_flags.READ_WRITE
    if isinstance(type_, t.Pointer) and type_.space == "local":
        return cl.LocalMemory(16384), None
    if isinstance(type_, t.Pointer):
        count = 1024 if type_.space == "constant" else max(5 * side_of(grid) ** 2, 2 * prod(grid))
        host = data(type_.target, count, rng)
        return cl.Buffer(context, flags, host.nbytes), host
    if getattr(type_, "name", "").startswith("image"):
        shape = (side_of(grid),) * 2 + (DEPTH,) * ("3d" in type_.name)
        form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        return cl.create_image(context, flags, form, shape), data(t.FLOAT, 4 * prod(shape), rng)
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

    def seconds(kernel: cl.Kernel) -> float:
        for value, first in firsts:
            cl.enqueue_copy(queue, value, first)
        (event := kernel(queue, grid, group, *values)).wait()
        return (event.profile.end - event.profile.start) * 1e-9

    def results(kernel: cl.Kernel) -> list[np.ndarray]:
        for value, host in (each for each in arrays if isinstance(each[0], cl.Image)):
            cl.enqueue_copy(queue, value, host, origin=(0,) * len(value.shape), region=value.shape)
        seconds(kernel)
        return [read_back(queue, value, host) for value, host in arrays]

    copied, buffers = cl.mem_flags.COPY_HOST_PTR, (x for x in arrays if isinstance(x[0], cl.Buffer))
    firsts = [(value, cl.Buffer(queue.context, copied, hostbuf=host)) for value, host in buffers]
    signal.alarm(FIRST_LAUNCH)
    expected = results(original := cl.Kernel(program, name))
    signal.alarm(PATIENCE)
    if all(is_same(x, host) for x, (_, host) in zip(expected, arrays, strict=True)):
        return "idle"
    print("@", name, "FAILS", variant.entry, flush=True)
    found = results(ours)
    with turn_on(queue):
        rounds, end = [], time.monotonic() + 0.2
        while len(rounds) < 3 or (len(rounds) < 15 and time.monotonic() < end):
            rounds.append((seconds(original), seconds(ours)))
    pairs = (each for each in zip(expected, found, strict=True) if not is_same(*each))
    faults = "".join(f" DIFFERS{fault}" for each in pairs if (fault := differing(*each)))
    if faults and not all(map(is_same, expected, results(original))):
        faults = " (the original races)"
    before, after = map(median, zip(*rounds, strict=True))
    return f"{before / after:.3g} {before * 1e3:.3f} ms {variant.entry}{faults}"


def is_same(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first.view(np.uint8), second.view(np.uint8))


def in_child(pattern: str) -> None:
    """Each line of its input names a unit, and then the kernels to skip."""
    queue, units = profiling_queue(), {unit.name: unit for unit in corpus.load()}
    for unit_name, *done in map(str.split, sys.stdin):
        path, options = units[unit_name].path, list(units[unit_name].options)
        plans = cltrans.transform(path, [Capture()], options=options, target=queue.device).plans
        names = [x for x in plans if x not in done and re.search(pattern, f"{unit_name}:{x}")]
        program = cltrans.Program(queue.context, path).build(options) if names else None
        for name in names:
            print("@", name, "unusable", flush=True)  # unless a later line says otherwise
            signal.alarm(PATIENCE)
            print("@", name, verdict(queue, program, name), flush=True)
        signal.alarm(0)
        print(END, end="", flush=True)


def verdicts(units: Iterator[str], pattern: str) -> dict[str, str]:
    """From a process that starts again after a kernel has ended it."""
    command = [sys.executable, __file__, "--child", pattern]
    settings = os.environ | {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_AFFINITY": "0"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    found, child = dict[str, str](), None
    for unit in units:
        own: dict[str, str] = {}
        while True:
            child = child or subprocess.Popen(command, **pipes, env=settings, errors="replace")
            print(unit, *own, file=child.stdin, flush=True)
            said = ""
            while not said.endswith(END) and (line := child.stdout.readline()):
                said += line
            own |= (new := dict(re.findall(r"(?m)^@ (\w+) (.*)", said)))
            if said.endswith(END):
                break
            child.wait()
            child = None
            if not new:
                break
        for name, text in own.items():
            print(f"{f'{unit}:{name}':70} {text}", flush=True)
            found[f"{unit}:{name}"] = text
    return found


def main(pattern: str = "") -> None:
    units = [x for x in corpus.load() if re.search(pattern.partition(":")[0], x.name)]
    names = iter([x.name for x in sorted(units, key=lambda x: -x.path.stat().st_size)])
    with ThreadPoolExecutor(jobs := len(os.sched_getaffinity(0))) as pool:
        found = ChainMap(*pool.map(lambda _: verdicts(names, pattern), range(jobs)))
    gains = {
        label: 1 if text == "unchanged" else float(text.split()[0])
        for label, text in found.items()
        if not text.startswith(("unusable", "idle", "FAILS"))
    }
    worst = ", ".join(f"{x} {gains[x]:.2f}x" for x in sorted(gains, key=gains.__getitem__)[:5])
    print(f"{len(gains)} kernels, geometric mean {geometric_mean(gains.values()):.2f}x; {worst}")


if __name__ == "__main__":
    in_child(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main(*sys.argv[1:])

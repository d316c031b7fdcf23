"""What cltrans adds to pyopencl's host time, for a launch and for a warm build."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from statistics import median

import numpy as np
import pyopencl as cl
from cases import CASES, original_source
from measure import shared_context

import cltrans

ROUNDS, CALLS = 60, 100
SOURCE_BYTES = 100_000
FRESH_PROCESS = """
import sys, time, pyopencl as cl, cltrans, cltrans.transforms
context, text, kind = cl.create_some_context(False), sys.stdin.read(), cltrans.Program
cl.Program(context, "kernel void k(void) {}").build()
start = time.perf_counter()
(kind if sys.argv[1] == "ours" else cl.Program)(context, text).build()
print(time.perf_counter() - start)
"""


def microseconds(queue, *launchers):
    """The median for each. A gate holds the kernels back, so that they take no core meanwhile."""
    samples = [[] for _ in launchers]
    for turn in range(ROUNDS):
        for launch, own in zip(launchers, samples, strict=True):
            gate = cl.UserEvent(queue.context)
            cl.enqueue_barrier(queue, [gate])
            start = time.perf_counter()
            for call in range(CALLS):
                launch(turn * CALLS + call)
            own.append((time.perf_counter() - start) / CALLS * 1e6)
            gate.set_status(cl.command_execution_status.COMPLETE)
            queue.finish()
    return [median(each) for each in samples]


def launches(queue, name, passes, grid, group, dtypes):
    source, options = original_source(name), ""
    given = CASES[name](np.random.default_rng(1), False).launch.args
    args = [
        cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a)
        if isinstance(a, np.ndarray)
        else a
        for a in given
    ]
    programs = [
        cl.Program(queue.context, source).build(options),
        cltrans.Program(queue.context, source, passes).build(options),
    ]

    def held(program, is_typed=False):
        kernel = getattr(program, name)
        if is_typed:
            kernel.set_scalar_arg_dtypes(dtypes)
        return kernel

    def calling(kernel):
        return lambda _: kernel(queue, grid, group, *args)

    def retrieving(program):
        return lambda _: getattr(program, name)(queue, grid, group, *args)

    def growing(kernel):
        return lambda n: kernel(queue, (64 + n,), (1,), *args)  # PoCL compiles each local size

    ways = {
        "kept": [calling(held(each)) for each in programs],
        "kept, with set_scalar_arg_dtypes": [calling(held(each, True)) for each in programs],
        "program.NAME(...)": [retrieving(each) for each in programs],
    }
    if name == "saxpy":
        ways["kept, a new grid every time"] = [growing(held(each)) for each in programs]
    entry = held(programs[1]).choose(queue, grid, group, args)[0].entry
    for way, launchers in ways.items():
        plain, ours = microseconds(queue, *launchers)
        print(f"{entry:22}{way:34}{plain:7.1f} us {ours:7.1f} us {ours - plain:+7.1f}", flush=True)


def large_source():
    texts, names = [], ["saxpy", "black_scholes", "mandelbrot", "heat", "fir", "stretch_key"]
    while sum(map(len, texts)) < SOURCE_BYTES:
        for name in names:
            text, number = original_source(name), len(texts)
            for word in (name, "normal_cdf", "scramble"):
                text = text.replace(f"{word}(", f"{word}_{number}(")
            texts.append(text)
    return "\n".join(texts)


def builds(context):
    source = large_source()
    result = cltrans.Program(context, source).build().result

    def seconds(kind, text):
        start = time.perf_counter()
        kind(context, text).build()
        return time.perf_counter() - start

    def fresh(kind, text):
        command = [sys.executable, "-W", "ignore", "-c", FRESH_PROCESS, kind]
        return float(subprocess.check_output(command, input=text, text=True))

    print(f"{len(source):,} bytes, {len(result.plans)} kernels, {len(result.source):,} bytes out")
    for label, timer, kinds, count in (
        ("in one process", seconds, (cl.Program, cltrans.Program), 21),
        ("the first of a process", fresh, ("plain", "ours"), 11),
    ):
        pairs = [(timer(kinds[0], result.source), timer(kinds[1], source)) for _ in range(count)]
        plain, added = median(a for a, _ in pairs), median(b - a for a, b in pairs)
        print(f"warm build, {label:24}{plain * 1e3:7.1f} ms {added * 1e3:+7.1f}", flush=True)


def main():
    warnings.simplefilter("ignore")
    queue = cl.CommandQueue(shared_context())
    print(queue.device.name, "|", queue.device.platform.version)
    f32, i32 = np.float32, np.int32
    launches(queue, "saxpy", ["widen:width=4"], (64,), None, [None, None, f32, i32])
    launches(queue, "edit_distance", ["pool:placement=global"], (1,), None, [None] * 3 + [i32] * 2)
    pad = ["pad:banks=32,local_size=32x8"]
    launches(queue, "transpose_flat", pad, (32, 8), (32, 8), [None, None, i32, None])
    with tempfile.TemporaryDirectory() as os.environ["CLTRANS_CACHE_DIR"]:
        builds(queue.context)


if __name__ == "__main__":
    main()

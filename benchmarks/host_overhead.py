"""What cltrans adds to pyopencl's host time, for a launch and for a warm build."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from statistics import median

import numpy as np
import pyopencl as cl
from cases import CASES, original_source
from measure import shared_context

import cltrans
from cltrans import toolkit as tk

ROUNDS, CALLS = 60, 100
SOURCE_BYTES = 100_000
ADD = "kernel void add(global int *a, global int *b, global int *c) { *a = *b + *c; }"
FRESH_PROCESS = """
import sys, time, pyopencl as cl, cltrans, cltrans.transforms
context, text, kind = cl.create_some_context(False), sys.stdin.read(), cltrans.Program
cl.Program(context, "kernel void k(void) {}").build()
start = time.perf_counter()
(kind if sys.argv[1] == "ours" else cl.Program)(context, text).build()
print(time.perf_counter() - start)
"""


def microseconds(queue, *launchers, clock=time.perf_counter, summary=median):
    """One call of each. A gate holds the kernels back, so that they take no core meanwhile."""
    samples = [[] for _ in launchers]
    for turn in range(ROUNDS):
        for launch, own in zip(launchers, samples, strict=True):
            gate = cl.UserEvent(queue.context)
            cl.enqueue_barrier(queue, [gate])
            start = clock()
            for call in range(CALLS):
                launch(turn * CALLS + call)
            own.append((clock() - start) / CALLS * 1e6)
            gate.set_status(cl.command_execution_status.COMPLETE)
            queue.finish()
    return [summary(each) for each in samples]


def show(what, way, plain, ours):
    print(f"{what:22}{way:34}{plain:7.1f} us {ours:7.1f} us {ours - plain:+7.1f}", flush=True)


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
        show(entry, way, *microseconds(queue, *launchers))


@dataclass(frozen=True)
class Copied(tk.Transformation):
    """Launches a copy of `add`: always, or only if its three buffers are apart."""

    name = "copied"
    checks: bool = False

    def transform_kernel(self, kernel, context):
        pairs = [(0, 1), (0, 2), (1, 2)] if self.checks else []
        requires = tuple(tk.formula("apart", *pair) for pair in pairs)
        context.add_variant(kernel, "add_copy", tk.Stage(requires))
        return kernel, tk.function(ADD.replace("add", "add_copy"))


def buffer_checks(queue):
    """What asking for buffers apart costs, as the least CPU time of the launching thread."""

    def new():
        return cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4)

    kernels = [cltrans.Program(queue.context, ADD, [Copied(c)]).build().add for c in (False, True)]
    kept = [new() for _ in range(3)]
    ways = {
        "the same buffers": lambda _: kept,
        "buffers that take turns": lambda n: kept[n % 3 :] + kept[: n % 3],
        "one new buffer every time": lambda _: [new(), *kept[1:]],
    }
    for way, buffers in ways.items():
        launchers = [lambda n, k=k, b=buffers: k(queue, (1,), None, *b(n)) for k in kernels]
        plain, ours = microseconds(queue, *launchers, clock=time.thread_time, summary=min)
        show("three buffers apart", way, plain, ours)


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
    buffer_checks(queue)
    with tempfile.TemporaryDirectory() as os.environ["CLTRANS_CACHE_DIR"]:
        builds(queue.context)


if __name__ == "__main__":
    main()

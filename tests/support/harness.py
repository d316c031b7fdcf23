"""Running an original and its transformed version side by side."""

import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyopencl as cl

import cltrans


class Part(NamedTuple):
    """An argument that is a sub-buffer: the array from this byte on."""

    array: np.ndarray
    start: int


PART_ALIGNMENT = 512  # suits every driver


class Pair:
    """One source, built plainly and through cltrans."""

    def __init__(self, queue, source, passes, options=None, target=None):
        self.queue = queue
        self.original = cl.Program(queue.context, source).build(options)
        self.program = cltrans.Program(queue.context, source, passes, target=target).build(options)
        self.result = self.program.result

    def check(self, name, grid, args, *, local=None, offset=None, ulps=0, falls_back=False):
        """Every buffer must come out bit for bit the same, or floats within `ulps`.

        The launch must take the first variant, or the last if it `falls_back`.
        """
        kernel = getattr(self.program, name)
        variants = self.result.plans[name].variants
        assert len(variants) > 1, [str(r) for r in self.result.remarks if r.kernel == name]
        chosen = kernel.choose(self.queue, grid, local, on_device(self.queue, args)[0], offset)[0]
        assert chosen is variants[-falls_back], f"{name}, grid {grid}, takes {chosen.entry}"
        expected = launch(self.queue, cl.Kernel(self.original, name), grid, args, local, offset)
        actual = launch(self.queue, kernel, grid, args, local, offset)
        for position, (want, got) in enumerate(zip(expected, actual, strict=True)):
            where = f"{name}, array {position}, grid {grid}, offset {offset}"
            if want.dtype.kind != "f":
                np.testing.assert_array_equal(got, want, where)
            elif ulps:
                step = ulps * np.finfo(want.dtype).eps
                scale = np.median(np.abs(want[np.isfinite(want)]))
                np.testing.assert_allclose(got, want, step, step * scale, err_msg=where)
            else:
                np.testing.assert_array_equal(_bits(got), _bits(want), where)
        return expected


def _bits(floats):
    return np.where(np.isnan(floats), np.nan, floats).view(f"u{floats.itemsize}")


def on_device(queue, args):
    """The arguments with buffers for arrays, and each array with its buffer."""
    whole = (arg.array if isinstance(arg, Part) else arg for arg in args)
    arrays = {id(each): each for each in whole if isinstance(each, np.ndarray)}
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = {key: cl.Buffer(queue.context, flags, hostbuf=arr) for key, arr in arrays.items()}

    def passed(arg):
        if isinstance(arg, Part):
            return buffers[id(arg.array)].get_sub_region(arg.start, arg.array.nbytes - arg.start)
        return buffers.get(id(arg), arg)

    return [passed(arg) for arg in args], list(zip(arrays.values(), buffers.values(), strict=True))


def launch(queue, kernel, grid, args, local=None, offset=None):
    """The arrays among `args`, as the kernel leaves them. One passed twice is one buffer."""
    passed, arrays = on_device(queue, args)
    kernel(queue, grid, local, *passed, global_offset=offset)
    results = [np.empty_like(array) for array, _ in arrays]
    for result, (_, buffer) in zip(results, arrays, strict=True):
        cl.enqueue_copy(queue, result, buffer)
    return results


@cache
def is_too_old(device):
    """PoCL from the wheel builds nothing on a processor that its LLVM does not know."""
    try:
        cl.Program(cl.Context([device]), "kernel void k(void) {}").build()
    except cl.RuntimeError as error:
        return "unknown target CPU" in str(error)
    return False


def oclgrind_queue():
    (platform,) = (p for p in cl.get_platforms() if p.name == "Oclgrind")
    return cl.CommandQueue(cl.Context(platform.get_devices()))


def assert_clean(oclgrind, script, *words, options=""):
    """The script prints "checked", and Oclgrind finds no invalid access and no race in it."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    settings = {"PYOPENCL_BUILD_OPTIONS": options, "PYOPENCL_NO_CACHE": "1", "PYTHONPATH": path}
    done = subprocess.run(
        [oclgrind, "--data-races", sys.executable, "-W", "ignore", script, *map(str, words)],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    # Oclgrind exits with 0 whatever it finds.
    findings = re.sub(r"\d+ warnings? generated.\n", "", done.stderr)
    assert (done.stdout, findings[:3000]) == ("checked\n", "")

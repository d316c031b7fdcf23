"""Time each original kernel against its hand-tuned rivals: `python measure.py [NAME...]`.

Choose the device with PYOPENCL_CTX. Times are medians of device events, the versions taking turns.
"""

import os
import sys
from functools import cache
from statistics import median

import numpy as np
import pyopencl as cl
from cases import CASES, Launch, Scratch, original_source, rival_source

os.environ.setdefault("POCL_AFFINITY", "1")  # unpinned, PoCL's times swing by half


class Run:
    """One built kernel with its own device copies of the arguments."""

    def __init__(self, queue, kernel, launch: Launch):
        self.queue, self.kernel, self.launch = queue, kernel, launch
        self.args = [self._on_device(arg) for arg in launch.args]
        self._inputs = {id(host): self._on_device(host) for host, _ in self._arrays()}

    def _on_device(self, arg):
        if isinstance(arg, np.ndarray):
            return cl.Buffer(self.queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=arg)
        if isinstance(arg, Scratch):
            return cl.Buffer(self.queue.context, cl.mem_flags.READ_WRITE, arg.nbytes)
        return arg

    def _arrays(self):
        pairs = zip(self.launch.args, self.args, strict=True)
        return [(host, buffer) for host, buffer in pairs if isinstance(host, np.ndarray)]

    def use_buffers_of(self, other: "Run") -> None:
        """Where a buffer lies can change a memory-bound kernel's time by a quarter."""
        theirs = {id(host): buffer for host, buffer in other._arrays()}
        pairs = zip(self.launch.args, self.args, strict=True)
        self.args = [theirs.get(id(host), mine) for host, mine in pairs]

    def seconds(self) -> float:
        """Restore the inputs, launch once, and give the device time."""
        for host, buffer in self._arrays():
            cl.enqueue_copy(self.queue, buffer, self._inputs[id(host)])
        event = self.kernel(self.queue, self.launch.global_size, self.launch.local_size, *self.args)
        event.wait()
        return (event.profile.end - event.profile.start) * 1e-9

    def outputs(self) -> list[np.ndarray]:
        results = [np.empty_like(host) for host, _ in self._arrays()]
        for result, (_, buffer) in zip(results, self._arrays(), strict=True):
            cl.enqueue_copy(self.queue, result, buffer)
        return results


def agree(expected, actual) -> bool:
    """Integers are equal; floats are within 1e-4 of the array's largest magnitude."""
    return all(
        np.abs(e - a).max() <= 1e-4 * np.abs(e).max() if e.dtype.kind == "f" else (e == a).all()
        for e, a in zip(expected, actual, strict=True)
    )


def speedups(runs: dict[str, Run]) -> tuple[float, dict[str, float]]:
    """The first run's time, and each other run's speed-up over it (0 where results differ)."""
    first, *others = runs
    for run in runs.values():
        run.seconds()
    expected = runs[first].outputs()
    right = {label: agree(expected, runs[label].outputs()) for label in others}
    for label in others:
        runs[label].use_buffers_of(runs[first])
    repeats = 5 if runs[first].queue.device.type & cl.device_type.GPU else 25
    rounds = [[run.seconds() for run in runs.values()] for _ in range(repeats)]
    times = dict(zip(runs, map(median, zip(*rounds, strict=True)), strict=True))
    return times[first], {label: right[label] * times[first] / times[label] for label in others}


def plain_run(queue, source: str, name: str, launch: Launch) -> Run:
    program = cl.Program(queue.context, source).build(launch.options)
    return Run(queue, cl.Kernel(program, name), launch)


@cache
def shared_context() -> cl.Context:
    """Kept for the life of the process: on Intel's driver a queue does not keep it usable."""
    return cl.create_some_context(interactive=False)


def profiling_queue() -> cl.CommandQueue:
    return cl.CommandQueue(
        shared_context(), properties=cl.command_queue_properties.PROFILING_ENABLE
    )


def main(names: list[str]) -> None:
    queue = profiling_queue()
    print(queue.device.name, "|", queue.device.platform.version)
    for name in names or CASES:
        case = CASES[name](np.random.default_rng(1), bool(queue.device.type & cl.device_type.GPU))
        runs = {"original": plain_run(queue, original_source(name), name, case.launch)}
        for label, launch in case.rivals.items():
            runs[label] = plain_run(queue, rival_source(name, case.family), name, launch)
        seconds, ratios = speedups(runs)
        cells = " | ".join(f"{k}: {v:.2f}x" if v else f"{k}: WRONG" for k, v in ratios.items())
        print(f"{name:15}{seconds * 1e3:9.3f} ms  {cells}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

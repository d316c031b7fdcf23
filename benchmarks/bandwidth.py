"""The widened streaming kernels' bandwidth beside the device's copy: `python bandwidth.py`."""

from statistics import median

import numpy as np
import pyopencl as cl
from cases import CASES, original_source
from measure import Run, profiling_queue

import cltrans

PASSES_OVER_MEMORY = {"saxpy": 3, "brighten": 2}
COPY = "__kernel void copy(__global const uint4 *a, __global uint4 *b) { b[get_global_id(0)] = a[get_global_id(0)]; }"  # noqa: E501


def timed(event: cl.Event) -> float:
    event.wait()
    return (event.profile.end - event.profile.start) * 1e-9


def main() -> None:
    queue = profiling_queue()
    is_gpu = bool(queue.device.type & cl.device_type.GPU)
    kernel = cl.Kernel(cl.Program(queue.context, COPY).build(), "copy")
    for name, passes in PASSES_OVER_MEMORY.items():
        launch = CASES[name](np.random.default_rng(1), is_gpu).launch
        program = cltrans.Program(queue.context, original_source(name), ["widen"]).build()
        run, size = Run(queue, getattr(program, name), launch), launch.args[0].nbytes
        ours = passes * size / median(run.seconds() for _ in range(9))
        source, target = run.args[:2]
        by_driver = median(timed(cl.enqueue_copy(queue, target, source)) for _ in range(9))
        by_kernel = median(
            timed(kernel(queue, (size // 16,), None, source, target)) for _ in range(9)
        )
        copy = 2 * size / min(by_driver, by_kernel)
        print(f"{name:10}{ours / 1e9:7.0f} GB/s, {ours / copy:.0%} of a copy's {copy / 1e9:.0f}")


if __name__ == "__main__":
    main()

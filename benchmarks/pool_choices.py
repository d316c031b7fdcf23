"""Time the pool's placements against fixed private arrays: `python pool_choices.py`."""

import numpy as np
import pyopencl as cl
from cases import HERE, Launch, original_source
from measure import Run, plain_run, profiling_queue, speedups

import cltrans

i32, f32 = np.int32, np.float32
SPECS = ["pool", "pool:placement=local", "pool:placement=global"]
SPECS += ["pool:placement=global,layout=contiguous"]
MEDIAN = (HERE.parent / "examples" / "kernels" / "median.cl").read_text()
SOURCES = {
    "edit_distance": original_source("edit_distance").replace("MAX_LEN + 1", "LENGTH"),
    "tridiagonal": original_source("tridiagonal").replace("[MAX_LEVELS]", "[LENGTH]"),
    "median": MEDIAN.replace("sorted[count]", "sorted[LENGTH]"),
    # Unrolled, this array lives in registers.
    "smoothing": """
        __kernel void smoothing(__global float *a, int items)
        {
            float t[LENGTH];
            int i = get_global_id(0);
            for (int k = 0; k < LENGTH; k++)
                t[k] = a[k * items + i];
            for (int round = 0; round < 8; round++)
                for (int k = 1; k < LENGTH; k++)
                    t[k] = 0.5f * (t[k] + t[k - 1]);
            a[i] = t[LENGTH - 1];
        }""",
}


def arguments(name: str, items: int, length: int) -> list:
    rng = np.random.default_rng(1)
    if name == "edit_distance":
        words, query = (rng.integers(0, 4, n, dtype=np.uint8) for n in (items * length, length))
        return [words, query, np.zeros(items, i32), i32(length - 1), i32(items)]
    field, row = rng.random(items * length, dtype=f32), rng.random(items, dtype=f32)
    return [field, i32(items)] if name == "smoothing" else [field, row, i32(length), i32(items)]


def main() -> None:
    queue = profiling_queue()
    items = 1 << (18 if queue.device.type & cl.device_type.GPU else 11)
    print(queue.device.name, "|", " | ".join(SPECS))
    for name, source in SOURCES.items():
        for length in (24, 48, 96, 192, 360):
            launch = Launch((items,), (128,), arguments(name, items, length), f"-DLENGTH={length}")
            runs = {"original": plain_run(queue, source, name, launch)}
            for spec in SPECS:
                program = cltrans.Program(queue.context, source, [spec]).build(launch.options)
                runs[spec] = Run(queue, getattr(program, name), launch)
            cells = "".join(f"{ratio:8.2f}" for ratio in speedups(runs)[1].values())
            print(f"{name:14}{length:4} elements{cells}", flush=True)


if __name__ == "__main__":
    main()

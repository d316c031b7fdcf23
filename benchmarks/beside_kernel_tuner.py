"""The suite's matmul: `cltrans tune` on it as it is, and Kernel Tuner on a parameterised rewrite.

It needs `pip install kernel_tuner`. The rewrite is model-written.
"""

import time

import numpy as np
import pyopencl as cl
from cases import CASES, HERE, Launch, original_source
from measure import Run, plain_run, profiling_queue, speedups

import cltrans

PARAMETERS = {
    "block_size_x": [8, 16, 32],
    "block_size_y": [8, 16],
    "tile_size_x": [2, 4, 8],
    "tile_size_y": [2, 4, 8],
    "depth": [8, 16],
}
BUDGET = 15  # seconds


def best_parameters(source: str, launch: Launch, device: cl.Device) -> dict[str, int]:
    import kernel_tuner

    results, _ = kernel_tuner.tune_kernel(
        "matmul",
        source,
        launch.global_size,
        launch.args,
        PARAMETERS,
        grid_div_x=["block_size_x", "tile_size_x"],
        grid_div_y=["block_size_y", "tile_size_y"],
        platform=cl.get_platforms().index(device.platform),
        iterations=3,
        quiet=True,
    )
    timed = [each for each in results if isinstance(each.get("time"), float)]
    best = min(timed, key=lambda each: each["time"])
    return {name: int(best[name]) for name in PARAMETERS}


def main() -> None:
    queue, source = profiling_queue(), original_source("matmul")
    is_large = bool(queue.device.type & cl.device_type.GPU)
    launch = CASES["matmul"](np.random.default_rng(1), is_large).launch
    rewrite = (HERE / "tuned" / "matmul_parameterised.cl").read_text()
    start = time.monotonic()
    grid = {"global_size": launch.global_size, "local_size": launch.local_size}
    ours = cltrans.tune(source, "matmul", args=launch.args, queue=queue, budget=BUDGET, **grid)
    middle = time.monotonic()
    best = best_parameters(rewrite, launch, queue.device)
    print(f"cltrans: {middle - start:.0f} s, {ours.report.label}")
    print(f"Kernel Tuner: {time.monotonic() - middle:.0f} s, {best}")

    side = launch.global_size[0]
    theirs = Launch(
        (side // best["tile_size_x"], side // best["tile_size_y"]),
        (best["block_size_x"], best["block_size_y"]),
        launch.args,
        " ".join(f"-D{name}={value}" for name, value in best.items()),
    )
    runs = {"original": plain_run(queue, source, "matmul", launch)}
    for label, passes in {"standard passes": None, "cltrans tune": ours.passes}.items():
        program = cltrans.Program(queue.context, source, passes=passes).build()
        runs[label] = Run(queue, program.matmul, launch)
    runs["Kernel Tuner"] = plain_run(queue, rewrite, "matmul", theirs)
    seconds, ratios = speedups(runs)
    print(
        f"original {seconds * 1e3:.1f} ms", *(f"{k} {v:.2f}x" for k, v in ratios.items()), sep=", "
    )


if __name__ == "__main__":
    main()

"""What cltrans adds to a program's start, with cold caches and with warm ones."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from cases import original_source

KERNELS = "saxpy", "black_scholes", "mandelbrot", "heat", "fir", "stretch_key"
ROUNDS = 3
PROGRAM = """
import sys, time, numpy as np, pyopencl as cl, cltrans
from cases import CASES
kind = cltrans.Program if sys.argv[1] == "cltrans" else cl.Program
text, names = sys.stdin.read(), sys.argv[2:]
queue = cl.CommandQueue(context := cl.create_some_context(False))
kind(context, "kernel void k(global int *a) { *a = 1; }").build()
launches = {x: CASES[x](np.random.default_rng(1), False).launch for x in {n.rpartition("_")[0] for n in names}}
def given(a): return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) if isinstance(a, np.ndarray) else a
args = {x: [*map(given, each.args)] for x, each in launches.items()}
def launch(name):
    own = launches[x := name.rpartition("_")[0]]
    getattr(program, name)(queue, own.global_size, own.local_size, *args[x]).wait()
start = time.perf_counter()
program = kind(context, text).build()
built = time.perf_counter()
for name in names: launch(name)
launched = time.perf_counter()
for name in names: launch(name)
print(built - start, launched - start - (time.perf_counter() - launched))
"""  # noqa: E501


def source(count: int) -> tuple[str, list[str]]:
    texts, names = [], []
    for number in range(count):
        text = original_source(name := KERNELS[number % len(KERNELS)])
        for word in (name, "normal_cdf", "scramble"):
            text = text.replace(f"{word}(", f"{word}_{number}(")
        texts.append(text)
        names.append(f"{name}_{number}")
    return "\n".join(texts), names


def seconds(kind: str, text: str, names: list[str]) -> list[float]:
    """The build, and all up to the first launches' end less the kernels' own time: cold, warm."""
    with tempfile.TemporaryDirectory() as folder:
        caches = "XDG_CACHE_HOME", "POCL_CACHE_DIR", "CLTRANS_CACHE_DIR", "CUDA_CACHE_PATH"
        command = [sys.executable, "-W", "ignore", "-c", PROGRAM, kind, *names]
        settings = {"env": os.environ | dict.fromkeys(caches, folder), "cwd": Path(__file__).parent}
        runs = (subprocess.check_output(command, input=text, text=True, **settings) for _ in "12")
        return [float(word) for printed in runs for word in printed.split()]


def main() -> None:
    for count, launched in (300, 1), (30, 30):
        text, names = source(count)
        rounds = [
            [seconds(kind, text, names[:launched]) for kind in ("pyopencl", "cltrans")]
            for _ in range(int(os.environ.get("ROUNDS", ROUNDS)))
        ]
        print(f"{count} kernels, {launched} launched")
        for at, label in (1, "cold"), (2, "warm, the build"), (3, "warm, with the launches"):
            plain, ours = (median(each[kind][at] for each in rounds) for kind in (0, 1))
            print(f"  {label:26}{plain:7.3f} s {ours:7.3f} s {ours / plain:5.2f}x", flush=True)


if __name__ == "__main__":
    main()

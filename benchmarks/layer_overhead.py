"""What `cltrans run` adds to a C program's launches, memory and start."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HOST = Path(__file__).parents[1] / "tests" / "intercept" / "host.c"
LAYER = [sys.executable, "-m", "cltrans", "run", "-p", "widen:width=4", "--"]


def run(*command: str) -> tuple[float, str]:
    start = time.perf_counter()
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, printed.strip()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CLTRANS_CACHE_DIR"], host = folder, f"{folder}/host"
        run("gcc", "-O2", str(HOST), "-o", host, "-lOpenCL", "-pthread")
        for label, prefix in {"plain": [], "under the layer": LAYER}.items():
            starts = [run(*prefix, host, "plain")[0] for _ in range(10)][1:]
            print(f"{label}: a warm run takes {median(starts):.2f} s;", end=" ")
            print(run(*prefix, host, "million")[1])


if __name__ == "__main__":
    main()

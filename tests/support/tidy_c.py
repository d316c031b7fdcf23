"""Runs clang-tidy on the layer with the header's interpreter, and on the C programs."""

import subprocess
import sys
import tempfile
from pathlib import Path

from cltrans.hosts.c_runtime import runtime_text
from cltrans.intercept.library import FLAGS, SOURCES

ROOT = Path(__file__).parents[2]
PROGRAMS = "tests/intercept/host.c", "examples/slow_program/main.c"


def tidy(*words):
    config = f"--config-file={ROOT / '.clang-tidy'}"
    return subprocess.run(["clang-tidy-15", "--quiet", config, *words]).returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "runtime.h").write_text(runtime_text())
        status = tidy(*sorted(SOURCES.glob("*.c")), "--", *FLAGS, f"-I{folder}")
    sys.exit(status or tidy(*(ROOT / each for each in PROGRAMS), "--"))

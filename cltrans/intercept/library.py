"""The layer as a shared library. It is compiled on first use, and then kept in the cache."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from cltrans.errors import UsageError
from cltrans.files import make_folder, write_whole
from cltrans.storage import shelf

SOURCES = Path(__file__).with_name("c")
FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", f"-I{SOURCES}"]
_LINKING = ["-O2", "-shared", "-fPIC", "-pthread", "-fvisibility=hidden", "-Wl,-z,nodelete"]


def c_compiler() -> str:
    if not (found := next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)):
        raise UsageError("this command needs a C compiler; install the package gcc")
    return found


def layer_library(compiler: str, scratch: Path) -> Path:
    """`scratch` is a folder that outlasts the program. `CFLAGS` adds to the compiler's options."""
    more, folder = os.environ.get("CFLAGS", "").split(), shelf.cache_folder()
    name = f"layer-{shelf.digest(str([shelf.package_digest(), more, os.uname().machine]))[:16]}.so"
    # A list of layers has colons between them.
    kept = folder / name if folder and ":" not in str(folder) else None
    if kept and kept.is_file():
        return kept
    built = compiled(compiler, scratch, more)
    with suppress(UsageError):
        if kept:
            make_folder(kept.parent)
            write_whole(kept, built.read_bytes())
    return built


def compiled(compiler: str, folder: Path, flags: list[str]) -> Path:
    from cltrans.hosts.c_runtime import runtime_text

    write_whole(folder / "runtime.h", runtime_text().encode())
    # As one file, so that the shared runtime is read only once.
    whole = "".join(f'#include "{each.name}"\n' for each in sorted(SOURCES.glob("*.c")))
    command = [compiler, *FLAGS, *_LINKING, *flags, f"-I{folder}", "-xc", "-", "-o", "layer.so"]
    command.append("-ldl")
    done = subprocess.run(command, input=whole, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise UsageError(f"{compiler} cannot build cltrans's layer:\n{done.stderr[-2000:]}")
    return folder / "layer.so"

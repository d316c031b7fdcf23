"""Getting the layer into a program, through the OpenCL loader that it will use.

Some loaders, such as the CUDA toolkit's, know no layers. The program then gets one that does:
another of the system's, or the one in pyopencl's wheel. The layer makes that one list the same
platforms in the same order.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_NAMES = "libOpenCL.so.1", "libOpenCL.so"


def environment(library: Path, program: str, scratch: Path) -> dict[str, str]:
    """The variables to change. `scratch` is a folder that outlasts the program."""
    layers = [x for x in os.environ.get("OPENCL_LAYERS", "").split(":") if x and not _is_ours(x)]
    found = {"OPENCL_LAYERS": ":".join([*layers, str(library)])}
    installed, linked = list(_installed()), _linked(program)
    firsts = [next((x for x in installed if x.name == name), None) for name in _NAMES]
    replaced = next((x for x in (linked, *firsts) if x and not _has_layers(x)), None)
    if not replaced:
        return found
    wanted = _platforms(replaced)
    for better in filter(_has_layers, [*installed, *_of_pyopencl()]):
        if (order := _places(wanted, _platforms(better))) is not None:
            break
    else:
        return found
    (folder := scratch / "loader").mkdir(exist_ok=True)
    for name in _NAMES:
        with suppress(FileExistsError):
            (folder / name).symlink_to(better.absolute())
    found["LD_LIBRARY_PATH"] = _before("LD_LIBRARY_PATH", folder)
    if order:
        found["CLTRANS_STAND_IN"] = str(folder)
        found["CLTRANS_PLATFORM_ORDER"] = "".join(chr(ord("0") + each) for each in order)
    if (stubborn := _linked(program, found)) and not _has_layers(stubborn):  # through its RPATH
        found["LD_PRELOAD"] = _before("LD_PRELOAD", folder / _NAMES[0])
    return found


@cache
def _platforms(loader: Path) -> list[str]:
    script = str(Path(__file__).with_name("platforms.py"))
    printed = _output([sys.executable, "-I", "-S", script, str(loader)], {"OPENCL_LAYERS": ""})
    return [line for line in printed.splitlines() if line.startswith("platform ")]


def _places(wanted: list[str], offered: list[str]) -> list[int] | None:
    """Where each of the wanted platforms is among those on offer, if all are."""
    places: list[int] = []
    for name in wanted:
        free = [at for at, each in enumerate(offered) if each == name and at not in places]
        if not free:
            return None
        places.append(free[0])
    return places


def _is_ours(layer: str) -> bool:
    """That of an outer cltrans command."""
    return bool(re.fullmatch(r"layer(-\w{16})?\.so", Path(layer).name))


def _before(variable: str, path: Path) -> str:
    return ":".join(filter(None, [str(path), os.environ.get(variable)]))


def _has_layers(loader: Path) -> bool:
    with suppress(OSError):
        return b"OPENCL_LAYERS" in loader.read_bytes()
    return False


def _installed() -> Iterator[Path]:
    """In the order in which a program finds them."""
    for folder in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        yield from (path for name in _NAMES if os.path.isfile(path := Path(folder, name)))  # noqa: PTH113
    listed = _output([shutil.which("ldconfig") or "/sbin/ldconfig", "-p"])
    yield from map(Path, re.findall(r"libOpenCL\.so\S* \(.*64.*\) => (.*)", listed))


def _linked(program: str, settings: dict[str, str] | None = None) -> Path | None:
    """The loader that the program names itself, if it does."""
    with suppress(OSError), Path(shutil.which(program) or program).open("rb") as file:
        if _NAMES[0].encode() in file.read(1 << 22):
            listed = _output(["ldd", file.name], settings)
            return next(map(Path, re.findall(r"libOpenCL\S* => (/.*) \(", listed)), None)
    return None


def _of_pyopencl() -> list[Path]:
    spec = find_spec("pyopencl")
    return sorted(Path(spec.origin).parent.glob(".libs/libOpenCL*")) if spec and spec.origin else []


def _output(command: list[str], settings: dict[str, str] | None = None) -> str:
    with suppress(OSError):
        variables = os.environ | (settings or {})
        return os.fsdecode(subprocess.run(command, capture_output=True, env=variables).stdout)
    return ""

"""What to start for the words that the user gave after `--`."""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec

from cltrans.errors import UsageError


def command_line(words: Sequence[str], is_module: bool) -> list[str]:
    """A Python script or module runs under this Python."""
    name = words[0]
    if is_module:
        package = name.partition(".")[0] or "?"
        if not (PathFinder.find_spec(package, ["."]) or find_spec(package)):
            raise UsageError(f"there is no module {name}")
        return [sys.executable, "-m", *words]
    is_file, found = os.path.isfile(name), shutil.which(name)  # noqa: PTH113
    if is_file and os.access(name, os.X_OK) and not name.endswith(".py"):
        return [name if os.sep in name else f"./{name}", *words[1:]]
    if found and not is_file and not name.endswith(".py"):
        return list(words)
    if not os.path.exists(name):  # noqa: PTH110
        raise UsageError(f"there is no file {name}, and no such command")
    with suppress(OSError), open(name, "rb") as file:  # noqa: PTH123
        first = file.readline(200)
        is_other_script = (
            first.startswith(b"#!") and b"python" not in first and not name.endswith(".py")
        )
        if first.startswith(b"\x7fELF") or is_other_script:
            raise UsageError(f"{name} may not be executed; run: chmod +x {name}")
    return [sys.executable, *words]

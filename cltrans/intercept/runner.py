"""Running a program as `python` would, with cltrans's classes in the place of pyopencl's."""

import atexit
import runpy
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

import pyopencl as cl

from cltrans.errors import UsageError
from cltrans.runtime.kernel import Kernel, enqueue_nd_range_kernel
from cltrans.runtime.program import Program


def require_program(name: str, is_module: bool) -> None:
    package = name.partition(".")[0] or "?"
    if is_module and not (PathFinder.find_spec(package, ["."]) or find_spec(package)):
        raise UsageError(f"there is no module {name}")
    if not is_module and not Path(name).exists():
        advice = "; give the program alone" * name.startswith("python")
        raise UsageError(f"there is no file {name}{advice}")


def run_program(
    words: Sequence[str],
    is_module: bool,
    classes: tuple[type[Program], type[Kernel]],
    at_end: Callable[[], None],
) -> int:
    """Run the script or module `words[0]` with the other words as arguments, and give its status.

    `at_end` runs after the program's threads and exit handlers.
    """
    program, kernel = classes
    vars(cl).update(Program=program, Kernel=kernel, enqueue_nd_range_kernel=enqueue_nd_range_kernel)
    atexit.register(at_end)
    script, sys.argv = Path(words[0]), list(words)
    sys.path[0] = str(Path.cwd() if is_module else script.resolve().parent)
    try:
        if is_module:
            runpy.run_module(words[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(str(script.absolute()), run_name="__main__")
    except SystemExit as request:
        if isinstance(request.code, int | None):
            return request.code or 0
        print(request.code, file=sys.stderr)
        return 1
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0

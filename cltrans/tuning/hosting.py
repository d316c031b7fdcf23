"""Running an unmodified PyOpenCL program with cltrans's classes in the place of pyopencl's."""

import os
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyopencl as cl

from cltrans.errors import UsageError
from cltrans.pipeline import Passes
from cltrans.runtime.kernel import Kernel, enqueue_nd_range_kernel
from cltrans.runtime.program import Program
from cltrans.storage.tuning_file import Tuning


def require_program(name: str, is_module: bool) -> None:
    package = name.partition(".")[0] or "?"
    if not (
        PathFinder.find_spec(package, ["."]) or find_spec(package)
        if is_module
        else Path(name).exists()
    ):
        raise UsageError(f"there is no {'module' if is_module else 'file'} {name}")


def run_program(
    words: Sequence[str], is_module: bool, program: type[Program], kernel: type[Kernel]
) -> int:
    """As `python` would run it, up to its exit status."""
    vars(cl).update(Program=program, Kernel=kernel, enqueue_nd_range_kernel=enqueue_nd_range_kernel)
    sys.argv = list(words)
    sys.path[0] = os.fspath(Path.cwd() if is_module else Path(words[0]).resolve().parent)
    try:
        if is_module:
            runpy.run_module(words[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(words[0], run_name="__main__")
    except SystemExit as request:
        if isinstance(request.code, int | None):
            return request.code or 0
        print(request.code, file=sys.stderr)
        return 1
    except Exception:
        sys.excepthook(*sys.exc_info())
        return 1
    return 0


class Census:
    """Gives a `Program` class with fixed choices, and counts what became of the kernels."""

    def __init__(self, passes: Passes | None, tuning: Tuning | None) -> None:
        self.kernels: dict[tuple[str, int], bool] = {}  # whether each was transformed
        self.complaints: dict[str, None] = {}
        self._passes, self._tuning = passes, tuning

    @property
    def summary(self) -> str:
        changed = sum(self.kernels.values())
        return f"transformed {changed} of the {len(self.kernels)} kernels that it read"

    def program_class(self) -> type[Program]:
        census, names = self, {e.kernel for e in self._tuning.entries} if self._tuning else None

        class ChosenProgram(Program):
            def __init__(self, context: Any, source: Any = None, binaries: Any = None) -> None:
                passes = census._passes if binaries is None else binaries
                super().__init__(context, source, passes, tuning=census._tuning)
                text = self._file.text if self._file else ""
                # Most of a program's sources have no result, and need not be read.
                if (
                    passes is None
                    and names is not None
                    and "##" not in text
                    and "#include" not in text
                ):
                    self._file = self._file if any(name in text for name in names) else None

            def _warn(self, message: str, category: type[Warning], depth: int) -> None:
                census.complaints[message.partition("\n")[0] + _first_error(message)] = None

            def build(self, options: Any = None, devices: Any = None, cache_dir: Any = None) -> Any:
                super().build(options, devices, cache_dir)
                if self._result:
                    applied = {remark.kernel for remark in self._result.remarks if remark.applied}
                    program = hash((self._source, str(options)))
                    census.kernels |= {(k, program): k in applied for k in self._result.plans}
                return self

        return ChosenProgram


def _first_error(message: str) -> str:
    return next((f" {line}" for line in message.splitlines()[1:] if "error" in line), "")

"""Capturing the launches of a running program as launch files."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any

import pyopencl as cl

from cltrans.errors import Error
from cltrans.frontend.options import option_words
from cltrans.launches.file import include_words
from cltrans.launches.host import HostLaunch, Snapshot
from cltrans.launches.saving import save_launch
from cltrans.plan.variants import LaunchPlan
from cltrans.runtime.kernel import Kernel
from cltrans.runtime.planner import grid_in_items
from cltrans.runtime.program import Program
from cltrans.runtime.scratch import is_over

_GROWTH = 2  # a later launch takes an earlier one's place if it is this much larger


@dataclass(frozen=True)
class _Capture:
    plan: LaunchPlan
    text: str
    options: tuple[str, ...]
    launch: HostLaunch
    events: list[cl.Event]


class Recorder:
    """Saves one launch of each kernel in `folder`.

    The copies of its arguments are enqueued just before the launch, so the program never waits.
    """

    def __init__(self, folder: Path) -> None:
        self.written: set[Path] = set()
        self.skipped: dict[str, str] = {}  # why, by kernel
        self._folder, self._lock = folder, Lock()
        self._items: dict[object, int] = {}
        self._pending: list[_Capture] = []

    def classes(self) -> tuple[type[Program], type[Kernel]]:
        """The `Program` and `Kernel` to put in the place of pyopencl's."""
        recorder = self

        class RecordedKernel(Kernel):
            def _set(self, given: tuple[Any, ...], first: int, dtypes: Any) -> None:
                super()._set(given, first, dtypes)
                held = vars(self).setdefault("_held", {})
                held |= enumerate(self._converted(given, first, dtypes)[0], first)

            def _enqueue(self, queue: Any, sizes: Any, wait_for: Any, may_be_empty: bool) -> Any:
                waits = [
                    *(wait_for or ()),
                    *(e for u in self._arrays.values() for e in u.array.events),
                ]
                capture = recorder._capture(self, queue, sizes, waits)
                copies = capture.events if capture else []
                event = super()._enqueue(queue, sizes, [*waits, *copies], may_be_empty)
                if capture:  # only now, since the driver may have refused the launch
                    recorder._keep(capture)
                return event

        class RecordedProgram(Program):
            _kernel_class = RecordedKernel

            def __init__(self, context: Any, source: Any = None, binaries: Any = ()) -> None:
                super().__init__(context, source, binaries)

            def build(self, options: Any = None, devices: Any = None, cache_dir: Any = None) -> Any:
                super().build(options, devices, cache_dir)
                has_headers = self._result and any(self._result.headers.values())
                here = include_words(Path.cwd()) if has_headers else []
                vars(self)["_words"] = (*option_words(options), *here)
                return self

        return RecordedProgram, RecordedKernel

    def finish(self) -> None:
        """Wait for the copies that are still under way, and save their launches."""
        with self._lock:
            self._write(self._pending)

    def _capture(
        self, kernel: Kernel, queue: cl.CommandQueue, sizes: Any, waits: Sequence[cl.Event]
    ) -> _Capture | None:
        """Start to copy this launch's arguments, unless one as large is already kept."""
        program, plan, held = kernel.program, kernel._planner.plan, vars(kernel).get("_held", {})
        if not (isinstance(program, Program) and program._file and plan.kernel in program._plans):
            self.skipped[plan.kernel] = "cltrans has no source for it that it can read"
            return None
        text, options = program._file.text, vars(program)["_words"]
        with self._lock:
            self._write([each for each in self._pending if all(map(is_over, each.events))])
        snapshot = Snapshot(queue, waits)
        try:
            least = max(1, _GROWTH * self._items.get((plan.kernel, text, options), 0))
            if prod(grid_in_items(*sizes)[0]) < least or len(held) < kernel.num_args:
                return None
            launch = snapshot.launch(plan, sizes, [held[at] for at in sorted(held)])
        except (Error, cl.Error, TypeError, ValueError) as error:
            self.skipped[plan.kernel] = str(error)
            return None
        return _Capture(plan, text, options, launch, snapshot.events)

    def _keep(self, capture: _Capture) -> None:
        key = capture.plan.kernel, capture.text, capture.options
        with self._lock:
            self._items[key] = prod(capture.launch.global_size)
            self._pending.append(capture)

    def _write(self, captures: list[_Capture]) -> None:
        for capture in list(captures):
            self._pending.remove(capture)
            try:
                for event in capture.events:
                    event.wait()
                path = save_launch(
                    capture.launch, capture.plan, capture.text, capture.options, self._folder
                )
                self.written.add(path)
            except (Error, cl.Error) as error:
                self.skipped[capture.plan.kernel] = str(error)

"""What the worker process does: build versions of one kernel, verify them and time them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from cltrans.errors import LaunchError
from cltrans.frontend.options import Options
from cltrans.launches.host import HostLaunch
from cltrans.location import SourceFile
from cltrans.plan.formula import Launch
from cltrans.plan.variants import LaunchPlan
from cltrans.reports.comparison import Mismatch
from cltrans.runtime.driver_input import driver_options, driver_text
from cltrans.runtime.kernel import Kernel
from cltrans.runtime.planned import PlannedProgram
from cltrans.tuning.bench.memory import DeviceArguments
from cltrans.tuning.bench.verify import mismatch

_REPEATS = 2  # of the original, to see whether it agrees with itself


@dataclass(frozen=True, eq=False)
class Version:
    """A kernel that is ready for the driver."""

    file: SourceFile  # the transformed text in the user's file's place
    options: Options
    plan: LaunchPlan


@dataclass(frozen=True)
class Outcome:
    entry: str  # the kernel that the plan really launched
    real: Launch | None
    mismatches: tuple[Mismatch, ...]  # for the reference, with itself
    seconds: float
    writes: bool = True


class Bench:
    def __init__(
        self, context: cl.Context, device: cl.Device, launch: HostLaunch, tolerance: float | None
    ) -> None:
        self._context = context  # kept, since on Intel's driver a queue does not keep it usable
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(context, device, profiling)
        self._launch, self._tolerance = launch, tolerance
        self._arguments = DeviceArguments(self._queue, launch)
        self._kernels: dict[int, Kernel] = {}
        self._expected: dict[str, NDArray[Any]] = {}
        self._dirty = set(self._arguments.memories)  # what must be restored before a launch
        self._written, self._writes = set(self._dirty), True

    def add(self, number: int, version: Version) -> None:
        program = PlannedProgram(self._context, driver_text(version.file.text))
        with driver_options(version.file, version.options) as words:
            program.build(words)
        program._adopt({version.plan.kernel: version.plan})
        self._kernels[number] = Kernel(program, version.plan.kernel)

    def drop(self, number: int) -> None:
        """Its scratch memory goes with it."""
        self._kernels.pop(number, None)

    def take_as_reference(self, number: int) -> Outcome:
        self.seconds(number)
        self._require_no_overrun("the original", "; give a larger one")
        memories = self._arguments.memories
        self._expected = {name: each.contents() for name, each in memories.items()}
        self._written = {
            n for n, found in self._expected.items() if not _same(found, memories[n].host)
        }
        for name, memory in memories.items():
            if name in self._written:
                memory.keep_on_device()
            else:
                self._expected[name] = memory.host
        self._writes = any(_is_news(self._expected[n], memories[n].host) for n in self._written)
        self._dirty = set(self._written)
        for _ in range(_REPEATS):
            outcome = self.verify(number)
            if outcome.mismatches:
                break
        return outcome

    def verify(self, number: int) -> Outcome:
        seconds, found = self.seconds(number), []
        self._require_no_overrun("it")
        for name, memory in self._arguments.memories.items():
            expected, actual = self._expected[name], memory.contents()
            if not _same(expected, actual):
                self._dirty.add(name)
                found.append(mismatch(name, expected, actual, self._tolerance))
        launch = self._launch
        variant, real = self._kernels[number].choose(
            self._queue,
            launch.global_size,
            launch.local_size,
            self._arguments.values,
            launch.global_offset,
        )
        return Outcome(variant.entry, real, tuple(filter(None, found)), seconds, self._writes)

    def seconds(self, number: int) -> float:
        """Restore the inputs, launch once, and give the device's time."""
        for name in sorted(self._dirty):
            self._arguments.memories[name].restore()
        self._dirty = set(self._written)
        launch, kernel = self._launch, self._kernels[number]
        event = kernel(
            self._queue,
            launch.global_size,
            launch.local_size,
            *self._arguments.values,
            global_offset=launch.global_offset,
        )
        event.wait()
        return float(max(event.profile.end - event.profile.start, 1) * 1e-9)

    def _require_no_overrun(self, who: str, advice: str = "") -> None:
        for name, memory in self._arguments.memories.items():
            if memory.was_overrun():
                raise LaunchError(f"{who} writes past the end of the buffer '{name}'{advice}")


def _is_news(found: NDArray[Any], given: NDArray[Any]) -> bool:
    """NaN absorbs any error, so it shows nothing."""
    return found.dtype.kind != "f" or bool(((found != given) & ~np.isnan(found)).any())


def _same(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Bit for bit, which is quick to tell and usual."""
    word = f"u{np.gcd(first.nbytes, 8)}"
    return np.array_equal(first.ravel("A").view(word), second.ravel("A").view(word))

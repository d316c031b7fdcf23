"""What the worker process does: build versions of one kernel, verify them and time them."""

from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyopencl as cl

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
from cltrans.tuning.bench.memory import Bytes, Memory, on_device
from cltrans.tuning.verify.elements import Array, mismatch, shows_anything
from cltrans.tuning.verify.refill import refill
from cltrans.tuning.verify.rounding import rounding_of

_REPEATS = 2  # of the original, to see whether it agrees with itself

Contents = dict[Memory, Bytes]


@dataclass(frozen=True, eq=False)
class Version:
    """A kernel that is ready for the driver."""

    file: SourceFile  # the transformed text in the user's file's place
    options: Options
    plan: LaunchPlan


@dataclass(frozen=True)
class Outcome:
    """What verifying one version found."""

    entry: str  # the kernel that the plan really launched
    real: Launch | None
    mismatches: tuple[Mismatch, ...]  # for the reference, with itself
    seconds: float
    wants_rounding: bool = False  # the mismatches may vanish after `measure_rounding`
    # For the reference: the arguments that it changes, and whether to any finite value.
    outputs: dict[str, bool] = field(default_factory=dict)


@dataclass
class _Case:
    """One set of inputs, and what the original makes of them."""

    before: Contents
    expected: Contents  # for memory that does not change, the same object as before
    label: str = ""
    has_same_inputs: bool = False  # it differs from the first only in what the kernel does not read
    rounding: dict[str, Array] | None = None  # by argument, once it is measured

    @property
    def written(self) -> list[Memory]:
        return [each for each, old in self.before.items() if self.expected[each] is not old]


class Bench:
    """Holds one launch's arguments on a device, and the versions of the kernel by number."""

    def __init__(
        self, context: cl.Context, device: cl.Device, launch: HostLaunch, tolerance: float | None
    ) -> None:
        self._context = context  # kept, since on Intel's driver a queue does not keep it usable
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(context, device, profiling)
        self._launch, self._tolerance = launch, tolerance
        self._values, self._memories = on_device(self._queue, launch)
        self._kernels: dict[int, Future[Kernel]] = {}
        self._builders = ThreadPoolExecutor()
        self._cases: list[_Case] = []  # the user's inputs, and then those with refilled outputs
        self._unread: set[str] = set()  # arguments whose first contents do not matter

    def add(self, number: int, version: Version) -> None:
        """It is built beside the others, and its first launch raises any error."""
        self._kernels[number] = self._builders.submit(self._built, version)

    def _built(self, version: Version) -> Kernel:
        program = PlannedProgram(self._context, driver_text(version.file.text))
        with driver_options(version.file, version.options) as words:
            program.build(words)
        program._adopt({version.plan.kernel: version.plan})
        return Kernel(program, version.plan.kernel)

    def drop(self, number: int) -> None:
        """Free a version and its scratch memory."""
        self._kernels.pop(number, None)

    def take_as_reference(self, number: int) -> Outcome:
        """Keep this version's results as the right ones, and check that it repeats them."""
        first = {each: each.first for each in self._memories}
        self._cases = [case := _Case(first, self._results(number, first, is_original=True))]
        outputs: dict[str, bool] = {}
        for memory in case.written:
            memory.keep_on_device()
            old, new = memory.views(memory.first), memory.views(case.expected[memory])
            changed = (name for name in old if not _same(old[name], new[name]))
            outputs |= {name: shows_anything(new[name], old[name]) for name in changed}
        for _ in range(_REPEATS):
            outcome = self.verify(number)
            if outcome.mismatches:
                break
        return replace(outcome, outputs=outputs)

    def refill_outputs(self, number: int, names: Collection[str]) -> None:
        """Add a second case, with other contents in these arguments. `number` is the reference.

        Where the kernel turns out to read an argument, only its zeros are replaced.
        """
        given, before, refilled = self._cases[0], dict(self._cases[0].before), []
        for memory in self._memories:
            for name in (each for each in memory.views(memory.first) if each in names):
                contents = _refilled(memory, name, before[memory], given, only_zeros=False)
                if self._ignores(number, given.before | {memory: contents}):
                    self._unread.add(name)
                elif memory in given.written:
                    contents = _refilled(memory, name, before[memory], given, only_zeros=True)
                else:
                    continue
                if not _same(contents, before[memory]):
                    before[memory] = contents
                    refilled.append(name)
        if refilled:
            label = f"with other contents in {' and '.join(refilled)}"
            case = _Case(
                before, self._results(number, before), label, set(refilled) <= self._unread
            )
            if not self._mismatches(number, case)[0]:  # zeros may have hidden a harmless race
                self._cases.append(case)

    def measure_rounding(self, number: int) -> None:
        """`number` is the noisy copy of the reference."""

        def run(case: _Case, noise: bytes) -> dict[str, Array]:
            self._run(number, case.before, self._memories, noise)
            return {n: v for each in case.written for n, v in each.views(each.read()).items()}

        found: list[dict[str, Array]] = []
        for case in self._cases:
            found.append(found[0] if case.has_same_inputs else rounding_of(partial(run, case)))
        self._require_no_overrun()
        for case, rounding in zip(self._cases, found, strict=True):
            case.rounding = rounding

    def verify(self, number: int) -> Outcome:
        first, *others = self._cases
        found, seconds = self._mismatches(number, first)
        for case in others:
            found = found or self._mismatches(number, case)[0]
        may_vanish = bool(found) and all(each.may_be_rounding for each in found)
        return Outcome(*self._choice(number), found, seconds, may_vanish and first.rounding is None)

    def attempt(self, number: int) -> Outcome:
        seconds = self.seconds(number)
        self._require_no_overrun()
        return Outcome(*self._choice(number), (), seconds)

    def _choice(self, number: int) -> tuple[str, Launch | None]:
        launch, kernel = self._launch, self._kernels[number].result()
        variant, real = kernel.choose(
            self._queue, launch.global_size, launch.local_size, self._values, launch.global_offset
        )
        return variant.entry, real

    def seconds(self, number: int) -> float:
        """Restore the inputs, launch once, and give the device's time."""
        return self._run(number, self._cases[0].before, self._cases[0].written)

    def _run(self, number: int, before: Contents, written: list[Memory], *more: bytes) -> float:
        for memory, contents in before.items():
            memory.load(contents)
        for memory in written:
            memory.holds = None
        launch = self._launch
        event = self._kernels[number].result()(
            self._queue,
            launch.global_size,
            launch.local_size,
            *self._values,
            *more,
            global_offset=launch.global_offset,
        )
        event.wait()
        return float(max(event.profile.end - event.profile.start, 1) * 1e-9)

    def _results(self, number: int, before: Contents, is_original: bool = False) -> Contents:
        self._run(number, before, self._memories)
        self._require_no_overrun(is_original)
        return self._read(before)

    def _read(self, before: Contents) -> Contents:
        after = {}
        for memory, old in before.items():
            new = memory.read()
            memory.holds, after[memory] = (old, old) if _same(old, new) else (None, new)
        return after

    def _ignores(self, number: int, before: Contents) -> bool:
        """Whether the reference writes the same with these contents as with the user's."""
        given = self._cases[0]
        for memory, found in self._results(number, before).items():
            expected = given.expected[memory]
            if found is not expected:
                is_left = (found == before[memory]) & (expected == given.before[memory])
                if not ((found == expected) | is_left).all():
                    return False
        return True

    def _mismatches(self, number: int, case: _Case) -> tuple[tuple[Mismatch, ...], float]:
        seconds, found = self._run(number, case.before, self._memories), []
        self._require_no_overrun()
        for memory, contents in self._read(case.before).items():
            if not _same(case.expected[memory], contents):
                three = case.expected[memory], contents, case.before[memory]
                expected, actual, before = map(memory.views, three)
                for name in expected:
                    rounding = (case.rounding or {}).get(name)
                    both = expected[name], actual[name]
                    old = None if name in self._unread else before[name]
                    found.append(mismatch(name, *both, self._tolerance, old, rounding))
        return tuple(replace(each, case=case.label) for each in found if each), seconds

    def _require_no_overrun(self, is_original: bool = False) -> None:
        for memory in [each for each in self._memories if each.was_overrun()]:
            fault = f"writes past the end of the buffer '{memory.name}'"
            raise LaunchError(
                f"the original {fault}; give a larger one" if is_original else f"it {fault}"
            )


def _refilled(memory: Memory, name: str, old: Bytes, given: _Case, only_zeros: bool) -> Bytes:
    new = old.copy()
    refill(memory.views(new)[name], memory.views(given.expected[memory])[name], only_zeros)
    return new


def _same(first: Array, second: Array) -> bool:
    """Whether they are equal bit for bit. Comparing whole words is several times faster."""
    word = f"u{np.gcd(first.nbytes, 8)}"
    one, other = (each.ravel("A").view(np.uint8).view(word) for each in (first, second))
    return first is second or np.array_equal(one, other)

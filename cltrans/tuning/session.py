"""What `compare` and `tune` share: one kernel, one launch, and a worker that runs its versions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pyopencl as cl

from cltrans.errors import LaunchError, UsageError
from cltrans.frontend.options import BuildOptions, Options, option_words
from cltrans.launches.host import HostLaunch, Snapshot
from cltrans.launches.images import HostImage
from cltrans.pipeline import Result, pipelines, plan_of
from cltrans.presets import ONLY_WHAT_IS_NEEDED
from cltrans.reports.comparison import Report
from cltrans.reports.timing import Timing
from cltrans.runtime.devices import default_queue, device_name, driver_name
from cltrans.runtime.planner import Sizes
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.selection import Selection
from cltrans.tuning.bench.bench import Outcome, Version
from cltrans.tuning.bench.process import Worker, WorkerLostError

FAST_MATH = ("-cl-fast-relaxed-math", "-cl-mad-enable", "-cl-no-signed-zeros")
_INEXACT = {
    *FAST_MATH,
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-denorms-are-zero",
}


@dataclass(frozen=True, eq=False)
class Contender:
    label: str
    result: Result
    version: Version

    @classmethod
    def of(cls, label: str, result: Result, kernel: str, options: Options) -> "Contender":
        file = replace(result.original, text=result.source)
        return cls(label, result, Version(file, option_words(options), plan_of(result, kernel)))


def queue_or_default(queue: cl.CommandQueue | None) -> cl.CommandQueue:
    if queue is not None and not isinstance(queue, cl.CommandQueue):
        raise UsageError(f"queue must be a pyopencl.CommandQueue, not {type(queue).__name__}")
    return queue or default_queue()


def check_amounts(**amounts: object) -> None:
    for name, amount in amounts.items():
        if amount is not None and not (isinstance(amount, Real) and 0 <= float(amount) < 1e6):
            raise UsageError(f"{name} must be a number from 0 to a million, not {amount!r}")


def host_launch(
    queue: cl.CommandQueue, version: Version, sizes: tuple[Sizes, Sizes, Sizes], args: Sequence[Any]
) -> HostLaunch:
    queue.finish()
    launch = Snapshot(queue).launch(version.plan, (*sizes, False), args)
    queue.finish()
    if not any(isinstance(each, np.ndarray | HostImage) for each in launch.arguments.values()):
        raise UsageError("there is nothing to compare: no argument is a buffer or an image")
    return launch


class Session:
    """The baseline has run, so that other versions can be held against it."""

    def __init__(self, worker: Worker, device: cl.Device, baseline: Contender) -> None:
        self.worker, self.baseline, self._device = worker, baseline, device
        try:
            self.reference = worker.take_as_reference(baseline.version)
        except WorkerLostError as error:
            raise WorkerLostError(
                f"the original of '{baseline.version.plan.kernel}' {error}; check that the buffers "
                "are large enough for the grid"
            ) from None

    @property
    def doubts(self) -> tuple[str, ...]:
        """Why a match or a mismatch would say little."""
        if unstable := self.reference.mismatches:
            return (f"the original disagrees with itself from run to run: {unstable[0]}",)
        return ("the original writes nothing new, or only NaN, so a match proves little",) * (
            not self.reference.writes
        )

    def verify(self, contender: Contender) -> Outcome | str:
        """Or else how it failed."""
        try:
            outcome = self.worker.verify(contender.version)
        except WorkerLostError as error:
            return f"it {error}"
        except (LaunchError, cl.Error) as error:
            self.worker.stop()  # a driver's state is not to be trusted after an error
            return str(error).strip()
        if outcome.mismatches:
            self.worker.stop()  # it may have written anywhere
        return outcome

    def unchanged(self) -> Report:
        """The baseline beside itself."""
        seconds = (self.reference.seconds,)
        outcome = replace(self.reference, mismatches=())
        return self.report(self.baseline, outcome, Timing(seconds, seconds))

    def report(self, contender: Contender, outcome: Outcome | str, timing: Timing | None) -> Report:
        def inexact(each: Contender) -> set[str]:
            return _INEXACT & BuildOptions.read(each.version.options).flags

        both, own = inexact(self.baseline), inexact(contender) - inexact(self.baseline)
        sides = {"both versions are": both, "only the new version is": own}
        notes = [
            f"{who} built with {' '.join(sorted(flags))}" for who, flags in sides.items() if flags
        ]
        is_run = isinstance(outcome, Outcome)
        return Report(
            kernel=contender.version.plan.kernel,
            entry=outcome.entry if isinstance(outcome, Outcome) else contender.version.plan.kernel,
            device=device_name(self._device),
            mismatches=outcome.mismatches if isinstance(outcome, Outcome) else (),
            result=contender.result,
            label=contender.label,
            driver=driver_name(self._device),
            baseline=self.baseline.label,
            timing=timing,
            failure=None if is_run else str(outcome),
            notes=(*self.doubts, *notes),
            fast_math=tuple(sorted(both | own)),
            original_text=self.baseline.result.original.text,
        )


def baseline_for(original: SourceOnDevices, contenders: list[Contender], kernel: str) -> Contender:
    """With as little new code as can be. The contenders show which kernels need some."""
    plans = (plan for each in contenders for plan in each.result.plans.values())
    needed = {plan.kernel: plan.baseline for plan in plans if plan.baseline}
    if any(each.result.original.text != original.file.text for each in contenders):
        first = original.transformed(Selection(pipelines(ONLY_WHAT_IS_NEEDED)))
        needed = {plan.kernel: plan.baseline for plan in first.plans.values() if plan.baseline}
    result = original.transformed(Selection(pipelines(needed)))
    return Contender.of(needed.get(kernel, "original"), result, kernel, original.options)

"""Verifying versions of a kernel against its baseline on one launch, and reporting on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import pyopencl as cl

from cltrans.errors import Error, LaunchError
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.unit import load
from cltrans.pipeline import pipelines, read, run
from cltrans.reports.comparison import Report
from cltrans.reports.timing import Timing
from cltrans.runtime.devices import device_name, driver_name
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.syntax.depth import deep_recursion
from cltrans.tuning.bench.bench import Outcome, Version
from cltrans.tuning.bench.process import Worker, WorkerLostError
from cltrans.tuning.contender import Contender, code_of
from cltrans.tuning.verify.refill import refillable
from cltrans.tuning.verify.rounding import noisy_source

NO_PASS = "no pass"  # the label of a version for which none was asked
FAST_MATH = ("-cl-fast-relaxed-math", "-cl-mad-enable", "-cl-no-signed-zeros")
_INEXACT = {
    *FAST_MATH,
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-denorms-are-zero",
}


class Session:
    """Runs the baseline, and then verifies other versions against its results.

    session = Session(worker, source, baseline)
    report = session.report(contender, session.verify(contender), timing=None)
    """

    def __init__(self, worker: Worker, source: SourceOnDevices, baseline: Contender) -> None:
        self.worker, self.baseline, self._source = worker, baseline, source
        self._kernel, self._notes = baseline.version.plan.kernel, list[str]()
        self._can_measure_rounding = True
        try:
            self.reference = worker.take_as_reference(baseline.version)
        except WorkerLostError as error:
            raise WorkerLostError(
                f"the original of '{self._kernel}' {error}; check that the buffers "
                "are large enough for the grid"
            ) from None
        if self.reference.wants_rounding and self._measure_rounding():  # as for atomic float sums
            self.reference = replace(
                self.reference, mismatches=worker.verify(baseline.version).mismatches
            )
        names = refillable(source.unit.module, self._kernel, worker.launch)
        if names and not self.reference.mismatches:
            with self._optional("a second run with other contents in the outputs"):
                worker.refill_outputs(names, self.reference.seconds)

    @property
    def doubts(self) -> dict[str, str]:
        """Why this launch can show little about any version: in a few words, and in full."""
        if unstable := self.reference.mismatches:
            text = "the original disagrees with itself"
            return {text: f"{text} from run to run: {unstable[0]}"}
        if any(self.reference.outputs.values()):
            return {}
        what = "only NaN and infinities" if self.reference.outputs else "nothing new"
        text = f"the original writes {what}"
        return {text: f"{text}, so a match proves little"}

    def verify(self, contender: Contender) -> Outcome | str:
        """Run it and compare its results. A string says why it could not be built or run."""
        try:
            outcome = self.worker.verify(contender.version)
            if outcome.wants_rounding and self._measure_rounding():
                outcome = self.worker.verify(contender.version)
        except WorkerLostError as error:
            return f"it {error}"
        except (LaunchError, cl.Error) as error:
            self.worker.stop()  # a driver's state is not to be trusted after an error
            return str(error).strip()
        if outcome.mismatches:
            self.worker.stop()  # it may have written anywhere
        return outcome

    def attempt(self, contender: Contender) -> Outcome | str:
        """As `verify`, but with no comparison."""
        try:
            return self.worker.attempt(contender.version)
        except (LaunchError, cl.Error):
            self.worker.stop()
            return self.verify(contender)  # alone, since another's build may be to blame

    def _measure_rounding(self) -> bool:
        """Gives whether it worked. It takes a build and some launches, so it is done on demand."""
        if self._can_measure_rounding:
            self._can_measure_rounding = False
            with self._optional("measuring what rounding does to sums that cancel"):
                self.worker.measure_rounding(self._noisy_baseline, self.reference.seconds)
                self._can_measure_rounding = True
        return self._can_measure_rounding

    @cached_property
    def _noisy_baseline(self) -> Version:
        unit, target = self._source.unit, self._source.target
        with deep_recursion():
            file = load(noisy_source(unit.module, self._kernel))
        options = sorted(unit.options.flags - _INEXACT - {"-Werror"})
        passes = [] if self.baseline.label == "original" else self.baseline.label.split()
        result = run(read(file, options, target), pipelines(passes), target)
        return Contender.of("", result, self._kernel, options).version

    @contextmanager
    def _optional(self, step: str) -> Iterator[None]:
        """If the step fails, say so in the reports and go on without it."""
        try:
            yield
        except (Error, cl.Error) as error:
            self.worker.stop()
            self._notes.append(f"{step} failed: {str(error).strip().splitlines()[0]}")

    def why_unused(self, contender: Contender, outcome: Outcome) -> str | None:
        """Why this launch ran the baseline's own code, if it did although passes were asked for."""
        is_asked = contender is not self.baseline and contender.label != NO_PASS
        reference = self.reference
        if not is_asked or (outcome.entry, outcome.real) != (reference.entry, reference.real):
            return None
        if not code_of(self.baseline, outcome.entry) <= code_of(contender, outcome.entry):
            return None
        if contender.version.plan.variants != self.baseline.version.plan.variants:
            return "this launch falls back to the original"
        return "the kernel is unchanged"

    def unchanged(self) -> Report:
        """The report for when nothing beats the baseline."""
        seconds = (self.reference.seconds,)
        outcome = replace(self.reference, mismatches=())
        return self.report(self.baseline, outcome, Timing(seconds, seconds))

    def report(self, contender: Contender, outcome: Outcome | str, timing: Timing | None) -> Report:
        """The verdict on one version, with a note on all that limits what it proves."""

        def inexact(each: Contender) -> set[str]:
            return _INEXACT & BuildOptions.read(each.version.options).flags

        both, own = inexact(self.baseline), inexact(contender) - inexact(self.baseline)
        sides = {"both versions are": both, "only the new version is": own}
        notes = [
            f"{who} built with {' '.join(sorted(flags))}" for who, flags in sides.items() if flags
        ]
        doubts, outputs = self.doubts, self.reference.outputs
        if not doubts:
            non_finite = (name for name, shows in outputs.items() if not shows)
            notes += [f"the original writes only NaN and infinities to '{n}'" for n in non_finite]
        ran = outcome if isinstance(outcome, Outcome) else None
        if ran and not own and (why := self.why_unused(contender, ran)):
            doubts["the new code never ran"] = f"the new code never ran: {why}"
        return Report(
            kernel=self._kernel,
            entry=ran.entry if ran else self._kernel,
            device=device_name(self.worker.device),
            mismatches=ran.mismatches if ran else (),
            result=contender.result,
            label=contender.label,
            driver=driver_name(self.worker.device),
            baseline=self.baseline.label,
            timing=timing,
            failure=None if ran else str(outcome),
            doubts=tuple(doubts),
            notes=(*doubts.values(), *self._notes, *notes),
            fast_math=tuple(sorted(both | own)),
            original_text=self.baseline.result.original.text,
        )

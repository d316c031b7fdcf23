"""The kernel that is being tuned: its baseline, its candidates, and the final check of a winner."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from cltrans.analysis.steering import steering_arguments
from cltrans.frontend.unit import Unit
from cltrans.launches.host import HostLaunch
from cltrans.passes.registry import built_in
from cltrans.passes.specs import as_transformation
from cltrans.passes.transformation import SearchSpace, Transformation
from cltrans.pipeline import pipelines, plan_of, run
from cltrans.plan.formula import Launch
from cltrans.plan.shapes import LaunchShape
from cltrans.presets import ONLY_WHAT_IS_NEEDED, STURDY, standard_passes
from cltrans.reports.comparison import Report
from cltrans.reports.progress import Progress
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.tuning.bench.process import Worker, WorkerLostError
from cltrans.tuning.contender import Contender
from cltrans.tuning.measuring import verify_and_time
from cltrans.tuning.races import Pipeline
from cltrans.tuning.search import Space, search_space
from cltrans.tuning.session import Session

_WORTH_KEEPING = 1.02
_FINALISTS = 2


class TuningProblem:
    """Makes the versions of one kernel that the search asks for.

    `start` is the baseline's pipeline, which is empty unless the kernel cannot run as written.
    """

    def __init__(self, source: SourceOnDevices, kernel: str) -> None:
        self.source, self._kernel, self.notes = source, kernel, list[str]()
        self._needed = pipelines(ONLY_WHAT_IS_NEEDED)
        whole = run(source.unit, self._needed, source.target)
        spec, self._parameters = (plan := plan_of(whole, kernel)).baseline, plan.parameters
        self.start: Pipeline = (as_transformation(spec),) if spec else ()
        self._others_need = any(p.baseline for p in whole.plans.values() if p.kernel != kernel)
        self._alone = source.unit_of(kernel)  # building all others each time wastes the budget

    def contender(self, pipeline: Pipeline, unit: Unit | None = None) -> Contender:
        by_pattern = {self._kernel: list(pipeline)} | (self._needed if self._others_need else {})
        result = run(unit or self._alone, by_pattern, self.source.target)
        label = " ".join(map(str, pipeline)) or "original"
        return Contender.of(label, result, self._kernel, self.source.options)

    def start_session(self, worker: Worker) -> Session:
        """Run the baseline. If it crashes, try again with its private arrays in global memory."""
        try:
            return Session(worker, self.source, self.contender(self.start))
        except WorkerLostError as error:
            # Large private arrays overflow a CPU driver's stack, and need not.
            start = tuple(pipelines(STURDY)["*"])
            sturdy = self.contender(start)
            if self.start or not sturdy.version.plan.variants[0].stages:
                raise
            try:
                session = Session(worker, self.source, sturdy)
            except WorkerLostError:
                raise error from None
            self.start = start
            self.notes.append(f"{str(error).partition(';')[0]}, so the baseline is {sturdy.label}")
            return session

    def shape_of(self, launch: HostLaunch) -> LaunchShape:
        given = list(zip(self._parameters, launch.arguments.values(), strict=True))
        own = (given[at] for at in steering_arguments(self.source.unit.module, self._kernel))
        numbers = ((each.name, each.number(x)) for each, x in own if isinstance(x, bytes))
        return LaunchShape(prod(launch.global_size), tuple(numbers))

    def plan_search(self, launch: HostLaunch, vary: SearchSpace) -> tuple[list[Pipeline], Space]:
        """The pipelines to try first, and the options to vary."""
        target = self.source.target
        values = launch.arguments.values()
        numbers = tuple(int.from_bytes(x, "little") if isinstance(x, bytes) else 0 for x in values)
        given = Launch(launch.global_size, launch.local_size, arguments=numbers)
        space = search_space(target, replace(given, parameters=self._parameters))
        standard = standard_passes(target)["*"]
        seed = self._applying(standard)
        alone = [(each,) for each in seed if not self.start]
        rest = [tuple(x for x in standard if x is not each) for each in seed[:-1]]
        words = self.source.unit.module.reserved
        self.notes += [
            f"its source has no macro {each} to vary" for each in vary if each not in words
        ]
        if not (vary := {name: values for name, values in vary.items() if name in words}):
            return [seed, *map(self._applying, rest), *alone], space
        (macros,) = pipelines(built_in("macros"))["*"]
        specs = (built_in(f"macros:{name}={x}") for name, own in vary.items() for x in own)
        varied = [(as_transformation(each), *self.start) for each in specs]
        return [*varied, seed, *alone], {macros: vary, **space}

    def _applying(self, passes: Sequence[Transformation]) -> Pipeline:
        """Those of them that change the kernel."""
        remarks = self.contender(tuple(passes)).result.remarks
        used = {r.transformation for r in remarks if r.applied and r.kernel == self._kernel}
        return tuple(each for each in passes if each.name in used)

    def confirm(
        self, worker: Worker, leaders: list[Pipeline], seconds: float, show: Progress
    ) -> tuple[Pipeline, Report, list[str]]:
        """Verify and time the last leaders afresh, so that luck in the search does not count.

        Gives the first that still wins, or else the baseline, with its report and any notes.
        """
        notes, unit = list[str](), self.source.unit
        worker.forget()
        session = Session(worker, self.source, self.contender(self.start, unit))
        for pipeline in list(dict.fromkeys(reversed(leaders)))[:_FINALISTS]:
            (report,) = verify_and_time(session, [self.contender(pipeline, unit)], seconds, show)
            is_sound = report.matches and not report.doubts
            if is_sound and report.interval[0] > 1 and report.speedup >= _WORTH_KEEPING:
                return pipeline, report, notes
            notes.append(f"{report.label} led the search, but measured afresh: {report.verdict}")
        return self.start, session.unchanged(), notes

    def with_needed_passes(self, pipeline: Pipeline) -> Pipeline:
        """The pipeline, after any pass without which the source's other kernels do not build."""
        (needed,) = self._needed["*"]
        has_it = any(each.name == needed.name for each in pipeline)
        return (needed, *pipeline) if self._others_need and not has_it else pipeline

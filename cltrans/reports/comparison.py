"""What `compare` gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from markupsafe import Markup

from cltrans.pipeline import Result
from cltrans.reports import page
from cltrans.reports.display import Displayable, duration, table
from cltrans.reports.markup import tag
from cltrans.reports.timing import Timing


@dataclass(frozen=True)
class Mismatch:
    """How one argument differs from what the original left in it."""

    argument: str
    index: tuple[int, ...]  # of the first element that differs
    expected: object
    actual: object
    count: int
    case: str = ""  # how the inputs differed from the user's, if they did
    may_be_rounding: bool = False  # only finite floats differ

    def __str__(self) -> str:
        place = f"{self.argument}[{', '.join(map(str, self.index))}]"
        text = f"{place} is {self.actual}, not {self.expected}; {self.count:,} elements differ"
        return f"{self.case}, {text}" if self.case else text


@dataclass(frozen=True)
class Report(Displayable):
    """One version beside the original. Where it could not run, the figures are 0."""

    kernel: str
    entry: str  # the kernel that the plan really launched
    device: str
    driver: str
    label: str  # its passes
    baseline: str  # what it was compared with: "original", or the pass that stands in for one
    mismatches: tuple[Mismatch, ...]
    failure: str | None  # why it could not be built or run
    doubts: tuple[str, ...]  # why a match proves little
    notes: tuple[str, ...]  # the doubts in full, and all else that is worth knowing
    fast_math: tuple[str, ...]  # the build options that allow inexact arithmetic
    timing: Timing | None = field(repr=False)
    result: Result = field(repr=False)
    original_text: str = field(repr=False)

    @property
    def matches(self) -> bool:
        return not self.mismatches and not self.failure

    @property
    def speedup(self) -> float:
        return self.timing.speedup if self.timing else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Holds the speed-up with 95% confidence."""
        return self.timing.interval if self.timing else (0.0, 0.0)

    @property
    def original_seconds(self) -> float:
        return median(self.timing.original) if self.timing else 0.0

    @property
    def transformed_seconds(self) -> float:
        return median(self.timing.transformed) if self.timing else 0.0

    @property
    def is_different(self) -> bool:
        """Whether the times differ beyond noise."""
        return bool(self.timing) and not self.interval[0] <= 1 <= self.interval[1]

    @property
    def verdict(self) -> str:
        """The speed-up where the results match beyond doubt, and else what stands in the way."""
        if not self.matches:
            return "FAILED" if self.failure else "RESULTS DIFFER"
        return f"inconclusive: {' and '.join(self.doubts)}" if self.doubts else self.speed_text

    @property
    def speed_text(self) -> str:
        return f"{self.speedup:.2f}x" if self.is_different else "no measurable difference"

    @property
    def problems(self) -> list[str]:
        return [self.failure] if self.failure else [str(each) for each in self.mismatches]

    @property
    def interval_text(self) -> str:
        return "{:.2f}x to {:.2f}x".format(*self.interval) if self.timing else ""

    def __str__(self) -> str:
        against = f", against {self.baseline}," * (self.baseline != "original")
        lines = [f"{self.kernel} as {self.entry}{against} on {self.device}, {self.driver}"]
        lines += ["results match" if self.matches and not self.doubts else self.verdict]
        lines += [f"  {each}" for each in self.problems]
        if self.matches:
            times = " -> ".join(map(duration, (self.original_seconds, self.transformed_seconds)))
            lines.append(f"{times}: {self.speed_text} (95% interval {self.interval_text})")
        return "\n".join([*lines, *(f"note: {each}" for each in self.notes)])

    def as_data(self) -> dict[str, Any]:
        keys = """kernel entry device driver label baseline matches failure doubts notes fast_math
            speedup interval is_different original_seconds transformed_seconds""".split()
        mismatches = [
            {key: getattr(each, key) for key in ("argument", "index", "count", "case")}
            | {"expected": str(each.expected), "actual": str(each.actual)}
            for each in self.mismatches
        ]
        remarks = [
            {key: getattr(each, key) for key in ("transformation", "applied", "message")}
            for each in self.result.remarks
            if each.kernel == self.kernel
        ]
        rounds = vars(self.timing) if self.timing else {}
        rest = {"mismatches": mismatches, "remarks": remarks, "rounds": rounds}
        return {key: getattr(self, key) for key in keys} | rest

    def _html(self) -> str:
        return Comparison((self,))._html()


@dataclass(frozen=True)
class Comparison(Displayable, Sequence[Report]):
    """The reports of several pipelines, which were timed in the same rounds."""

    reports: tuple[Report, ...]

    def __getitem__(self, position: Any) -> Any:
        return self.reports[position]

    def __len__(self) -> int:
        return len(self.reports)

    @property
    def matches(self) -> bool:
        return all(each.matches for each in self.reports)

    @property
    def notes(self) -> list[str]:
        problems = (f"{r.label}: {each}" for r in self.reports for each in r.problems)
        return [*problems, *dict.fromkeys(note for r in self.reports for note in r.notes)]

    def rows(self) -> Iterator[list[str]]:
        yield ["Version", "Runs", "Time", "Speed-up", "95% interval"]
        timed = next((each for each in self.reports if each.timing), self.reports[0])
        yield [timed.baseline, timed.kernel, duration(timed.original_seconds), "", ""]
        for each in self.reports:
            shown = (
                (duration(each.transformed_seconds), each.interval_text)
                if each.matches
                else ("", "")
            )
            yield [each.label, each.entry, shown[0], each.verdict, shown[1]]

    def __str__(self) -> str:
        first = self.reports[0]
        heading = f"{first.kernel} on {first.device}, {first.driver}"
        return "\n".join([heading, table(list(self.rows())), *self.notes])

    def as_data(self) -> dict[str, Any]:
        return {"reports": [each.as_data() for each in self.reports]}

    def _html(self) -> str:
        first = self.reports[0]
        heading = page.heading(first.kernel, first.device, first.driver)
        return tag("section", heading, page.notes(self.notes), *self.html_parts())

    def html_parts(self) -> Iterator[Markup]:
        """The table, the chart, and what each pipeline changed."""
        yield page.table(self.rows())
        if timed := [(r, r.timing) for r in self.reports if r.timing and r.matches]:
            first = timed[0][0].baseline, timed[0][1].original
            yield page.timing_figure([first, *((r.label, each.transformed) for r, each in timed)])
        for report in self.reports:
            remarks = (each for each in report.result.remarks if each.kernel == report.kernel)
            texts = report.original_text, report.result.source
            yield page.changes(report.label, remarks, *texts, is_open=len(self) == 1)

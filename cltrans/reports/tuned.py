"""What `tune` gives."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cltrans.errors import UsageError
from cltrans.pipeline import Pass
from cltrans.plan.shapes import LaunchShape
from cltrans.reports import page
from cltrans.reports.comparison import Comparison, Report
from cltrans.reports.display import Displayable, duration, table
from cltrans.reports.markup import joined, tag
from cltrans.storage.tuning_file import Entry, Key, add_to_file
from cltrans.target.properties import Target


@dataclass(frozen=True)
class Trial:
    """One candidate. Its speed-up is the search's rough estimate."""

    label: str
    status: str  # verified, timed (it lost, and was not verified), wrong, failed or declined
    speedup: float | None
    detail: str


@dataclass(frozen=True)
class Tuned(Displayable):
    """The winner for one kernel. Pass `passes` to `Program`, or `save` them to a tuning file."""

    kernel: str
    passes: list[Pass]  # all that `Program` needs; the baseline's where nothing wins
    report: Report = field(repr=False)  # the winner, verified and timed afresh
    trials: tuple[Trial, ...] = field(repr=False)
    notes: tuple[str, ...]
    untried: tuple[str, ...]  # for lack of time
    interrupted: bool
    launch: str
    baseline: str
    _is_exact: bool = field(repr=False)
    _key: Key = field(repr=False)
    _shape: LaunchShape = field(repr=False)
    _target: Target = field(repr=False)
    _path: Path | None = field(repr=False)

    @property
    def speedup(self) -> float:
        return self.report.speedup

    @property
    def interval(self) -> tuple[float, float]:
        return self.report.interval

    @property
    def summary(self) -> str:
        counts = Counter(trial.status for trial in self.trials)
        listed = ", ".join(f"{count} {status}" for status, count in counts.items())
        return f"{len(self.trials)} candidates" + f": {listed}" * bool(listed)

    @property
    def remarks(self) -> list[str]:
        """All that the user should know beside the figures."""
        faults = (t for t in self.trials if t.status in ("wrong", "failed"))
        rejected = [f"rejected {t.label}: {t.detail.partition(chr(10))[0]}" for t in faults]
        stopped = ["the search was interrupted"] * self.interrupted
        stopped += [f"no time was left to try {'; '.join(self.untried)}"] * bool(self.untried)
        return list(dict.fromkeys([*self.notes, *self.report.notes, *rejected, *stopped]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Add the result to a tuning file, which need not exist yet."""
        if strays := [each for each in self.passes if not isinstance(each, str)]:
            raise UsageError(f"a file can name only installed passes; register '{strays[0].name}'")
        name = os.path.relpath(self._path, Path(path).parent) if self._path else ""
        entry = Entry(
            self.kernel,
            self._key,
            tuple(map(str, self.passes)),
            self._shape,
            self._is_exact,
            name.replace(os.sep, "/"),
            self.launch,
            self.report.driver,
            round(self.speedup, 2),
            tuple(round(each, 2) for each in self.interval),
        )
        add_to_file(Path(path), entry, self._target)

    def __str__(self) -> str:
        return str(TunedKernels((self,)))

    def as_data(self) -> dict[str, Any]:
        keys = "kernel launch baseline speedup interval interrupted notes untried".split()
        return {key: getattr(self, key) for key in keys} | {
            "passes": [str(each) for each in self.passes],
            "report": self.report.as_data(),
            "trials": [vars(each) for each in self.trials],
        }

    def _html(self) -> str:
        report, rows = self.report, [["Candidate", "Outcome", "Estimate", ""]]
        for trial in sorted(self.trials, key=lambda trial: -(trial.speedup or 0)):
            estimate = f"{trial.speedup:.2f}x" if trial.speedup else ""
            rows.append([trial.label, trial.status, estimate, trial.detail])
        no_winner = [tag("p", f"Nothing that was tried beats the {self.baseline}.")]
        return tag(
            "section",
            page.heading(report.kernel, report.device, report.driver, self.launch),
            page.notes(self.remarks),
            *(Comparison((report,)).html_parts() if report.is_different else no_winner),
            tag("details", tag("summary", self.summary), page.table(rows, "trials")),
        )


@dataclass(frozen=True)
class TunedKernels(Displayable):
    """The results for several kernels, shown as one table."""

    results: Sequence[Tuned]

    def rows(self) -> Iterator[list[str]]:
        yield ["Kernel", "Winner", "Before", "After", "Speed-up", "95% interval", "Tried"]
        for each in self.results:
            report, has_won = each.report, each.report.is_different
            times = map(duration, (report.original_seconds, report.transformed_seconds))
            figures = (report.verdict, report.interval_text) if has_won else ("nothing wins", "")
            yield [each.kernel, report.label, *times, *figures, str(len(each.trials))]

    def __str__(self) -> str:
        devices = dict.fromkeys(f"{r.report.device}, {r.report.driver}" for r in self.results)
        remarks = (f"{each.kernel}: {line}" for each in self.results for line in each.remarks)
        return "\n".join([*devices, table(list(self.rows())), *remarks])

    def as_data(self) -> dict[str, Any]:
        return {"kernels": [each.as_data() for each in self.results]}

    def _html(self) -> str:
        overview = [tag("h2", "Tuned kernels"), page.table(self.rows())] * (len(self.results) > 1)
        return joined([*overview, *(each._html() for each in self.results)])

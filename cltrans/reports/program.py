"""What `profile` and `optimize` say of a whole program."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from cltrans.reports import page
from cltrans.reports.display import Displayable, duration, table
from cltrans.reports.markup import joined, tag
from cltrans.reports.tuned import Tuned, TunedKernels

_MOST_ROWS = 20  # in text


@dataclass
class Work:
    """All the launches of one kernel, or all the transfers of one kind."""

    name: str
    kind: str  # kernel or transfer
    count: int
    seconds: float
    bound: str = ""  # what holds it back
    passes: list[str] = field(default_factory=list)  # each that would apply, and what it would do


@dataclass(frozen=True)
class Profile(Displayable):
    command: str
    wall_seconds: float
    work: Sequence[Work]  # the longest first
    builds: int
    build_seconds: float
    peaks: dict[str, dict[str, float]]  # by device: its bytes and operations in a second

    @property
    def device_seconds(self) -> float:
        return sum(each.seconds for each in self.work)

    def __str__(self) -> str:
        rows, lines = list(self._rows()), list[str]()
        for each in (each for each in self.work if each.bound):
            lines += [f"{each.name}: {each.bound}", *(f"  {x}" for x in self._passes(each))]
        more = [f"and {len(rows) - 1 - _MOST_ROWS} more"] * (len(rows) - 1 > _MOST_ROWS)
        return "\n".join(
            [table(rows[: 1 + _MOST_ROWS]), *more, *self._totals(), *[""] * bool(lines), *lines]
        )

    def as_data(self) -> dict[str, Any]:
        return asdict(self) | {"device_seconds": self.device_seconds}

    def _html(self) -> str:
        parts = [tag("h2", self.command), page.notes(self._totals()), page.table(self._rows())]
        for each in (each for each in self.work if each.bound):
            remarks = (tag("p", x, class_="remark") for x in self._passes(each))
            parts += [tag("h3", each.name), tag("p", each.bound), *remarks]
        return tag("section", *parts)

    def _rows(self) -> Iterator[list[str]]:
        yield ["Name", "Is a", "Count", "Time", "Each", "Share"]
        whole = self.device_seconds or 1
        for x in self.work:
            times = map(duration, (x.seconds, x.seconds / x.count))
            yield [x.name, x.kind, f"{x.count:,}", *times, f"{x.seconds / whole:.1%}"]

    def _totals(self) -> Iterator[str]:
        yield (
            f"The device worked for {duration(self.device_seconds) or '0 s'} of the run's "
            f"{duration(self.wall_seconds)}. {self.builds} build{'s' * (self.builds != 1)} took "
            f"{duration(self.build_seconds) or '0 s'}."
        )
        for name, peak in self.peaks.items():
            moves, does = peak["bytes"] / 1e9, peak["operations"] / 1e9
            yield (
                f"At best, {name} moves {moves:,.0f} GB and does {does:,.0f} billion operations "
                "a second."
            )

    def _passes(self, work: Work) -> list[str]:
        return work.passes or ["no standard pass would apply"]


@dataclass(frozen=True)
class Timings:
    wall_seconds: float
    device_seconds: float


@dataclass(frozen=True)
class Optimized(Displayable):
    tuned: Sequence[Tuned]
    before: Timings | None  # None where there is no winner to time
    after: Timings | None
    advice: str

    def __str__(self) -> str:
        kernels = [str(TunedKernels(self.tuned)), ""] * bool(self.tuned)
        return "\n".join([*kernels, *(table(each) for each in self._tables()), self.advice])

    def as_data(self) -> dict[str, Any]:
        times = {key: (own := getattr(self, key)) and asdict(own) for key in ("before", "after")}
        return TunedKernels(self.tuned).as_data() | times

    def _html(self) -> str:
        whole = tag("h2", "The whole program"), *map(page.table, self._tables())
        return joined([*whole, page.notes([self.advice]), TunedKernels(self.tuned)._html()])

    def _tables(self) -> Iterator[list[list[str]]]:
        if self.before and self.after:
            rows = [["The whole program", "", "Before", "After", "Speed-up"]]
            for name in "device", "wall":
                old, new = (getattr(each, f"{name}_seconds") for each in (self.before, self.after))
                rows.append(
                    [f"{name} time", "", duration(old), duration(new), f"{old / (new or 1):.2f}x"]
                )
            yield rows

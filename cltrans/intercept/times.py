"""Reading the lines that `c/timing.c` writes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)
_FIELDS = {"kernel": 8, "transfer": 7, "build": 5}


class Command(NamedTuple):
    process: int
    queue: int
    start: int  # in nanoseconds, on the host's clock
    length: int
    kind: str  # kernel, transfer or build
    name: str = "build"
    detail: str = ""  # a kernel's id, or a transfer's bytes
    shape: str = ""

    @property
    def track(self) -> tuple[int, int]:
        return self.process, self.queue


@dataclass
class Total:
    count: int = 0
    seconds: float = 0


def commands_in(text: str) -> list[Command]:
    """A line that a full disk cut short is left out."""
    rows = (line.split("\t") for line in text.split("\n")[:-1])
    return [
        Command(int(row[0]), int(row[1]), int(row[2]), int(row[3]), *row[4:])
        for row in rows
        if len(row) > 4 and _FIELDS.get(row[4]) == len(row) and all(map(str.isdecimal, row[:4]))
    ]


def totals(commands: Iterable[Command], kind: str, key: Callable[[Command], K]) -> dict[K, Total]:
    found: dict[K, Total] = defaultdict(Total)
    for each in commands:
        if each.kind == kind:
            total = found[key(each)]
            total.count += 1
            total.seconds += each.length * 1e-9
    return dict(found)


def by_shape(commands: Iterable[Command]) -> dict[tuple[str, str], Total]:
    return totals(commands, "kernel", lambda each: (each.detail, each.shape))

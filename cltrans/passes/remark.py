"""What a pass tells the user."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from cltrans.location import Location


@dataclass(frozen=True)
class Deferred:
    """Stands for the details of a remark from the cache, until someone asks for them."""

    compute: Callable[[], object]


@dataclass(frozen=True)
class BankPicture:
    """The bank of local memory that each lane of an access hits, or None for an idle lane."""

    access: str
    degrees: str
    banks: int
    banks_before: tuple[int | None, ...]
    banks_after: tuple[int | None, ...]


@dataclass(frozen=True)
class BankPictures:
    """Details that hold no trees, and so can be pickled."""

    pictures: tuple[BankPicture, ...]

    def bank_pictures(self) -> Iterable[BankPicture]:
        return self.pictures


@runtime_checkable
class HasBankPictures(Protocol):
    """Details that a report draws. It prints any others."""

    def bank_pictures(self) -> Iterable[BankPicture]: ...


@dataclass(frozen=True)
class Remark:
    transformation: str
    kernel: str  # by the user's name for it
    applied: bool
    location: Location | None
    message: str
    # The pass's own typed result. `explain` prints it.
    details: object = field(default=None, compare=False, repr=False)
    is_routine: bool = field(default=False, compare=False, repr=False)  # see `NothingToDo`

    def __getattribute__(self, name: str) -> Any:
        value = object.__getattribute__(self, name)
        return value.compute() if type(value) is Deferred else value

    def __str__(self) -> str:
        verdict = "applied to" if self.applied else "left alone"
        place = f"{self.location}: " if self.location else ""
        return f"{place}{self.transformation} {verdict} {self.kernel}: {self.message}"

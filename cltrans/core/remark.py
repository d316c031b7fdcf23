"""What a pass tells the user."""

from dataclasses import dataclass, field

from cltrans.location import Location


@dataclass(frozen=True)
class Remark:
    transformation: str
    kernel: str  # by the user's name for it
    applied: bool
    location: Location | None
    message: str
    # The pass's own typed result. `explain` prints it.
    details: object = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        verdict = "applied to" if self.applied else "left alone"
        place = f"{self.location}: " if self.location else ""
        return f"{place}{self.transformation} {verdict} {self.kernel}: {self.message}"

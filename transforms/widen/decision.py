"""What is chosen for a kernel, whoever chose it."""

from dataclasses import dataclass

from cltrans.toolkit import Obstacle

from .tally import Tally, Work

MOST_LANES = 16
SHARING_ROWS = 4  # where they share loads


@dataclass(frozen=True)
class Decision:
    width: int
    lanes: int
    reason: str
    min_items: int = 0  # smaller launches run the original
    whole_rows: bool = False  # and so do those whose rows are no multiple of the width
    needs_short_groups: bool = False  # since the driver puts longer ones on vectors itself
    rows: int = 1
    objection: Obstacle | None = None  # why it would not pay


def as_asked(width: int) -> Decision:
    return Decision(width, min(width, MOST_LANES), "as asked")


def require_vector_work(tally: Tally) -> None:
    if not any(tally.work[kind] for kind in (Work.ARITHMETIC, Work.MATHS, Work.WIDE_ACCESS)):
        at = next(iter(tally.per_lane), None)
        raise Obstacle("nothing in it has a vector form, so it would only be looped over", at)

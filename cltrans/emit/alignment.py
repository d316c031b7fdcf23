"""Finding where in the old text each statement of a changed sequence belongs."""

from collections.abc import Sequence
from dataclasses import dataclass

from cltrans.location import Span
from cltrans.syntax.tree import Stmt


@dataclass(frozen=True)
class Place:
    """The statements that now stand where `old` did, in the text of `span`."""

    span: Span
    old: Sequence[Stmt]
    new: Sequence[Stmt]


def align(old: Sequence[Stmt], new: Sequence[Stmt]) -> list[Place]:
    """The places at which `new` differs from `old`, which is as the parser gave it."""
    runs = _runs(old)
    if not runs:
        return []
    run_of = {statement: n for n, (_, members) in enumerate(runs) for statement in members}
    kept = set(new)
    placed: list[list[Stmt]] = [[] for _ in runs]
    at = -1
    unplaced: list[Stmt] = []
    for statement in new:
        original = statement.origin.parsed if statement.origin else None
        is_copy = original is not statement and original in kept
        run = run_of.get(original) if isinstance(original, Stmt) and not is_copy else None
        if run is None or run < at:
            unplaced.append(statement)
            continue
        # New statements take the place of a removed one if there is one, else follow the last.
        placed[at + 1 if at + 1 < run or at < 0 else at] += unplaced
        placed[run].append(statement)
        at, unplaced = run, []
    placed[min(at + 1, len(runs) - 1)] += unplaced

    pairs = zip(runs, placed, strict=True)
    return [Place(span, members, now) for (span, members), now in pairs if now != members]


def _runs(statements: Sequence[Stmt]) -> list[tuple[Span, list[Stmt]]]:
    """Group the statements by their text. Those from one macro call share it."""
    runs: list[tuple[Span, list[Stmt]]] = []
    for statement in statements:
        assert statement.origin
        span = statement.origin.span
        if runs and (last := runs[-1][0]).file is span.file and span.start < last.end:
            joined = Span(span.file, last.start, max(last.end, span.end))
            runs[-1][1].append(statement)
            runs[-1] = joined, runs[-1][1]
        else:
            runs.append((span, [statement]))
    return runs

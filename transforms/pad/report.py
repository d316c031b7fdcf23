"""What the analysis found, as users get it in a remark's `details`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cltrans import toolkit as tk
from cltrans.toolkit import cost, tree

from .analyse.banks import Phases
from .analyse.lanes import Numbers
from .decision import Decision, Verdict

_LONGEST_TEXT = 48
LaneBanks = tuple[int | None, ...]


@dataclass(frozen=True)
class LineConflicts:
    """One access. A degree is the cycles that it takes over the fewest that it could, on average.

    It is None where the subscript depends on data. `banks_before` and `banks_after` hold the bank
    that each lane hits in the access's worst phase, or None for an idle lane.
    """

    location: tk.Location | None
    array: str
    text: str
    before: float | None
    after: float | None
    banks_before: LaneBanks = ()
    banks_after: LaneBanks = ()


@dataclass(frozen=True)
class BankReport:
    group: tuple[int, int, int]  # the shape that was simulated
    banks: int
    accesses: tuple[LineConflicts, ...]

    def __str__(self) -> str:
        return "\n".join(line for access in self.accesses for line in self._lines(access))

    def bank_pictures(self) -> Iterator[tk.BankPicture]:
        for each in self.accesses:
            if each.before and each.after and max(each.before, each.after) > 1:
                degrees = f"{each.before:.3g} to {each.after:.3g}"
                yield tk.BankPicture(
                    each.text, degrees, self.banks, each.banks_before, each.banks_after
                )

    def _lines(self, access: LineConflicts) -> Iterator[str]:
        place = f"line {access.location.line if access.location else '?'}"
        if access.before is None or access.after is None:
            yield f"{place:10}{access.text}: unknown, since it depends on data"
            return
        change = f" -> {access.after:.3g}" * (access.after != access.before)
        yield f"{place:10}{access.text}: degree {access.before:.3g}{change}"
        if max(access.before, access.after) > 1:
            width = len(str(max(self.banks, len(access.banks_before)) - 1)) + 1
            rows = {
                "lane": tuple(range(len(access.banks_before))),
                "hits bank": access.banks_before,
            }
            rows |= (
                {"and after": access.banks_after}
                if access.banks_after != access.banks_before
                else {}
            )
            for label, row in rows.items():
                cells = "".join(f"{'.' if cell is None else cell:>{width}}" for cell in row)
                yield f"{'':10}{label:9}{cells}"


def bank_report(decision: Decision) -> BankReport:
    found = []
    for verdict in decision.verdicts.values():
        found += [_known(verdict, phases, decision.banks) for phases in verdict.phases]
        name = verdict.usage.blocks[0].name
        found += [LineConflicts(n.location, name, _text(n), None, None) for n in verdict.unknown]
    found.sort(
        key=lambda each: (each.location.line, each.location.column) if each.location else (0, 0)
    )
    return BankReport(decision.run.trace.shape, decision.banks.count, tuple(found))


def _known(verdict: Verdict, phases: Phases, banks: cost.Banks) -> LineConflicts:
    site, worst = phases.site, np.argmax(phases.cycles())

    def hit(offsets: Numbers | None) -> LaneBanks:
        addresses = phases.addresses(offsets)[worst]
        return tuple(
            None if a == cost.IDLE else int(a) // banks.bytes % banks.count for a in addresses
        )

    return LineConflicts(
        site.node.location,
        site.block.name,
        _text(site.node),
        verdict.degree(phases, after=False),
        verdict.degree(phases, after=True),
        hit(None),
        hit(verdict.scheme.layout.moved(phases.offsets) if verdict.scheme else None),
    )


def _text(access: tree.Expr) -> str:
    origin = access.origin
    text = origin.span.text if origin and origin.exact else tk.as_text(access)
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."

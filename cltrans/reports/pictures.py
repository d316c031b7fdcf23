"""The report's drawings: timings with their spread, and the banks that lanes hit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import floor, log10
from statistics import quantiles

from markupsafe import Markup

from cltrans.passes.remark import BankPicture
from cltrans.reports.display import duration
from cltrans.reports.markup import tag

_WIDTH, _MARGIN, _ROW = 760, 40, 52
_MOST_DOTS = 120
_CELL, _TALLEST = 11, 66


def timing_chart(series: Sequence[tuple[str, Sequence[float]]]) -> Markup:
    """A bar to the median, a box over the middle half, and a dot for each round."""
    spreads = [quantiles([*times, *times], n=20, method="inclusive") for _, times in series]
    step = _round_step(max(each[17] for each in spreads) * 1.1 / 5)
    ticks = [step * n for n in range(floor(max(each[17] for each in spreads) * 1.1 / step) + 2)]
    height = _ROW * len(series) + 26

    def x(seconds: float) -> float:
        return _MARGIN + min(seconds / ticks[-1], 1) * (_WIDTH - 2 * _MARGIN)

    parts = []
    for tick in ticks:
        parts.append(tag("line", x1=x(tick), x2=x(tick), y1=20, y2=height - 20, class_="grid"))
        parts.append(tag("text", duration(tick) or "0", x=x(tick), y=height - 5, class_="tick"))
    for row, ((label, times), spread) in enumerate(zip(series, spreads, strict=True)):
        top, (low, middle, high) = row * _ROW + 22, (spread[4], spread[9], spread[14])
        dots = (
            tag("circle", cx=x(each), cy=top + 4 + (n * 7) % 15, r=1.6)
            for n, each in enumerate(times[:: len(times) // _MOST_DOTS + 1])
        )
        parts.append(tag(
            "g",
            tag("text", f"{label}: {duration(middle)}", x=_MARGIN + 2, y=top - 6, class_="label"),
            tag("rect", x=_MARGIN, y=top, width=x(middle) - _MARGIN, height=22, class_="bar"),
            tag("rect", x=x(low), y=top, width=max(x(high) - x(low), 1), height=22, class_="box"),
            *dots,
            class_="new" if row else "old",
        ))  # fmt: skip
    about = "Time of one launch: the median, the middle half and each round"
    return tag(
        "svg",
        *parts,
        viewBox=f"0 0 {_WIDTH} {height}",
        role="img",
        aria_label=about,
        class_="chart",
    )


def _round_step(least: float) -> float:
    power = 10.0 ** floor(log10(least))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least)


def bank_picture(picture: BankPicture, hits: Sequence[int | None]) -> Markup:
    """A column for each bank, as high as the lanes that hit it."""
    counts = Counter(bank for bank in hits if bank is not None)
    rows = (picture.banks_before, picture.banks_after)
    most = max(max(Counter(b for b in row if b is not None).values(), default=1) for row in rows)
    unit = min(_CELL, _TALLEST / most)
    height = unit * most + 2

    def columns() -> Iterator[Markup]:
        for bank in range(picture.banks):
            count = counts[bank]
            kind = "idle" if not count else "clash" if count > 1 else "hit"
            size = max(unit * count, 2)
            title = tag("title", f"bank {bank}: {count} lanes")
            yield tag("rect", title, x=bank * _CELL, y=float(height - size), width=_CELL - 1,
                      height=float(size), class_=kind)  # fmt: skip

    about = f"Up to {max(counts.values(), default=0)} lanes hit one bank"
    size = {"width": picture.banks * _CELL, "height": float(height)}
    return tag("svg", *columns(), **size, role="img", aria_label=about, class_="banks")

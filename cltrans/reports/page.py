"""The parts that an HTML report is made of."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from markupsafe import Markup

from cltrans.emit.diff import LineMatcher
from cltrans.location import LINE_BREAK
from cltrans.passes.remark import HasBankPictures, Remark
from cltrans.reports.markup import joined, tag
from cltrans.reports.pictures import bank_picture, timing_chart

_CONTEXT_LINES = 30  # a new entry stands beside its original, which the reader wants to see


def heading(kernel: str, *about: str) -> Markup:
    return joined([tag("h2", kernel), tag("p", " · ".join(about), class_="about")])


def notes(texts: Iterable[str]) -> Markup:
    return joined(tag("p", each, class_="note") for each in texts)


def timing_figure(versions: Sequence[tuple[str, Sequence[float]]]) -> Markup:
    """A chart of each version's label and seconds."""
    legend = "Verified versions. Bar: the median. Box: the middle half. Dots: the rounds."
    return tag("figure", timing_chart(versions), tag("figcaption", legend))


def changes(label: str, remarks: Iterable[Remark], old: str, new: str, is_open: bool) -> Markup:
    """What some passes did: their remarks, and the old source beside the new."""
    content = [tag("summary", f"What {label} did"), *_remarks(remarks), _side_by_side(old, new)]
    return tag("details", *content, open="" if is_open else None)


def _remarks(remarks: Iterable[Remark]) -> Iterator[Markup]:
    for remark in remarks:
        verdict = tag("b", remark.transformation, " applied" if remark.applied else " declined")
        place = f" at line {remark.location.line}" if remark.location else ""
        yield tag("p", verdict, f"{place}: {remark.message}", class_="remark")
        if isinstance(details := remark.details, HasBankPictures):
            rows = [
                [
                    tag("code", each.access),
                    each.degrees,
                    *(bank_picture(each, hits) for hits in (each.banks_before, each.banks_after)),
                ]
                for each in details.bank_pictures()
            ]
            if rows:
                yield table(
                    [["Access", "Conflict degree", "Lanes on each bank", "Afterwards"], *rows],
                    "conflicts",
                )
        elif details:
            yield tag("pre", details)


def table(rows: Iterable[Sequence[object]], kind: str = "figures") -> Markup:
    head, *body = rows
    lines = [tag("tr", *(tag("th", cell) for cell in head))]
    lines += [tag("tr", *(tag("td", cell) for cell in row)) for row in body]
    return tag("div", tag("table", *lines, class_=kind), class_="scroll")


def _side_by_side(old_text: str, new_text: str) -> Markup:
    old, new = (LINE_BREAK.split(text.rstrip()) for text in (old_text, new_text))

    def cells(lines: list[str], at: int | None, kind: str | None) -> list[Markup]:
        if at is None:
            return [tag("td", class_="gap"), tag("td", class_="gap")]
        return [tag("td", at + 1, class_="number"), tag("td", lines[at], class_=kind)]

    rows: list[Markup] = []
    for hunk in LineMatcher(old, new).get_grouped_opcodes(_CONTEXT_LINES):
        rows += [tag("tr", tag("td", "⋯", colspan=4, class_="skip"))] * bool(rows)
        for kind, *bounds in hunk:
            left, right = (None, None) if kind == "equal" else ("removed", "added")
            for a, b in zip_longest(range(*bounds[:2]), range(*bounds[2:])):
                rows.append(tag("tr", *cells(old, a, left), *cells(new, b, right)))
    if not rows:
        return tag("p", "The source is unchanged.")
    head = tag("tr", tag("th"), tag("th", "Original"), tag("th"), tag("th", "Transformed"))
    return tag("div", tag("table", head, *rows, class_="diff"), class_="scroll")

"""The sections of the HTML report."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from markupsafe import Markup

from cltrans.emit.diff import LineMatcher
from cltrans.location import LINE_BREAK
from cltrans.passes.remark import HasBankPictures
from cltrans.reports.comparison import Comparison, Report
from cltrans.reports.markup import joined, tag
from cltrans.reports.pictures import bank_picture, timing_chart
from cltrans.reports.tuned import Tuned, TunedKernels

_CONTEXT_LINES = 30  # a new entry stands beside its original, which the reader wants to see


def comparison_section(comparison: Comparison) -> Markup:
    return tag("section", *_heading(comparison[0]), _notes(comparison.notes), *_body(comparison))


def tuning_sections(tuned: TunedKernels) -> Markup:
    overview = [tag("h2", "Tuned kernels"), _table(tuned.rows())] * (len(tuned.results) > 1)
    return joined([*overview, *map(_tuning_section, tuned.results)])


def _tuning_section(tuned: Tuned) -> Markup:
    ranked = sorted(tuned.trials, key=lambda trial: -(trial.speedup or 0))
    rows = [[t.label, t.status, f"{t.speedup:.2f}x" if t.speedup else "", t.detail] for t in ranked]
    trials = _table([["Candidate", "Outcome", "Estimate", ""], *rows], "trials")
    has_won = tuned.report.is_different
    return tag(
        "section",
        *_heading(tuned.report, tuned.launch),
        _notes(tuned.remarks),
        *(
            _body(Comparison((tuned.report,)))
            if has_won
            else [tag("p", f"Nothing beats the {tuned.baseline}.")]
        ),
        tag("details", tag("summary", tuned.summary), trials),
    )


def _heading(report: Report, *more: str) -> list[Markup]:
    about = " · ".join([report.device, report.driver, *more])
    return [tag("h2", report.kernel), tag("p", about, class_="about")]


def _notes(notes: Iterable[str]) -> Markup:
    return joined(tag("p", each, class_="note") for each in notes)


def _body(comparison: Comparison) -> Iterator[Markup]:
    yield _table(comparison.rows())
    timed = [(r, r.timing) for r in comparison.reports if r.timing and r.matches]
    if timed:
        first = timed[0][0].baseline, timed[0][1].original
        chart = timing_chart([first, *((r.label, timing.transformed) for r, timing in timed)])
        legend = "Verified versions. Bar: the median. Box: the middle half. Dots: the rounds."
        yield tag("figure", chart, tag("figcaption", legend))
    for report in comparison.reports:
        content = [*_remarks(report), _side_by_side(report.original_text, report.result.source)]
        is_open = "" if len(comparison) == 1 else None
        yield tag("details", tag("summary", f"What {report.label} did"), *content, open=is_open)


def _remarks(report: Report) -> Iterator[Markup]:
    for remark in (each for each in report.result.remarks if each.kernel == report.kernel):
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
                yield _table(
                    [["Access", "Conflict degree", "Lanes on each bank", "Afterwards"], *rows],
                    "conflicts",
                )
        elif details:
            yield tag("pre", details)


def _table(rows: Iterable[Sequence[object]], kind: str = "figures") -> Markup:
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

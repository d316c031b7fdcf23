"""What a command says at the end, of kernels that it could not reach."""

from collections import defaultdict

from cltrans.intercept.news import Hello, LeftAlone, Ran, Remark, Seen
from cltrans.intercept.session import Run

_MOST_NAMES = 6


def complaints(run: Run) -> list[str]:
    names = {id_: kernel.name for id_, kernel in run.kernels.items()}
    by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for each in run.news:
        if isinstance(each, LeftAlone):
            by_reason[each.reason][names.get(each.id, "a kernel")] = None
    lines = list(dict.fromkeys(each.text for each in run.news if isinstance(each, Remark)))
    lines += [f"left {_listed(list(own))} alone: {reason}" for reason, own in by_reason.items()]
    if run.trouble:
        lines.append(f"the program ran without the layer: {run.trouble}")
    elif run.lost_its_server:
        lines.append("its transforming process ended early, and later kernels were left alone")
    elif not any(isinstance(each, Hello) for each in run.news):
        lines.append("the program did not use OpenCL, or not through a loader that takes layers")
    return lines


def outcome(run: Run, has_passes: bool) -> list[str]:
    """Of `run`. Without passes, it has only the winners of a tuning file."""
    seen = {each.id: each for each in run.news if isinstance(each, Seen)}
    ran = {each.id for each in run.news if isinstance(each, Ran)}
    told = ran | {each.id for each in run.news if isinstance(each, LeftAlone)}
    lines = complaints(run)
    for is_changed, reason in (
        (True, "no launch suited the new code"),
        (False, "no pass changed it" if has_passes else "the tuning file has no winner for it"),
    ):
        own = (
            x.kernel.name for x in seen.values() if x.id not in told and x.is_changed == is_changed
        )
        if names := list(dict.fromkeys(own)):
            lines.append(f"left {_listed(names)} alone: {reason}")
    return [*lines, f"transformed {len(ran)} of the {len(seen)} kernels that the program launched"]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    return ", ".join(names[:_MOST_NAMES]) + more

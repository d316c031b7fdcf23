"""Collecting one pass's remarks, and merging those about siblings."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from cltrans.passes.remark import Remark

_IN_VAIN = "no launch would reach the new kernel"


class LoggedRemark(NamedTuple):
    remark: Remark
    entry: str  # the function that it was made about


def merged(
    log: list[LoggedRemark], siblings: Mapping[str, Collection[str]], in_vain: Collection[str]
) -> list[Remark]:
    """A remark that holds for all of a kernel's siblings is given once. Others name their entries.

    `siblings` is by the user's kernel. Remarks about the entries rewritten `in_vain` are dropped.
    """
    kept = [each for each in log if each.entry not in in_vain]
    entries: dict[Remark, dict[str, None]] = defaultdict(dict)
    for remark, entry in kept:
        entries[remark][entry] = None
    remarks = []
    for remark, entry in kept:
        about = list(entries[remark])
        others = {*siblings.get(remark.kernel, ())} - {*in_vain}
        if entry == about[0]:
            is_for_some = entry in others and not others <= {*about}
            note = f" (in {', '.join(about)})" * is_for_some
            remarks.append(replace(remark, message=remark.message + note))
    told = {each.kernel for each in remarks}
    untold = {remark.kernel: remark for remark, _ in log if remark.kernel not in told}
    return remarks + [
        replace(each, applied=False, message=_IN_VAIN, details=None) for each in untold.values()
    ]

"""`apply --require`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from cltrans.pipeline import Result
from cltrans.suggest import unknown


def unmet(requirement: str, results: Sequence[Result], passes: Sequence[str]) -> list[str]:
    """`requirement` is `PASS` or `PASS:KERNELS`. It covers each kernel that the pass is given."""
    name, _, pattern = requirement.partition(":")
    if name not in passes:
        raise unknown("required pass", name, passes)
    remarks = [
        (number, remark)
        for number, result in enumerate(results)
        for remark in result.remarks
        if remark.transformation == name and fnmatchcase(remark.kernel, pattern or "*")
    ]
    if not remarks:
        return [
            f"{name} is required, but it ran on no kernel{f' called {pattern}' * bool(pattern)}"
        ]
    applied = {(number, remark.kernel) for number, remark in remarks if remark.applied}
    declined = dict.fromkeys(r.kernel for n, r in remarks if (n, r.kernel) not in applied)
    return [f"{name} is required, but it left {kernel} alone" for kernel in declined]

"""Testing a pass by running the original and its output, and comparing every buffer."""

from collections.abc import Sequence
from typing import Any

import pyopencl as cl

from cltrans.frontend.options import Options
from cltrans.frontend.unit import Source, load
from cltrans.pipeline import Passes, Result, pipelines, plan_of
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.selection import Selection
from cltrans.tuning.bench.process import InProcessWorker
from cltrans.tuning.contender import Contender, baseline_for
from cltrans.tuning.inputs import host_launch, queue_or_default
from cltrans.tuning.session import Session

__all__ = ["check_pass"]


def check_pass(
    passes: Passes,
    source: Source,
    kernel: str,
    *,
    global_size: Sequence[int],
    local_size: Sequence[int] | None = None,
    args: Sequence[Any],
    global_offset: Sequence[int] | None = None,
    queue: cl.CommandQueue | None = None,
    options: Options = None,
    target: Any = None,
    tolerance: float = 0.0,
) -> Result:
    """Raise an `AssertionError` unless the passes change this launch and keep its results.

    The arguments are those of `cltrans.compare`, but floats must be equal unless there is a
    `tolerance`. Nothing is timed, and the kernels run in this process.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    queue = queue_or_default(queue)
    original = SourceOnDevices(load(source), options, queue.context, [queue.device], target)
    result = Selection(pipelines(passes)).apply(original.unit, original.target)
    new = Contender.of("", result, kernel, options)
    old = baseline_for(original, [new], kernel)
    launch = host_launch(queue, old.version, (global_size, local_size, global_offset), args)
    session = Session(InProcessWorker(queue, launch, tolerance), original, old)
    outcome, remarks = session.verify(new), [r for r in result.remarks if r.kernel == kernel]
    if isinstance(outcome, str):
        raise AssertionError(f"{kernel}: the new version failed: {outcome}")
    first = plan_of(result, kernel).variants[0]
    has_fallen_back = bool(first.stages) and outcome.real is None
    conditions = f"`cltrans explain --all` lists what {first.entry} needs of a launch"
    unused = session.why_unused(new, outcome)
    differences = f"the results differ: {_listed(outcome.mismatches)}"
    faults = {
        **dict.fromkeys(session.doubts.values(), True),
        f"with this change\n{result.diff()}{differences}": outcome.mismatches,
        f"no pass applied: {_listed(remarks)}": not any(each.applied for each in remarks),
        f"this launch falls back to the original. {conditions}": has_fallen_back,
        f"the new code never ran: {unused}": unused,
    }
    if fault := next((message for message, holds in faults.items() if holds), None):
        raise AssertionError(f"{kernel}: {fault}")
    return result


def _listed(items: Sequence[object]) -> str:
    return "; ".join(map(str, items))

"""Testing a pass by running the original and its output, and comparing every buffer."""

from collections.abc import Sequence
from typing import Any

import pyopencl as cl

from cltrans.frontend.options import Options
from cltrans.frontend.unit import Source, load
from cltrans.pipeline import Passes, Result, pipelines, plan_of
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.selection import Selection
from cltrans.tuning.bench.bench import Bench
from cltrans.tuning.session import Contender, baseline_for, host_launch, queue_or_default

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
    bench = Bench(queue.context, queue.device, launch, tolerance)
    for number, each in enumerate((old, new)):
        bench.add(number, each.version)
    reference, outcome = bench.take_as_reference(0), bench.verify(1)
    remarks = [each for each in result.remarks if each.kernel == kernel]
    has_variants = bool(plan_of(result, kernel).variants[0].stages)
    faults = {
        f"the original is not repeatable: {_listed(reference.mismatches)}": reference.mismatches,
        "the original writes nothing new, so a match would prove nothing": not reference.writes,
        f"results differ: {_listed(outcome.mismatches)}\n{result.diff()}": outcome.mismatches,
        f"no pass applied: {_listed(remarks)}": not any(each.applied for each in remarks),
        "this launch falls back to the original": has_variants and outcome.real is None,
    }
    if fault := next((message for message, holds in faults.items() if holds), None):
        raise AssertionError(f"{kernel}: {fault}")
    return result


def _listed(items: Sequence[object]) -> str:
    return "; ".join(map(str, items))

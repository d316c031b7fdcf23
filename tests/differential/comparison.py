"""Running a case on one device, as written and as transformed, and comparing every buffer."""

import re
import traceback
import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import pyopencl as cl
from harness import launch, on_device

import cltrans

from .case import arguments
from .generator.pipelines import PASSES

UNOPTIMISED = "-cl-opt-disable"
UNSTABLE_ORIGINAL = "optimising changes the original"
# `pool` may refuse where a barrier meets a branch, or a kernel with no original a driver's fault.
_REFUSALS = "instead of stack_bytes", "has no safe form"


@dataclass
class Outcome:
    """What became of one kernel."""

    kernel: str
    changed_by: list[str] = field(default_factory=list)  # passes whose output a launch ran
    fault: str | None = None  # its kind, which shrinking preserves
    detail: str = ""
    is_refused: bool = False


def compare(queue, case, announce=lambda stage: None):
    """`announce` learns whose code is about to run, in case the process does not survive it."""
    stage, plain = "original", [UNOPTIMISED]
    if _must_optimise(queue.device):
        case, plain = replace(case, options=[o for o in case.options if o != UNOPTIMISED]), []
    try:
        announce(stage)
        # Unoptimised, it builds faster and shares fewer of the driver's faults with the output.
        expected = _answers(case) or _original_results(queue, case, [*case.options, *plain])
        announce(stage := "output")
        with warnings.catch_warnings(action="error", category=cltrans.FallbackWarning):
            program = cltrans.Program(
                queue.context, case.source, case.passes, target=target_of(case, queue.device)
            )
            program.build(case.options)
        found = [_outcome(queue, program, kernel, expected[kernel.name]) for kernel in case.kernels]
        for each in found:
            if each.fault == "wrong result" and not (UNOPTIMISED in case.options or _answers(case)):
                optimised = _original_results(queue, case.only(each.kernel), case.options)
                if any(map(difference, expected[each.kernel], optimised[each.kernel])):
                    each.fault = UNSTABLE_ORIGINAL
        return found
    except Exception as error:
        if isinstance(error, cltrans.SourceError) and any(x in str(error) for x in _REFUSALS):
            return [Outcome(each.name, is_refused=True) for each in case.kernels]
        fault = f"{type(error).__name__} in the {stage}"
        return [Outcome(each.name, [], fault, traceback.format_exc()) for each in case.kernels]


def _must_optimise(device):
    """Without it, NVIDIA builds one kernel in four, and PoCL 7 runs some launches wrongly."""
    return device.type & cl.device_type.GPU or "PoCL 7." in device.platform.version


def _answers(case):
    """The results that the generator worked out itself, if it did."""
    return {
        kernel.name: [[np.array(buffer, np.int32) for buffer in each] for each in kernel.answers]
        for kernel in case.kernels
        if kernel.answers
    }


def _original_results(queue, case, options):
    program = cl.Program(queue.context, case.reference).build(options)
    return {
        kernel.name: [
            _run(queue, cl.Kernel(program, kernel.name), kernel, each) for each in kernel.launches
        ]
        for kernel in case.kernels
    }


def target_of(case, device):
    target = cltrans.Target.of(case.target or device)
    return replace(target, compute_units=case.compute_units or target.compute_units)


def invalid(result, name):
    """The remarks in which a pass admits to having written bad code."""
    return [str(r) for r in result.remarks if r.kernel == name and "not be valid" in r.message]


def _outcome(queue, program, kernel, expected):
    result, changed_by = program.result, set()
    if remarks := invalid(result, kernel.name):
        return Outcome(kernel.name, [], "invalid code", "\n".join(remarks))
    applied = {r.transformation for r in result.remarks if r.kernel == kernel.name and r.applied}
    variants, transformed = result.plans[kernel.name].variants, getattr(program, kernel.name)
    for each, wanted in zip(kernel.launches, expected, strict=True):
        variant, given = variants[0], arguments(kernel, each)
        if hasattr(transformed, "choose"):
            values = on_device(queue, given)[0]
            variant = transformed.choose(queue, each.grid, each.local, values, each.offset)[0]
        if kernel.answers and not variant.stages:
            continue  # the original, which is the driver's affair
        found = launch(queue, transformed, each.grid, given, each.local, each.offset)
        # A fallback holds a pass's work for certain only where its name says so.
        changed_by |= {
            name for name in applied
            if variant is variants[0] or re.search(PASSES[name].entry, variant.entry)
        }  # fmt: skip
        if differs := difference(wanted, found):
            detail = f"{variant.entry}, {each}: {differs}"
            return Outcome(kernel.name, sorted(changed_by), "wrong result", detail)
    return Outcome(kernel.name, sorted(changed_by))


def _run(queue, function, kernel, each):
    return launch(queue, function, each.grid, arguments(kernel, each), each.local, each.offset)


def difference(expected, actual):
    for position, (want, got) in enumerate(zip(expected, actual, strict=True)):
        differs = want.view(f"u{want.itemsize}") != got.view(f"u{want.itemsize}")
        if want.dtype.kind == "f":
            differs &= ~(np.isnan(want) & np.isnan(got))
        if len(at := np.flatnonzero(differs)[:4]):
            count = np.count_nonzero(differs)
            return (
                f"{count} elements of buffer {position} differ; {at} are {got[at]}, not {want[at]}"
            )
    return None

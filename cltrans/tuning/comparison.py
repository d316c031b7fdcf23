"""`compare()`: verify a transformed kernel against its original, then time both."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyopencl as cl

from cltrans.errors import UsageError
from cltrans.frontend.options import Options
from cltrans.frontend.unit import Source
from cltrans.pipeline import Passes, Result, parameters
from cltrans.runtime.devices import default_queue
from cltrans.runtime.program import Program, baseline_kernel, planned_kernel
from cltrans.tuning.buffers import DeviceArguments
from cltrans.tuning.timing import time_in_turns
from cltrans.tuning.verify import Mismatch, mismatch

_PROFILING = cl.command_queue_properties.PROFILING_ENABLE


@dataclass(frozen=True)
class Report:
    kernel: str
    entry: str  # the kernel that the plan really launched
    device: str
    mismatches: tuple[Mismatch, ...]
    speedup: float
    interval: tuple[float, float]  # holds the speed-up with 95% confidence
    original_seconds: float
    transformed_seconds: float
    result: Result

    @property
    def baseline(self) -> str:
        """What it was compared with: "original", or the pass that stands in for one."""
        return self.result.plans[self.kernel].baseline or "original"

    @property
    def matches(self) -> bool:
        return not self.mismatches

    def __str__(self) -> str:
        low, high = self.interval
        verdict = "no measurable difference" if low <= 1 <= high else f"{self.speedup:.2f}x"
        against = f", against {self.baseline}," * (self.baseline != "original")
        return "\n".join([
            f"{self.kernel} as {self.entry}{against} on {self.device}",
            "results match" if self.matches else "RESULTS DIFFER",
            *(f"  {each}" for each in self.mismatches),
            f"{self.original_seconds * 1e3:.3f} ms -> {self.transformed_seconds * 1e3:.3f} ms: "
            f"{verdict} (95% interval {low:.2f}x to {high:.2f}x)",
        ])  # fmt: skip


def compare(
    source: Source,
    kernel: str,
    passes: Passes,
    *,
    global_size: Sequence[int],
    local_size: Sequence[int] | None = None,
    args: Sequence[Any],
    global_offset: Sequence[int] | None = None,
    queue: cl.CommandQueue | None = None,
    options: Options = None,
    target: Any = None,
    tolerance: float | None = None,
) -> Report:
    """Run both versions on the same inputs, compare every array, and time them.

    numpy arrays in `args` become buffers and are not changed. Integers must be equal. A float may
    be off by `tolerance` times the sum of its own and its array's median magnitude.
    """
    queue = queue or default_queue()
    queue.finish()
    queue = cl.CommandQueue(queue.context, queue.device, _PROFILING)
    program = Program(queue.context, source, passes, target=target).build(options, [queue.device])
    signature = parameters(program.result, kernel)
    names = [parameter.name for parameter in signature]
    if len(args) != len(names):
        raise UsageError(
            f"{kernel} takes {len(names)} arguments ({', '.join(names)}), not {len(args)}"
        )
    original = baseline_kernel(program, kernel, options)
    transformed = planned_kernel(program, kernel)
    arguments = DeviceArguments(queue, args, signature)

    def seconds(version: Any) -> float:
        arguments.restore()
        event = version(
            queue, global_size, local_size, *arguments.values, global_offset=global_offset
        )
        event.wait()
        return float(max(event.profile.end - event.profile.start, 1) * 1e-9)

    seconds(original)
    expected = arguments.contents()
    seconds(transformed)
    actual = arguments.contents()
    found = [mismatch(names[at], expected[at], actual[at], tolerance) for at in expected]
    timing = time_in_turns(partial(seconds, original), partial(seconds, transformed))
    variant, _ = transformed.choose(queue, global_size, local_size, arguments.values, global_offset)
    driver = " ".join(queue.device.platform.version.split()[:4])
    return Report(
        kernel=kernel,
        entry=variant.entry,
        device=f"{queue.device.name.strip()} ({driver})",
        mismatches=tuple(filter(None, found)),
        result=program.result,
        **vars(timing),
    )

"""Turning a timed run into a profile, and into a trace."""

import json
import shlex
from contextlib import chdir, suppress
from functools import cache
from math import prod
from pathlib import Path

import pyopencl as cl

from cltrans.analysis import Analyses
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_readable
from cltrans.analysis.values import Values
from cltrans.cost import Pattern, pattern
from cltrans.cost.demand import demand
from cltrans.errors import Error
from cltrans.intercept import times
from cltrans.intercept.news import Launched, Seen, Shape
from cltrans.intercept.reading import device_of, source_of
from cltrans.intercept.session import Run
from cltrans.presets import standard_passes
from cltrans.reports.program import Profile, Work
from cltrans.runtime.peaks import Peaks, peaks_of
from cltrans.storage.selection import Selection
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.symbols import Symbol

_TOP_KERNELS, _LEAST_SHARE = 5, 0.03
_NEAR_THE_PEAK = 0.5
_LAUNCH_SECONDS = 15e-6


def profile_of(run: Run, command: list[str]) -> Profile:
    commands = times.commands_in(run.times)
    kernels = {
        id_: Work(name, "kernel", total.count, total.seconds)
        for (name, id_), total in times.totals(
            commands, "kernel", lambda x: (x.name, x.detail or x.name)
        ).items()
    }
    transfers = times.totals(commands, "transfer", lambda each: each.name)
    work = [
        *kernels.values(),
        *(Work(k, "transfer", x.count, x.seconds) for k, x in transfers.items()),
    ]
    work.sort(key=lambda each: -each.seconds)
    least = _LEAST_SHARE * sum(each.seconds for each in work)
    top = [each for each in work if each.kind == "kernel" and each.seconds >= least][:_TOP_KERNELS]
    seen = {each.id: each.kernel for each in run.news if isinstance(each, Seen)}
    shapes, totals = (
        [each for each in run.news if isinstance(each, Shape)],
        times.by_shape(commands),
    )
    peaks, measure = {}, cache(peaks_of)
    for id_, each in kernels.items():
        own = [x for x in shapes if x.id == id_ and x.key in totals]
        if own and id_ in seen and any(each is x for x in top):
            shape, kernel = max(own, key=lambda x: totals[x.key].seconds), seen[id_]
            with suppress(Error, Obstacle, cl.Error), chdir(Path.cwd()), deep_recursion():
                peaks[kernel.device] = measure(device_of(kernel))
                each.bound = _bound(kernel, shape, totals[shape.key], peaks[kernel.device])
                each.passes = _passes(kernel)
    builds = times.totals(commands, "build", lambda _: None).get(None, times.Total())
    measured = {name: each._asdict() for name, each in peaks.items()}
    return Profile(shlex.join(command), run.seconds, work, builds.count, builds.seconds, measured)


def trace_text(run: Run) -> str:
    """In the Trace Event format, with a track for each queue."""
    commands = times.commands_in(run.times)
    first = min((each.start for each in commands), default=0)
    tracks = {own: at for at, own in enumerate(dict.fromkeys(each.track for each in commands))}
    events: list[dict[str, object]] = [
        {"ph": "M", "name": "thread_name", "pid": process, "tid": at,
         "args": {"name": f"queue {at}" if queue else "builds"}}
        for (process, queue), at in tracks.items()
    ]  # fmt: skip
    events += [
        {"ph": "X", "name": x.name, "cat": x.kind, "pid": x.process, "tid": tracks[x.track],
         "ts": (x.start - first) / 1e3, "dur": x.length / 1e3,
         "args": {"bytes": int(x.detail)} if x.kind == "transfer" else {}}
        for x in commands
    ]  # fmt: skip
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ms"})


def _bound(kernel: Launched, shape: Shape, total: times.Total, peaks: Peaks) -> str:
    source = source_of(kernel)
    module = source.unit_of(kernel.name).module
    function, analyses = module.functions[kernel.name], Analyses(module)
    require_readable(function, analyses)
    values, seconds = Values(function, analyses), max(total.seconds / total.count, 1e-9)
    sizes: dict[Symbol, int] = {
        function.parameters[at].symbol: n for at, n in shape.buffer_bytes.items()
    }
    asked = demand(values, shape.global_size, shape.values, sizes)
    memory, arithmetic = (
        asked.bytes / seconds / peaks.bytes,
        asked.operations / seconds / peaks.operations,
    )
    scattered = sorted({
        each.node.location.line
        for each in values.accesses
        if each.space in ("global", "constant") and each.size and each.node.location
        and pattern(each, source.target) is Pattern.SCATTERED
    })  # fmt: skip
    items = prod(shape.global_size)
    if max(memory, arithmetic) >= _NEAR_THE_PEAK:
        cause = "memory" if memory >= arithmetic else "arithmetic"
    elif seconds < _LAUNCH_SECONDS:
        cause = "the cost of launching"
    elif items < source.target.resident_items // 4:
        cause = f"having only {items:,} work-items"
    elif scattered:
        cause = f"scattered accesses at line {', '.join(map(str, scattered[:4]))}"
    else:
        cause = "latency" if source.target.is_gpu else "scalar code or latency"
    return (
        f"bound by {cause}; it reaches about {memory:.0%} of the peak in memory "
        f"and {arithmetic:.0%} in arithmetic"
    )


def _passes(kernel: Launched) -> list[str]:
    source = source_of(kernel)
    remarks = source.transformed(Selection(standard_passes(source.choices)), kernel.name).remarks
    firsts = {each.transformation: each.message for each in reversed(remarks) if each.applied}
    return [f"{name} would apply: {text}" for name, text in reversed(firsts.items())]

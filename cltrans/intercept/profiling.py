"""Turning a timed run into a profile, and into a trace."""

import json
import shlex
from contextlib import chdir
from functools import cache
from pathlib import Path

import pyopencl as cl

from cltrans.analysis.obstacle import Obstacle
from cltrans.errors import Error
from cltrans.intercept import times
from cltrans.intercept.diagnosis import bound_of, passes_for
from cltrans.intercept.news import Shape
from cltrans.intercept.reading import device_of
from cltrans.intercept.session import Run
from cltrans.reports.program import Profile, Work
from cltrans.runtime.peaks import peaks_of
from cltrans.syntax.depth import deep_recursion

_TOP_KERNELS, _LEAST_SHARE = 5, 0.03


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
    seen = run.kernels
    shapes, totals = (
        [each for each in run.news if isinstance(each, Shape)],
        times.by_shape(commands),
    )
    peaks, measure = {}, cache(peaks_of)
    for id_, each in kernels.items():
        own = [x for x in shapes if x.id == id_ and x.key in totals]
        if own and id_ in seen and any(each is x for x in top):
            shape, kernel = max(own, key=lambda x: totals[x.key].seconds), seen[id_]
            with chdir(Path.cwd()), deep_recursion():
                try:
                    each.passes = passes_for(kernel)
                    peaks[kernel.device] = measure(device_of(kernel))
                    each.bound = bound_of(kernel, shape, totals[shape.key], peaks[kernel.device])
                except (Error, Obstacle, cl.Error) as error:
                    each.bound = f"what bounds it is not known: {str(error).partition(chr(10))[0]}"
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

"""Record a program, tune where its time is, and time it before and after."""

import os
import shlex
import stat
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from cltrans.errors import Error, UsageError
from cltrans.intercept import times
from cltrans.intercept.choices import Choices
from cltrans.intercept.news import Launched, Saved
from cltrans.intercept.processes import result_of
from cltrans.intercept.reading import device_of
from cltrans.intercept.recording import recorded
from cltrans.intercept.running import Running
from cltrans.intercept.server import Answer, Tell
from cltrans.intercept.service import Service
from cltrans.intercept.session import Run, run_under_layer
from cltrans.intercept.summary import complaints, outcome
from cltrans.launches.file import read_launch
from cltrans.pipeline import for_another_process
from cltrans.reports.program import Optimized, Timings
from cltrans.reports.tuned import Tuned
from cltrans.runtime.devices import driver_errors_as_usage, queue_on
from cltrans.tuning.tuner import tune

Say = Callable[[Iterable[str]], None]
_LEAST_SHARE = 0.02  # of the kernels' time
_LARGE_SHARE = 0.1  # worth a short search even when the budget is spent
_LEAST_SECONDS = 5  # in which a search can try anything


def optimized(
    command: list[str], tuning: Path, budget: float, tolerance: float | None, say: Say
) -> Optimized:
    """Where the program fails, this exits as it did."""
    say(["the program runs up to four times: to record, to warm up, and to time before and after"])
    again = partial(_again, command, say, _input_position(say))
    with tempfile.TemporaryDirectory(prefix="cltrans-") as folder:
        run, launches = recorded(command, Path(folder))
        say(complaints(run))
        _require_success(run, say)
        kernels = {each.path: run.kernels[each.id] for each in run.news if isinstance(each, Saved)}
        whole = sum(each.seconds for each in times.by_shape(times.commands_in(run.times)).values())
        shares = {path: total.seconds / (whole or 1) for path, total in launches.items()}
        # The next runs fork their servers, and NVIDIA's driver fails in a fork of its user.
        tuned = result_of(partial(_tuned, shares, kernels, tuning, budget, tolerance, say))
    if tuned is None:
        raise UsageError(
            f"the search was killed, or the driver crashed; any winners are in {tuning}"
        )
    if any(each.interrupted for each in tuned):
        return Optimized(tuned, None, None, f"It was interrupted. Any winners are in {tuning}.")
    if not any(each.report.is_different for each in tuned):
        why = "Nothing that was tried beats the program's own kernels."
        return Optimized(tuned, None, None, why if tuned else "No kernel could be tuned.")
    winning = partial(Running, Choices(tuning=tuning))
    say(outcome(again(winning, "warming up with the winners"), has_passes=False))
    before = _timings(again(Service, "timing it as it was"))
    after = _timings(again(winning, "timing it with the winners"))
    advice = shlex.join(["cltrans", "run", "--tuning", str(tuning), "--", *command])
    return Optimized(tuned, before, after, f"To keep the gain, start it as: {advice}")


def _tuned(
    shares: dict[Path, float],
    kernels: dict[Path, Launched],
    tuning: Path,
    budget: float,
    tolerance: float | None,
    say: Say,
) -> list[Tuned]:
    """Each launch gets its share of the time that is left."""
    waiting = sorted((x for x in shares if shares[x] >= _LEAST_SHARE), key=shares.__getitem__)
    found, end = list[Tuned](), time.monotonic() + budget
    while waiting:
        left, path = max(end - time.monotonic(), 0), waiting[-1]
        is_late = bool(found) and left < _LEAST_SECONDS
        if is_late and shares[path] < _LARGE_SHARE:
            break
        seconds = left * shares[path] / sum(shares[each] for each in waiting)
        seconds, kernel = min(max(seconds, _LEAST_SECONDS), left), kernels[waiting.pop()]
        seconds = _LEAST_SECONDS if is_late else seconds
        say([f"tuning {kernel.name}, {shares[path]:.0%} of the kernels' time, for {seconds:.0f} s"])
        try:
            with driver_errors_as_usage():
                launch = read_launch(path)
                name, keywords = launch.on_device(queue_on(device_of(kernel)))
                keywords["tolerance"] = tolerance
                won = tune(kernel.source, name, budget=seconds, tuning=tuning, **keywords)
            result = for_another_process(won.report.result, with_pictures=True)
            found.append(replace(won, report=replace(won.report, result=result)))
        except Error as error:  # one launch's fault must not cost the others
            say([f"left {kernel.name} alone: {error}"])
        if found and found[-1].interrupted:
            break
    if names := dict.fromkeys(kernels[each].name for each in reversed(waiting)):
        say([f"no time was left for {', '.join(names)}; try a larger --budget"])
    return found


def _input_position(say: Say) -> int | None:
    """Where each run starts to read, if the standard input is a file."""
    with suppress(OSError):
        if stat.S_ISFIFO(os.fstat(0).st_mode):
            say(["only the first run gets what comes through the pipe on standard input"])
        return os.lseek(0, 0, os.SEEK_CUR)
    return None


def _again(
    command: list[str],
    say: Say,
    position: int | None,
    start: Callable[[Tell], Answer],
    purpose: str,
) -> Run:
    say([purpose])
    if position is not None:
        os.lseek(0, position, os.SEEK_SET)
    _require_success(run := run_under_layer(command, start, is_timed=True), say)
    return run


def _timings(run: Run) -> Timings:
    commands = (each for each in times.commands_in(run.times) if each.kind != "build")
    return Timings(run.seconds, sum(each.length for each in commands) * 1e-9)


def _require_success(run: Run, say: Say) -> None:
    if run.status:
        say(["the program failed, so it is not run again"])
        run.exit()

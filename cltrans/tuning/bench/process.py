"""The caller's side of a worker process, which is started anew after a crash or a hang."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Self

import pyopencl as cl

from cltrans.errors import LaunchError, UsageError
from cltrans.launches.host import HostLaunch
from cltrans.runtime.devices import driver_error
from cltrans.tuning.bench.bench import Bench, Outcome, Version
from cltrans.tuning.verify.rounding import NOISY_RUNS

_START_SECONDS = 120
_NOISE_COST = 2 * NOISY_RUNS * 50  # at most, in plain launches: two cases, and noise is slow


class WorkerLostError(LaunchError):
    """A kernel crashed or hung the worker. The message reads like "crashed (...)"."""


class Worker:
    """Runs versions of a kernel on one launch, by calling a `Bench` in a child process.

    A step that takes more than `patience` seconds, or crashes, raises `WorkerLostError`. The next
    call starts a new process and runs the reference again.
    """

    def __init__(
        self, device: cl.Device, launch: HostLaunch, tolerance: float | None, patience: float
    ) -> None:
        self.patience = self._first_patience = patience
        self.device, self.launch, self._tolerance = device, launch, tolerance
        self._process: subprocess.Popen[bytes] | None = None
        self._numbers: dict[Version, int] = {}
        self._count = 0
        self._reference: Version | None = None
        self._refilled: Collection[str] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def take_as_reference(self, version: Version) -> Outcome:
        self._reference, self._refilled = None, ()
        outcome: Outcome = self._on("take_as_reference", version, 3 * self._first_patience)
        self._reference = version
        return outcome

    def refill_outputs(self, names: Collection[str], seconds: float) -> None:
        """`seconds` is the time of one launch of the reference."""
        assert self._reference
        patience = self._first_patience + 10 * (len(names) + 2) * seconds
        self._on("refill_outputs", self._reference, patience, names)
        self._refilled = names

    def measure_rounding(self, noisy: Version, seconds: float) -> None:
        self._on("measure_rounding", noisy, self._first_patience + _NOISE_COST * seconds)
        self.drop(noisy)

    def verify(self, version: Version) -> Outcome:
        outcome: Outcome = self._on("verify", version, self.patience)
        return outcome

    def build_ahead(self, version: Version) -> None:
        """Start its build, and do not wait. Whatever fails will fail again when it is launched."""
        with suppress(LaunchError, cl.Error):
            self._number_of(version, self.patience)

    def attempt(self, version: Version) -> Outcome:
        outcome: Outcome = self._on("attempt", version, self.patience)
        return outcome

    def seconds(self, version: Version) -> float:
        return float(self._on("seconds", version, self.patience))

    def drop(self, version: Version) -> None:
        if version in self._numbers and version is not self._reference:
            self._call(self.patience, "drop", self._numbers.pop(version))

    def forget(self) -> None:
        """Start afresh: the next call gets a new process, with no reference."""
        self.stop()
        self._reference = None

    def stop(self) -> None:
        process, self._process = self._process, None
        self._numbers.clear()
        if process:
            process.kill()
            with suppress(OSError), process, self._log:
                pass

    def _on(self, method: str, version: Version, patience: float, *args: object) -> Any:
        return self._call(patience, method, self._number_of(version, patience), *args)

    def _number_of(self, version: Version, patience: float) -> int:
        if self._process is None:
            self._start()
        if version not in self._numbers:
            self._count += 1
            self._call(patience, "add", self._count, version)
            self._numbers[version] = self._count
        return self._numbers[version]

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it)
        # Unpinned, PoCL's times swing by half. It would pin them to cores that `taskset` forbids.
        is_confined = sys.platform == "linux" and len(os.sched_getaffinity(0)) != os.cpu_count()
        settings = {
            "POCL_AFFINITY": "0" if is_confined else "1",
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "cltrans.tuning.bench.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=settings,
            start_new_session=True,  # Ctrl-C is for the caller
        )
        try:
            self._call(_START_SECONDS, "open", _place_of(self.device), self.launch, self._tolerance)
            if self._reference:
                refilled = self._refilled
                outcome = self.take_as_reference(self._reference)
                if refilled:
                    self.refill_outputs(refilled, outcome.seconds)
        except BaseException:
            self.stop()
            raise

    def _call(self, patience: float, method: str, *args: object) -> Any:
        process, answer = self._process, Future[tuple[str, Any]]()
        assert process

        def exchange() -> None:
            assert process.stdin and process.stdout
            try:
                pickle.dump((method, args), process.stdin, protocol=5)
                process.stdin.flush()
                answer.set_result(pickle.load(process.stdout))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=exchange, daemon=True).start()
        try:
            kind, value = answer.result(patience)
        except BaseException as error:
            how = self._how_it_ended(process, error, patience)
            self.stop()
            raise WorkerLostError(how) if how else error from None
        if kind == "driver":
            name, routine, code, message = value
            prefix = str(driver_error(cl.Error, routine, code, ""))
            message = message.removeprefix(prefix).lstrip(" -")
            raise driver_error(getattr(cl, name), routine, code, message)
        if kind == "error":
            raise value
        return value

    def _how_it_ended(
        self, process: subprocess.Popen[bytes], error: BaseException, patience: float
    ) -> str:
        if isinstance(error, TimeoutError):
            return f"did not finish within {patience:.0f} seconds"
        if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
            return ""
        with suppress(subprocess.TimeoutExpired):
            process.wait(_START_SECONDS)
        if (status := process.returncode or 0) < 0:
            return f"crashed ({signal.strsignal(-status)})"
        self._log.seek(0)
        return ": ".join(
            ["ended its process", *self._log.read().decode(errors="replace").splitlines()[-1:]]
        )


class InProcessWorker(Worker):
    """A `Worker` with no process of its own. It starts quickly, and survives no crash or hang."""

    def __init__(self, queue: cl.CommandQueue, launch: HostLaunch, tolerance: float | None) -> None:
        super().__init__(queue.device, launch, tolerance, 0)
        self._bench = Bench(queue.context, queue.device, launch, tolerance)

    def _start(self) -> None:
        pass

    def _call(self, patience: float, method: str, *args: object) -> Any:
        return getattr(self._bench, method)(*args)


def _place_of(device: cl.Device) -> tuple[int, int]:
    """The numbers of its platform and of itself. A sub-device gives those of its whole device."""
    while parent := device.parent_device:
        device = parent
    for number, platform in enumerate(cl.get_platforms()):
        if platform == device.platform and device in (devices := list(platform.get_devices())):
            return number, devices.index(device)
    raise UsageError(f"no platform lists the device {device.name}")

"""The caller's side of a worker process, which is started anew after a crash or a hang."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Self

import pyopencl as cl

from cltrans.errors import LaunchError, UsageError
from cltrans.launches.host import HostLaunch
from cltrans.runtime.devices import driver_error
from cltrans.tuning.bench.bench import Outcome, Version

_START_SECONDS = 120


class WorkerLostError(LaunchError):
    """The message completes "the kernel ..."."""


class Worker:
    """Runs versions of a kernel on one launch. `patience` is the most seconds for one step."""

    def __init__(
        self, device: cl.Device, launch: HostLaunch, tolerance: float | None, patience: float
    ) -> None:
        self.patience = self._first_patience = patience
        self._opening = _place_of(device), launch, tolerance
        self._process: subprocess.Popen[bytes] | None = None
        self._numbers: dict[Version, int] = {}
        self._count = 0
        self._reference: Version | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def take_as_reference(self, version: Version) -> Outcome:
        self._reference = None
        outcome: Outcome = self._on("take_as_reference", version, 3 * self._first_patience)
        self._reference = version
        return outcome

    def verify(self, version: Version) -> Outcome:
        outcome: Outcome = self._on("verify", version, self.patience)
        return outcome

    def seconds(self, version: Version) -> float:
        return float(self._on("seconds", version, self.patience))

    def drop(self, version: Version) -> None:
        if version in self._numbers and version is not self._reference:
            self._call(self.patience, "drop", self._numbers.pop(version))

    def forget(self) -> None:
        """The next call finds a new process, with no reference."""
        self.stop()
        self._reference = None

    def stop(self) -> None:
        process, self._process = self._process, None
        self._numbers.clear()
        if process:
            process.kill()
            with suppress(OSError), process, self._log:
                pass

    def _on(self, method: str, version: Version, patience: float) -> Any:
        if self._process is None:
            self._start()
        if version not in self._numbers:
            self._count += 1
            self._call(patience, "add", self._count, version)
            self._numbers[version] = self._count
        return self._call(patience, method, self._numbers[version])

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it)
        # Unpinned, PoCL's times swing by half.
        settings = {
            "POCL_AFFINITY": "1",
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
            self._call(_START_SECONDS, "open", *self._opening)
            if self._reference:
                self.take_as_reference(self._reference)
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
            how = self._fate(process, error, patience)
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

    def _fate(self, process: subprocess.Popen[bytes], error: BaseException, patience: float) -> str:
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


def _place_of(device: cl.Device) -> tuple[int, int]:
    """How another process finds it. A sub-device is timed as the whole that it is part of."""
    while parent := device.parent_device:
        device = parent
    for number, platform in enumerate(cl.get_platforms()):
        if platform == device.platform and device in (devices := list(platform.get_devices())):
            return number, devices.index(device)
    raise UsageError(f"no platform lists the device {device.name}")

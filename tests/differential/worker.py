"""Cases run in a child process, because a driver may crash or hang on one."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from threading import Timer

import pyopencl as cl

import cltrans

from .case import Case
from .comparison import Outcome, compare

_SETTINGS = {
    "CLTRANS_CACHE_DIR": "",
    "PYOPENCL_NO_CACHE": "1",
    "CUDA_CACHE_DISABLE": "1",
    "POCL_KERNEL_CACHE": "0",
    "POCL_WORK_GROUP_SPECIALIZATION": "0",  # one compilation serves every local size
    "POCL_SIGFPE_HANDLER": "0",  # a division by zero must not pass unnoticed
    "POCL_MAX_PTHREAD_COUNT": "2",
    "OPENBLAS_NUM_THREADS": "1",
}
_CASES_IN_A_LIFE = 40  # drivers leak
_OCLGRIND_FINDING = re.compile(r"^\S.*\n\s+Kernel: +(\w+)(?:.*\n){1,8}", re.MULTILINE)


def devices():
    """What `PYOPENCL_CTX` calls each device."""
    return {
        device: f"{p}:{d}"
        for p, platform in enumerate(cl.get_platforms())
        for d, device in enumerate(platform.get_devices())
    }


class Worker:
    """`device` is as in `PYOPENCL_CTX`, or "oclgrind". `path` comes first among the imports.

    A case that takes more than `patience` seconds has hung. One that is still running at the
    `deadline`, a reading of `time.monotonic`, raises `TimeoutError`.
    """

    def __init__(self, device=None, patience=120, path=None, deadline=float("inf")):
        self._device, self._path = device, path
        self.patience, self._deadline = patience, deadline
        self._folder = tempfile.TemporaryDirectory(prefix="cltrans-worker-")
        self._process, self._served = None, 0
        self._start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop()
        self._folder.cleanup()

    def _start(self):
        tests = Path(__file__).parents[1]
        paths = [self._path, tests, tests / "support", os.environ.get("PYTHONPATH")]
        settings = _SETTINGS | os.environ | {"POCL_CACHE_DIR": self._folder.name}
        settings["PYTHONPATH"] = os.pathsep.join(str(each) for each in paths if each)
        command = [sys.executable, "-P", "-W", "ignore", "-m", __name__]
        if self._device == "oclgrind":
            command = ["oclgrind", "--data-races", "--uniform-writes", *command, "Oclgrind"]
            settings["PYOPENCL_BUILD_OPTIONS"] = "-cl-opt-disable"
        elif self._device:
            settings["PYOPENCL_CTX"] = self._device
        self._log = Path(self._folder.name) / "log"
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=settings,
                text=True,
            )
        self._served, greeting = 0, self._process.stdout.readline()
        if not greeting:
            raise RuntimeError(f"the worker did not start:\n{self._log.read_text()}")
        self.name, self.limits = json.loads(greeting)

    def _stop(self):
        if self._process:
            self._process.kill()
            with suppress(BrokenPipeError), self._process:
                pass  # closes the pipes, and waits
        self._process = None

    def run(self, case):
        """An `Outcome` for each kernel."""
        if self._process is None or self._served >= _CASES_IN_A_LIFE:
            self._stop()
            self._start()
        self._served += 1
        self._log.write_text("")
        process, stage = self._process, "original"
        timer = Timer(min(self.patience, self._deadline - time.monotonic()), process.kill)
        timer.start()
        try:
            print(json.dumps(asdict(case)), file=process.stdin, flush=True)
            for reply in map(json.loads, process.stdout):
                if isinstance(reply, list):
                    found = self._with_findings([Outcome(**each) for each in reply], case)
                    if any("Error" in (each.fault or "") for each in found):
                        self._served = _CASES_IN_A_LIFE  # its context may be spoilt
                    return found
                stage = reply
        except BrokenPipeError:
            pass
        finally:
            timer.cancel()
        if time.monotonic() >= self._deadline:
            raise TimeoutError
        status = process.wait()
        fault = f"{'hang' if status == -signal.SIGKILL else 'crash'} in the {stage}"
        detail = f"exit status {status}\n{self._log.read_text(errors='replace')[-2000:]}"
        self._stop()
        return [Outcome(kernel.name, [], fault, detail) for kernel in case.kernels]

    def _with_findings(self, outcomes, case):
        """Oclgrind reports an invalid access or a race in its log, and carries on."""
        original, _, output = self._log.read_text(errors="replace").partition("-- output\n")
        for stage, log in (("output", output), ("original", original)):
            for found in _OCLGRIND_FINDING.finditer(log[: 1 << 20]):
                for each in outcomes:
                    if found[1].split("_")[0] == each.kernel:
                        each.fault, each.detail = f"undefined behaviour in the {stage}", found[0]
        return outcomes


def _serve(platform=None):
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # drivers print

    def send(reply):
        print(json.dumps(reply), file=replies, flush=True)

    def announce(stage):
        print("--", stage, file=sys.stderr, flush=True)
        send(stage)

    context = cl.create_some_context(interactive=False, answers=platform and [platform])
    queue, (device, *_) = cl.CommandQueue(context), context.devices
    widest = cltrans.Target.of(device).max_vector_bits
    name = f"{device.name}, {' '.join(device.platform.version.split()[:4])}"
    send([name, {"widest_bits": widest, "has_double": bool(device.double_fp_config)}])
    for line in sys.stdin:
        send([asdict(each) for each in compare(queue, Case.of(json.loads(line)), announce)])


if __name__ == "__main__":
    _serve(*sys.argv[1:])

"""Testing each device in a process of its own, since a broken driver may kill or hang one."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Checkup:
    """The result for one device. `fault` is None where it works."""

    choice: str  # for PYOPENCL_CTX
    platform: str
    device: str | None  # None for a platform that has none
    fault: str | None = None


def checkups() -> Iterator[Checkup]:
    """Test every device of every platform, and give each result as it is found."""
    listing, fault = _in_child()
    if fault:
        yield Checkup("", "listing the platforms", None, fault)
    for number, (platform, devices) in enumerate(listing or ()):
        if not devices:
            yield Checkup(str(number), platform, None)
        for position, device in enumerate(devices):
            wrong, fault = _in_child(number, position)
            yield Checkup(f"{number}:{position}", platform, device, fault or wrong)


def _in_child(*place: int) -> tuple[Any, str | None]:
    """Run `self_test` with these numbers. Gives its answer and None, or None and how it failed."""
    command = [sys.executable, "-P", "-m", "cltrans.doctor.self_test", *map(str, place)]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return None, f"no answer within {_TIMEOUT_SECONDS} seconds"
    if done.returncode == 0:
        return json.loads(done.stdout.splitlines()[-1]), None
    last_words = done.stderr.strip().splitlines()[-1:]
    killed = [f"it crashed ({signal.strsignal(-done.returncode)})"] if done.returncode < 0 else []
    return None, ": ".join(killed + last_words) or f"it exited with {done.returncode}"

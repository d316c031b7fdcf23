"""Testing each device in a process of its own, since a broken driver may kill or hang one."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_PATIENCE = 120  # seconds


@dataclass(frozen=True)
class Checkup:
    choice: str  # for PYOPENCL_CTX
    platform: str
    device: str | None  # None for a platform that has none
    fault: str | None = None


def checkups() -> Iterator[Checkup]:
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
    """What the child reports, or else how it failed."""
    command = [sys.executable, "-P", "-m", "cltrans.doctor.self_test", *map(str, place)]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE
        )
    except subprocess.TimeoutExpired:
        return None, f"no answer within {_PATIENCE} seconds"
    if done.returncode == 0:
        return json.loads(done.stdout.splitlines()[-1]), None
    last_words = done.stderr.strip().splitlines()[-1:]
    killed = [f"it crashed ({signal.strsignal(-done.returncode)})"] if done.returncode < 0 else []
    return None, ": ".join(killed + last_words) or f"it exited with {done.returncode}"

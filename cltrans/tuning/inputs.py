"""Checking the arguments that `compare`, `tune` and `check_pass` have in common."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import pyopencl as cl

from cltrans.errors import UsageError
from cltrans.launches.host import HostLaunch, Snapshot
from cltrans.runtime.devices import default_queue
from cltrans.runtime.planner import Sizes
from cltrans.tuning.bench.bench import Version


def queue_or_default(queue: cl.CommandQueue | None) -> cl.CommandQueue:
    if queue is not None and not isinstance(queue, cl.CommandQueue):
        raise UsageError(f"queue must be a pyopencl.CommandQueue, not {type(queue).__name__}")
    return queue or default_queue()


def check_amounts(**amounts: object) -> None:
    """Refuse a tolerance or a number of seconds that makes no sense. None is allowed."""
    for name, amount in amounts.items():
        if amount is not None and not (isinstance(amount, Real) and 0 <= float(amount) < 1e6):
            raise UsageError(f"{name} must be a number from 0 to a million, not {amount!r}")


def host_launch(
    queue: cl.CommandQueue, version: Version, sizes: tuple[Sizes, Sizes, Sizes], args: Sequence[Any]
) -> HostLaunch:
    """Copy the arguments to the host. `sizes` are the global size, local size and offset."""
    queue.finish()
    launch = Snapshot(queue).launch(version.plan, (*sizes, False), args)
    queue.finish()
    if not launch.blocks:
        raise UsageError("there is nothing to compare: no argument is a buffer or an image")
    return launch

"""Finding a device, and describing it as a target."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import pyopencl as cl
from pyopencl import characterize

from cltrans.errors import UsageError
from cltrans.target.properties import Target

INSTALL_ADVICE = "install your vendor's, or run: pip install 'pyopencl[pocl]'"
_GUESS = "a guess by pyopencl.characterize"


@contextmanager
def driver_errors_as_usage() -> Iterator[None]:
    """Turn a driver's error into a `UsageError`, which the command line prints plainly."""
    try:
        yield
    except cl.Error as error:
        advice = "; the local size must divide the global size, and suit the kernel and the device"
        raise UsageError(f"{error}{advice * ('WORK_GROUP_SIZE' in str(error))}") from None


def driver_error(kind: type[cl.Error], routine: str, code: int, message: str) -> cl.Error:
    """An error as pyopencl raises them. It has no public way to set `code` and `routine`."""
    record: Any = cl._cl._ErrorRecord
    return kind(record(routine, code, message))


def device_name(device: cl.Device) -> str:
    """The name that tuning results are kept under. It outlasts an update of the driver."""
    return f"{device.name.strip()} ({device.platform.name.strip()})"


def driver_name(device: cl.Device) -> str:
    return f"{' '.join(device.platform.version.split()[:4])}, driver {device.driver_version}"


def described(device: cl.Device) -> Target:
    """The target for a device.

    pyopencl's own guesses come last: they raise on some drivers and are wrong on others.
    """
    target = Target.of(device)
    guesses: dict[str, Callable[[cl.Device], int | None]] = {
        "banks": characterize.local_memory_bank_count,
        "simd_width": lambda device: characterize.get_simd_group_size(device, 4),
    }
    for key, guess in guesses.items():
        if target.source(key) == "assumed":
            with warnings.catch_warnings(action="ignore"), suppress(RuntimeError, cl.Error):
                target = (
                    target.with_fact(key, value, _GUESS) if (value := guess(device)) else target
                )
    return target


def default_queue() -> cl.CommandQueue:
    """A queue on the device that `PYOPENCL_CTX` names, or else on the first."""
    return cl.CommandQueue(_default_context())


def queue_on(device: cl.Device) -> cl.CommandQueue:
    return cl.CommandQueue(_context_of(device))


@cache
def _context_of(device: cl.Device) -> cl.Context:
    return cl.Context([device])


@cache
def _default_context() -> cl.Context:
    """One context for the whole process: on Intel's driver a queue does not keep it usable."""
    try:
        cl.get_platforms()
    except cl.Error:
        raise UsageError(f"no OpenCL driver found; {INSTALL_ADVICE}") from None
    try:
        return cl.create_some_context(interactive=False)
    except (RuntimeError, cl.Error) as error:
        raise UsageError(f"no such device: {error}. cltrans doctor lists the choices") from None

"""Child processes, and the signals that are meant for them."""

import multiprocessing
import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from cltrans.errors import UsageError

_T = TypeVar("_T")


def status_of(command: list[str], variables: dict[str, str]) -> int:
    try:
        program = subprocess.Popen(command, env=variables, close_fds=False)
    except OSError as error:
        raise UsageError(f"cannot run {command[0]}: {error.strerror}") from None
    with _signals_passed_to(program.pid):
        return program.wait()


def result_of(work: Callable[[], _T]) -> _T | None:
    """Worked out in a fork. None if that does not live to give it."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)

    def send() -> None:
        with suppress(KeyboardInterrupt):
            writer.send(work())

    with writer:
        (child := context.Process(target=send)).start()
    assert child.pid
    with reader, _signals_passed_to(child.pid):
        found: _T | None = None
        with suppress(EOFError):
            found = reader.recv()
        child.join()
    return found


@contextmanager
def _signals_passed_to(child: int) -> Iterator[None]:
    def pass_on(number: int, _: object) -> None:
        # A terminal sends these two to the child as well.
        if number not in (signal.SIGINT, signal.SIGQUIT) or not _has_terminal():
            with suppress(ProcessLookupError):
                os.kill(child, number)

    numbers = signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP
    before = {each: signal.signal(each, pass_on) for each in numbers}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _has_terminal() -> bool:
    with suppress(OSError), open("/dev/tty") as terminal:  # noqa: PTH123
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False

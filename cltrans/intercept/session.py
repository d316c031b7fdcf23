"""Running a command with the layer in it and a server beside it."""

import os
import pickle
import shutil
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from cltrans.errors import UsageError
from cltrans.intercept import loaders
from cltrans.intercept.binaries import ensure_opencv_folder
from cltrans.intercept.library import c_compiler, layer_library
from cltrans.intercept.news import Launched, Seen
from cltrans.intercept.processes import status_of
from cltrans.intercept.server import Answer, Tell, serve

_LONGEST_FOLDER = 60  # a socket's path has about 100 bytes


@dataclass
class Run:
    """How it went."""

    status: int = 0  # negative for a signal
    seconds: float = 0
    news: list[object] = field(default_factory=list)  # from the server
    times: str = ""  # the lines of `c/timing.c`
    lost_its_server: bool = False
    trouble: str = ""  # why it had to run without the layer

    @cached_property
    def kernels(self) -> dict[str, Launched]:
        """By id. No more are seen once the program has ended."""
        return {each.id: each.kernel for each in self.news if isinstance(each, Seen)}

    def exit(self) -> NoReturn:
        """As the program did."""
        if self.status < 0:
            with suppress(OSError):
                signal.signal(-self.status, signal.SIG_DFL)
            os.kill(os.getpid(), -self.status)
        sys.exit(self.status if self.status >= 0 else 128 - self.status)


def run_under_layer(command: list[str], start: Callable[[Tell], Answer], is_timed: bool) -> Run:
    """`start` runs in the server, and gives the function that answers the layer."""
    if sys.platform != "linux":
        raise UsageError("this command needs Linux; elsewhere, use cltrans.Program or a header")
    run, compiler = Run(), c_compiler()
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(_private_folder())
            variables = _variables(layer_library(compiler, folder), command, folder, is_timed)
            stack.enter_context(_server(folder, start, run))
        except (OSError, UsageError) as error:  # as on a full disk
            run.trouble = getattr(error, "strerror", None) or str(error)
            variables = dict(os.environ)
        began = time.monotonic()
        run.status = status_of(command, variables)
        run.seconds = time.monotonic() - began
        if is_timed and not run.trouble:
            run.times = (folder / "times").read_text(errors="replace")
    return run


def _variables(library: Path, command: list[str], folder: Path, is_timed: bool) -> dict[str, str]:
    variables = {k: v for k, v in os.environ.items() if k != "CLTRANS_TIMING"}
    variables |= loaders.environment(library, command[0], folder)
    variables["CLTRANS_SESSION"] = str(folder)
    if is_timed:
        variables["CLTRANS_TIMING"] = "1"
        (folder / "times").touch()
    if for_opencv := ensure_opencv_folder():
        variables.setdefault("OPENCV_OPENCL_CACHE_DIR", str(for_opencv))
    return variables


@contextmanager
def _private_folder() -> Iterator[Path]:
    """Only this user can enter it, and so reach the socket."""
    parent = tempfile.gettempdir()
    is_fit = len(os.fsencode(parent)) < _LONGEST_FOLDER and not {":", " "} & set(parent)
    made = tempfile.mkdtemp(prefix="cltrans-", dir=parent if is_fit else "/tmp")
    try:
        yield Path(made)
    finally:
        shutil.rmtree(made, ignore_errors=True)


@contextmanager
def _server(folder: Path, start: Callable[[Tell], Answer], run: Run) -> Iterator[None]:
    own, theirs = socket.socketpair()
    with socket.socket(socket.AF_UNIX) as listener, theirs:
        listener.bind(str(folder / "socket"))
        listener.listen(socket.SOMAXCONN)
        if not (server := os.fork()):
            own.close()
            serve(listener, theirs, start)

    def listen() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError), own.makefile("rb") as stream:
            while True:
                run.news.append(pickle.load(stream))  # from our own fork

    (listening := threading.Thread(target=listen)).start()
    try:
        yield
    finally:
        run.lost_its_server = not listening.is_alive()
        os.kill(server, signal.SIGKILL)
        listening.join()
        own.close()
        os.waitpid(server, 0)

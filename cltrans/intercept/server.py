"""The process that answers the layer. `c/server.c` describes the messages.

It is a fork of the command, so it starts at once, and the program's fate does not depend on it.
"""

import os
import pickle
import socket
import struct
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BufferedIOBase
from typing import NoReturn

Fields = Sequence[bytes]
Tell = Callable[[object], None]  # the command, which keeps what it hears
Answer = Callable[[Fields], Fields]
_NUMBER = struct.Struct("Q")


def serve(
    listener: socket.socket, command: socket.socket, start: Callable[[Tell], Answer]
) -> NoReturn:
    """Until the command closes its end."""
    try:
        os.setsid()  # Ctrl-C is for the program
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        # The options that the layer sees have these already.
        for name in ("PYOPENCL_BUILD_OPTIONS", "CLTRANS_SESSION"):
            os.environ.pop(name, None)
        if folder := os.environ.get("CLTRANS_CACHE_DIR"):  # the server changes its own folder
            os.environ["CLTRANS_CACHE_DIR"] = os.path.abspath(folder)  # noqa: PTH100
        warnings.simplefilter("ignore")
        telling = threading.Lock()

        def tell(news: object) -> None:
            with telling:
                command.sendall(pickle.dumps(news))

        threading.stack_size(64 << 20)
        threading.Thread(target=_accept, args=(listener, start(tell)), daemon=True).start()
        command.recv(1)
    finally:
        os._exit(0)


def _accept(listener: socket.socket, answer: Answer) -> None:
    try:
        while True:
            threading.Thread(target=_answer, args=(listener.accept()[0], answer)).start()
    finally:
        os._exit(1)  # or the layer would wait in vain


def _answer(connection: socket.socket, answer: Answer) -> None:
    """Where this fails the connection closes, and the layer goes on without an answer."""
    with connection, suppress(OSError, struct.error), connection.makefile("rwb") as stream:
        fields = answer([_field(stream) for _ in range(_number(stream))])
        stream.write(_NUMBER.pack(len(fields)))
        for each in fields:
            stream.write(_NUMBER.pack(len(each)) + each)


def _number(stream: BufferedIOBase) -> int:
    return int(_NUMBER.unpack(stream.read(_NUMBER.size))[0])


def _field(stream: BufferedIOBase) -> bytes:
    size = _number(stream)
    if len(content := stream.read(size)) < size:
        raise ConnectionError
    return content

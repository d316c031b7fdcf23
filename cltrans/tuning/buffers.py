"""A launch's arguments on the device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from cltrans.errors import UsageError
from cltrans.syntax.symbols import Variable
from cltrans.syntax.types import Pointer


class DeviceArguments:
    """Each array for a pointer gets a buffer, and one that is passed twice gets the same."""

    def __init__(
        self, queue: cl.CommandQueue, args: Sequence[Any], parameters: Sequence[Variable]
    ) -> None:
        self._queue = queue
        self._arrays: dict[int, tuple[NDArray[Any], cl.Buffer]] = {}  # by first position
        self.values = list(args)
        positions: dict[int, int] = {}
        for position, argument in enumerate(args):
            # pyopencl's vector and struct values are arrays too.
            if isinstance(argument, np.ndarray) and isinstance(parameters[position].type, Pointer):
                first = positions.setdefault(id(argument), position)
                if first == position:
                    host = argument if argument.flags.forc else np.ascontiguousarray(argument)
                    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, host.nbytes)
                    self._arrays[position] = host, buffer
                self.values[position] = self._arrays[first][1]
            elif _may_be_written(argument):
                raise UsageError(
                    f"argument {position} is device memory that compare could neither check "
                    "nor restore; pass a numpy array, or make it READ_ONLY"
                )
        if not self._arrays:
            raise UsageError("there is nothing to compare: no argument is a numpy array")

    def restore(self) -> None:
        for host, buffer in self._arrays.values():
            cl.enqueue_copy(self._queue, buffer, host)

    def contents(self) -> dict[int, NDArray[Any]]:
        """What the buffers hold now, by argument position."""
        found = {position: np.empty_like(host) for position, (host, _) in self._arrays.items()}
        for position, (_, buffer) in self._arrays.items():
            cl.enqueue_copy(self._queue, found[position], buffer)
        return found


def _may_be_written(argument: object) -> bool:
    if isinstance(argument, cl.MemoryObjectHolder):
        return not argument.flags & cl.mem_flags.READ_ONLY
    return isinstance(argument, cl.SVMPointer)

"""`pyopencl.array.Array` as an argument: its memory, and the events that guard it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from pyopencl.array import Array
from pyopencl.tools import VectorArg

from cltrans.runtime.scratch import is_over


class Use(NamedTuple):
    array: Array
    is_written: bool


def events_of(uses: Iterable[Use]) -> list[cl.Event]:
    return [event for use in uses for event in use.array.events]


def note_writes(uses: Iterable[Use], launch: cl.Event) -> None:
    """Make the launch the event of each array that it writes.

    It replaces the events that it waits for. `Array.add_event` would block instead.
    """
    for array in (use.array for use in uses if use.is_written):
        # Dropping a copy's event waits for the copy.
        copies = [e for e in array.events if isinstance(e, cl.NannyEvent) and not is_over(e)]
        array.events[:] = [*copies, launch]


def dtypes_by_parameter(declared: Sequence[Any]) -> list[np.dtype[Any] | None]:
    """The declared type of each parameter, or None for a pointer.

    pyopencl's `VectorArg` stands for a pointer, and perhaps for an offset after it.
    """
    dtypes: list[np.dtype[Any] | None] = []
    for each in declared:
        if isinstance(each, VectorArg):
            dtypes += [None, np.dtype(np.int64)][: 1 + each.with_offset]
        else:
            dtypes.append(None if each is None else np.dtype(each))
    return dtypes


def flattened(
    args: Sequence[Any], declared: Sequence[Any], uses: dict[int, Use]
) -> tuple[Any, ...]:
    """One argument for each parameter. The arrays are added to `uses`."""
    flat: list[Any] = []
    for argument, kind in zip(args, declared, strict=True):
        if not isinstance(kind, VectorArg):
            flat.append(argument)
            continue
        if not argument.flags.forc:
            raise RuntimeError("only contiguous arrays can be passed")  # as pyopencl does
        uses[len(flat)] = Use(argument, False)
        flat += [argument.base_data, argument.offset][: 1 + kind.with_offset]
    return tuple(flat)

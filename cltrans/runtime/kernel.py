"""Launching a plan."""

from collections.abc import Sequence
from threading import RLock
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.tools import PooledBuffer

from cltrans.core.formula import Launch
from cltrans.core.plan import Variant
from cltrans.errors import LaunchError, UsageError
from cltrans.runtime.planner import Choice, Planner
from cltrans.runtime.readings import launch_of
from cltrans.runtime.scratch import Scratch

# A new entry may need more registers or memory than the one behind it.
_TOO_DEMANDING = (
    cl.status_code.INVALID_WORK_GROUP_SIZE,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
)


def kernel_for(program: cl.Program, planner: Planner, scratch: Scratch) -> "Kernel":
    return (Kernel if planner.original else _KernelWithoutOriginal)(program, planner, scratch)


class Kernel(cl.Kernel):
    """Holds the original's handle, so every route that bypasses `__call__` runs the original."""

    def __init__(self, program: cl.Program, planner: Planner, scratch: Scratch) -> None:
        super().__init__(program, planner.plan.variants[-1].entry)
        self._owner, self._planner, self._scratch = program, planner, scratch
        self._entries: dict[str, cl.Kernel] = {}
        self._argument_types: tuple[Any, ...] | None = None
        self._lock = RLock()  # from the first argument being set to the enqueue

    @property
    def scratch_bytes(self) -> int:
        """The device memory that its program holds for launches."""
        return self._scratch.bytes_held

    def set_arg_types(self, arg_types: Sequence[Any]) -> None:
        self._argument_types = tuple(arg_types)
        self._entries.clear()
        if self._planner.original:
            super().set_arg_types(self._argument_types)

    set_scalar_arg_dtypes = set_arg_types

    def __call__(  # type: ignore[override]
        self,
        queue: cl.CommandQueue,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        *args: Any,
        global_offset: Sequence[int] | None = None,
        g_times_l: bool = False,
        **rest: Any,
    ) -> cl.Event:
        if rest.get("allow_empty_ndrange") and not self._planner.original and 0 in global_size:
            return cl.enqueue_marker(queue, wait_for=rest.get("wait_for"))
        given = queue, global_size, local_size, args, global_offset, g_times_l
        variant, real = self.choose(*given)
        while real is not None:
            bound = _status_bound(variant, real)
            try:
                status = None if bound is None else _zeroed(queue.context)
                event = self._launch(queue, variant, real, args, status, rest)
            except cl.Error as error:
                if error.code not in _TOO_DEMANDING or variant is self._planner.plan.variants[-1]:
                    raise
                variant, real = self.choose(*given, after=variant)
                continue
            if status and (needed := _read(queue, status, event)):
                raise LaunchError(
                    f"the kernel '{self._planner.plan.kernel}' ran out of memory: a work-item "
                    f"needs at least {needed} bytes and has {bound}. Its results are incomplete"
                )
            return event
        rest |= {"global_offset": global_offset, "g_times_l": g_times_l}
        with self._lock:
            return super().__call__(queue, global_size, local_size, *args, **rest)  # type: ignore[arg-type]

    def choose(
        self,
        queue: cl.CommandQueue,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        args: Sequence[Any],
        global_offset: Sequence[int] | None = None,
        g_times_l: bool = False,
        after: Variant | None = None,
    ) -> Choice:
        """The variant for a launch, and the real launch."""
        try:
            device, sizes = queue.device, (global_size, local_size, global_offset)
            launch = launch_of(device, sizes, g_times_l, args, self._planner.plan.arguments_read)
        except (AttributeError, TypeError, ValueError) as error:
            return self._planner.left_to_original(f"other arguments: {error}")
        return self._planner.choose(self._owner, device, launch, after)

    def _launch(
        self,
        queue: cl.CommandQueue,
        variant: Variant,
        real: Launch,
        args: Sequence[Any],
        status: cl.Buffer | None,
        rest: dict[str, Any],
    ) -> cl.Event:
        hidden = list(zip(variant.hidden, real.hidden, strict=True))

        def enqueue(buffers: Sequence[PooledBuffer]) -> cl.Event:
            values, lent = list(args), iter(buffers)
            for position in (p for s in variant.stages for p, _ in s.resized if p < len(args)):
                values[position] = cl.LocalMemory(real.arguments[position])
            for each, value in hidden:
                if each.kind in ("ulong", "local"):
                    values.append((np.uint64 if each.kind == "ulong" else cl.LocalMemory)(value))
                else:
                    values.append(next(lent) if each.kind == "scratch" else status)
            with self._lock:
                if self._planner.original:
                    self.set_args(*args)  # or a later enqueue_nd_range_kernel would find stale ones
                grid, group, offset = real.global_size, real.local_size, real.global_offset
                return self._entry(variant)(
                    queue, grid, group, *values, global_offset=offset, **rest
                )

        sizes = [value for each, value in hidden if each.kind == "scratch"]
        if not sizes:
            return enqueue(())
        rest["wait_for"] = list(rest.get("wait_for") or ())
        return self._scratch.lend(queue, sizes, rest["wait_for"], enqueue)

    def _entry(self, variant: Variant) -> cl.Kernel:
        entry = self._entries.get(variant.entry)
        if entry is None:
            entry = cl.Kernel(self._owner, variant.entry)
            if self._argument_types is not None:
                hidden = [np.uint64 if each.kind == "ulong" else None for each in variant.hidden]
                entry.set_arg_types([*self._argument_types, *hidden])
            self._entries[variant.entry] = entry
        return entry


class _KernelWithoutOriginal(Kernel):
    """Its handle is a new entry's, which only the plan can launch."""

    @property
    def function_name(self) -> str:  # type: ignore[override]
        return self._planner.plan.kernel

    @property
    def num_args(self) -> int:  # type: ignore[override]
        return super().num_args - len(self._planner.plan.variants[-1].hidden)

    def clone(self) -> cl.Kernel:
        other = _KernelWithoutOriginal(self._owner, self._planner, self._scratch)
        other._argument_types = self._argument_types
        return other

    def set_args(self, *_: Any) -> None:
        raise UsageError(f"'{self.function_name}' has no buildable original; call it to launch it")

    set_arg = set_args


def _status_bound(variant: Variant, real: Launch) -> int | None:
    pairs = zip(variant.hidden, real.hidden, strict=True)
    return next((value for each, value in pairs if each.kind == "status"), None)


def _zeroed(context: cl.Context) -> cl.Buffer:
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, np.uint32))


def _read(queue: cl.CommandQueue, status: cl.Buffer, after: cl.Event) -> int:
    found = np.zeros(1, np.uint32)
    cl.enqueue_copy(queue, found, status, wait_for=[after])
    return int(found[0])

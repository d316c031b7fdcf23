"""Launching a plan."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.tools import PooledBuffer

from cltrans.core.formula import Launch
from cltrans.core.plan import LaunchPlan, Variant
from cltrans.errors import LaunchError
from cltrans.runtime.readings import grid_fault, launch_of
from cltrans.runtime.scratch import Scratch

_INFO = cl.kernel_work_group_info
_REMEMBERED_LAUNCHES = 256
# A new entry may need more registers or local memory than its original.
_TOO_DEMANDING = (cl.status_code.INVALID_WORK_GROUP_SIZE, cl.status_code.OUT_OF_RESOURCES)


class Kernel(cl.Kernel):
    """Holds the original's handle, so every route that bypasses `__call__` runs the original."""

    def __init__(self, program: cl.Program, plan: LaunchPlan, scratch: Scratch) -> None:
        super().__init__(program, plan.variants[-1].entry)
        self._owner, self._plan, self._scratch = program, plan, scratch
        self._original = None if plan.baseline else plan.variants[-1]
        self._entries: dict[str, cl.Kernel] = {}
        self._argument_types: tuple[Any, ...] | None = None
        self._choices: dict[tuple[int, Launch], tuple[Variant, Launch]] = {}

    @property
    def function_name(self) -> str:  # type: ignore[override]
        return self._plan.kernel

    def clone(self) -> cl.Kernel:
        return super().clone() if self._original else Kernel(self._owner, self._plan, self._scratch)

    def set_arg_types(self, arg_types: Sequence[Any]) -> None:
        self._argument_types = tuple(arg_types)
        self._entries.clear()
        if self._original:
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
        if rest.get("allow_empty_ndrange") and not self._original and 0 in global_size:
            return cl.enqueue_marker(queue, wait_for=rest.get("wait_for"))
        variant, real = self.choose(queue, global_size, local_size, args, global_offset, g_times_l)
        if real is not None:
            try:
                return self._launch(queue, variant, real, args, rest)
            except cl.Error as error:
                is_refusal = error.routine == "clEnqueueNDRangeKernel"
                if not (self._original and is_refusal and error.code in _TOO_DEMANDING):
                    raise
        rest |= {"global_offset": global_offset, "g_times_l": g_times_l}
        with self._scratch.lock:
            return super().__call__(queue, global_size, local_size, *args, **rest)  # type: ignore[arg-type]

    def choose(
        self,
        queue: cl.CommandQueue,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        args: Sequence[Any],
        global_offset: Sequence[int] | None = None,
        g_times_l: bool = False,
    ) -> tuple[Variant, Launch | None]:
        """The variant for a launch, and the real launch. None means the user's own.

        A launch that the original might refuse goes to the original, which raises as ever.
        """
        try:
            device, sizes = queue.device, (global_size, local_size, global_offset)
            launch = launch_of(device, sizes, g_times_l, args, self._plan.arguments_read)
        except (AttributeError, TypeError, ValueError) as error:
            return self._left_to_original(f"other arguments: {error}"), None
        key = device.int_ptr, launch
        choice = self._choices.get(key)
        if choice is None:
            if len(self._choices) > _REMEMBERED_LAUNCHES:
                self._choices.clear()
            choice = self._choices[key] = self._planned(launch, device)
        variant, real = choice
        return variant, None if variant is self._original else real

    def _planned(self, launch: Launch, device: cl.Device) -> tuple[Variant, Launch]:
        required = self.get_work_group_info(_INFO.COMPILE_WORK_GROUP_SIZE, device)
        fault = grid_fault(launch, required, device)
        count = self.num_args - len(self._plan.variants[-1].hidden)
        if len(launch.arguments) != count and (self._plan.arguments_read or not self._original):
            fault = f"{count} arguments, not {len(launch.arguments)}"
        if fault:
            return self._left_to_original(fault), launch

        def group_limit(variant: Variant) -> int:
            own = self._entry(variant).get_work_group_info(_INFO.WORK_GROUP_SIZE, device)
            return min(own, *device.max_work_item_sizes[:2])

        def own_local_memory(variant: Variant) -> int:
            # Of a new kernel object, since the answer includes the arguments that were set.
            unused = cl.Kernel(self._owner, variant.entry)
            return unused.get_work_group_info(_INFO.LOCAL_MEM_SIZE, device)

        return self._plan.choose(launch, group_limit, own_local_memory)

    def _left_to_original(self, needs: str) -> Variant:
        if self._original is None:
            raise LaunchError(f"the kernel '{self._plan.kernel}' needs {needs}")
        return self._original

    def _launch(
        self,
        queue: cl.CommandQueue,
        variant: Variant,
        real: Launch,
        args: Sequence[Any],
        rest: dict[str, Any],
    ) -> cl.Event:
        hidden = list(zip(variant.hidden, real.hidden, strict=True))
        bound = next((value for each, value in hidden if each.kind == "status"), None)
        needed = np.zeros(1, np.uint32)
        if bound is not None:
            status = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=needed)

        def enqueue(buffers: Sequence[PooledBuffer]) -> cl.Event:
            values, lent = list(args), iter(buffers)
            for position in (p for s in variant.stages for p, _ in s.resized if p < len(args)):
                values[position] = cl.LocalMemory(real.arguments[position])
            for each, value in hidden:
                if each.kind in ("ulong", "local"):
                    values.append((np.uint64 if each.kind == "ulong" else cl.LocalMemory)(value))
                else:
                    values.append(next(lent) if each.kind == "scratch" else status)
            with self._scratch.lock:
                if self._original:
                    self.set_args(*args)  # or a later enqueue_nd_range_kernel would find stale ones
                grid, group, offset = real.global_size, real.local_size, real.global_offset
                return self._entry(variant)(
                    queue, grid, group, *values, global_offset=offset, **rest
                )

        sizes = [value for each, value in hidden if each.kind == "scratch"]
        event = self._scratch.lend(queue, sizes, enqueue) if sizes else enqueue(())
        if bound is not None:
            cl.enqueue_copy(queue, needed, status, wait_for=[event])
            if needed[0]:
                raise LaunchError(
                    f"the kernel '{self._plan.kernel}' overflowed its stack: a work-item needs at "
                    f"least {needed[0]} bytes and has {bound}. Its results are incomplete"
                )
        return event

    def _entry(self, variant: Variant) -> cl.Kernel:
        entry = self._entries.get(variant.entry)
        if entry is None:
            entry = cl.Kernel(self._owner, variant.entry)
            if self._argument_types is not None:
                hidden = [np.uint64 if each.kind == "ulong" else None for each in variant.hidden]
                entry.set_arg_types([*self._argument_types, *hidden])
            self._entries[variant.entry] = entry
        return entry

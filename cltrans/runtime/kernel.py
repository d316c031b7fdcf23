"""Launching a plan."""

from collections.abc import Sequence
from math import prod
from operator import index
from typing import Any

import numpy as np
import pyopencl as cl

from cltrans.core.formula import Launch
from cltrans.core.plan import LaunchPlan, Variant

_INFO = cl.kernel_work_group_info
_REMEMBERED_LAUNCHES = 256


class Kernel(cl.Kernel):
    """Holds the original's handle, so every route that bypasses `__call__` runs the original."""

    def __init__(self, program: cl.Program, plan: LaunchPlan) -> None:
        super().__init__(program, plan.variants[-1].entry)
        self._owner, self._plan = program, plan
        self._entries: dict[str, cl.Kernel] = {}
        self._argument_types: tuple[Any, ...] | None = None
        self._choices: dict[tuple[int, Launch], tuple[Variant, Launch]] = {}

    def set_arg_types(self, arg_types: Sequence[Any]) -> None:
        self._argument_types = tuple(arg_types)
        self._entries.clear()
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
        variant, real = self.choose(queue, global_size, local_size, args, global_offset, g_times_l)
        if real is None:
            rest |= {"global_offset": global_offset, "g_times_l": g_times_l}
            return super().__call__(queue, global_size, local_size, *args, **rest)  # type: ignore[arg-type]
        self.set_args(*args)  # or a later enqueue_nd_range_kernel would find stale ones
        return self._entry(variant)(
            queue,
            real.global_size,
            real.local_size,
            *args,
            *map(np.uint64, real.hidden),
            global_offset=real.global_offset,
            **rest,
        )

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
        baseline = self._plan.variants[-1]
        try:
            device = queue.device
            grid, group, offset = map(_sizes, (global_size, local_size, global_offset))
            if g_times_l and grid and group:
                grid = tuple(count * size for count, size in zip(grid, group, strict=True))
        except (AttributeError, TypeError, ValueError):
            return baseline, None
        largest = max((_bytes(argument, device) for argument in args), default=0)
        key = device.int_ptr, Launch(grid or (), group, offset, largest)
        if key not in self._choices:
            if len(self._choices) > _REMEMBERED_LAUNCHES:
                self._choices.clear()
            self._choices[key] = self._planned(key[1], device)
        variant, real = self._choices[key]
        return variant, None if variant is baseline else real

    def _planned(self, launch: Launch, device: cl.Device) -> tuple[Variant, Launch]:
        if not self._is_plainly_valid(launch, device):
            return self._plan.variants[-1], launch

        def group_limit(variant: Variant) -> int:
            kernel = self._entry(variant) if variant.stages else self
            own = kernel.get_work_group_info(_INFO.WORK_GROUP_SIZE, device)
            return min(own, *device.max_work_item_sizes[:2])

        return self._plan.choose(launch, group_limit)

    def _is_plainly_valid(self, launch: Launch, device: cl.Device) -> bool:
        grid, group, offset = launch.global_size, launch.local_size, launch.global_offset
        required = tuple(self.get_work_group_info(_INFO.COMPILE_WORK_GROUP_SIZE, device))
        if not 1 <= len(grid) <= 3 or min(grid) < 1:
            return False
        if offset is not None and (len(offset) != len(grid) or min(offset) < 0):
            return False
        if group is None:
            return not any(required)
        limits = zip(grid, group, device.max_work_item_sizes, strict=False)
        return (
            len(group) == len(grid)
            and all(0 < size <= limit and whole % size == 0 for whole, size, limit in limits)
            and prod(group) <= self.get_work_group_info(_INFO.WORK_GROUP_SIZE, device)
            and (not any(required) or (*group, 1, 1)[:3] == required)
        )

    def _entry(self, variant: Variant) -> cl.Kernel:
        if variant.entry not in self._entries:
            entry = self._entries[variant.entry] = cl.Kernel(self._owner, variant.entry)
            if self._argument_types is not None:
                hidden = sum(len(stage.arguments) for stage in variant.stages)
                entry.set_arg_types([*self._argument_types, *[np.uint64] * hidden])
        return self._entries[variant.entry]


def _sizes(sizes: Sequence[int] | None) -> tuple[int, ...] | None:
    return None if sizes is None else tuple(map(index, sizes))


def _bytes(argument: object, device: cl.Device) -> int:
    """The most memory that a kernel can reach through the argument."""
    if isinstance(argument, cl.MemoryObjectHolder):
        return int(argument.size)
    is_value = argument is None or isinstance(argument, np.generic | int | float | cl.Sampler)
    return 0 if is_value or isinstance(argument, np.ndarray) else device.max_mem_alloc_size

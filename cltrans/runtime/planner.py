"""Choosing the variant for a launch, and remembering the choice."""

from dataclasses import replace
from math import prod
from typing import NamedTuple

import pyopencl as cl

from cltrans.core.formula import Launch
from cltrans.core.plan import LaunchPlan, Variant
from cltrans.errors import LaunchError

_INFO = cl.kernel_work_group_info
_REMEMBERED_LAUNCHES = 256


class Choice(NamedTuple):
    variant: Variant
    real: Launch | None  # None means the user's own


class _Entry(NamedTuple):
    """What the driver says of one kernel on one device."""

    arguments: int
    required_group: tuple[int, ...]
    group_limit: int
    local_memory: int


class Planner:
    """For one of a program's kernels. It outlives the kernel objects, which are made on demand."""

    def __init__(self, plan: LaunchPlan) -> None:
        self.plan = plan
        self.original = None if plan.baseline else plan.variants[-1]
        self._choices: dict[tuple[int, Launch], Choice] = {}
        self._entries: dict[tuple[int, str], _Entry] = {}

    def choose(
        self, program: cl.Program, device: cl.Device, launch: Launch, after: Variant | None = None
    ) -> Choice:
        """`after` is a variant that the driver refused for this launch."""
        key = device.int_ptr, launch
        choice = None if after else self._choices.get(key)
        if choice is None:
            if len(self._choices) > _REMEMBERED_LAUNCHES:
                self._choices.clear()
            choice = self._choices[key] = self._planned(program, device, launch, after)
        return choice

    def left_to_original(self, needs: str) -> Choice:
        """A malformed launch goes to the original, which raises as ever."""
        if self.original is None:
            raise LaunchError(f"the kernel '{self.plan.kernel}' needs {needs}")
        return Choice(self.original, None)

    def _planned(
        self, program: cl.Program, device: cl.Device, launch: Launch, after: Variant | None
    ) -> Choice:
        def entry(variant: Variant) -> _Entry:
            if (key := (device.int_ptr, variant.entry)) not in self._entries:
                self._entries[key] = _asked(cl.Kernel(program, variant.entry), device)
            return self._entries[key]

        variants = self.plan.variants
        fault = _grid_fault(launch, entry(variants[-1]).required_group, device)
        count = entry(variants[-1]).arguments - len(variants[-1].hidden)
        if len(launch.arguments) != count and (self.plan.arguments_read or not self.original):
            fault = f"{count} arguments, not {len(launch.arguments)}"
        if fault:
            return self.left_to_original(fault)
        plan = (
            replace(self.plan, variants=variants[variants.index(after) + 1 :])
            if after
            else self.plan
        )
        variant, real = plan.choose(
            launch, lambda v: entry(v).group_limit, lambda v: entry(v).local_memory
        )
        return Choice(variant, None if variant is self.original else real)


def _asked(kernel: cl.Kernel, device: cl.Device) -> _Entry:
    """The kernel must be unused, since its local memory includes the arguments that were set."""
    return _Entry(
        kernel.num_args,
        tuple(kernel.get_work_group_info(_INFO.COMPILE_WORK_GROUP_SIZE, device)),
        min(
            kernel.get_work_group_info(_INFO.WORK_GROUP_SIZE, device),
            *device.max_work_item_sizes[:2],
        ),
        kernel.get_work_group_info(_INFO.LOCAL_MEM_SIZE, device),
    )


def _grid_fault(launch: Launch, required: tuple[int, ...], device: cl.Device) -> str | None:
    """What a driver may have against the grid. `required` is the kernel's own group size."""
    grid, group, offset = launch.global_size, launch.local_size, launch.global_offset
    if not 1 <= len(grid) <= 3 or min(grid) < 1:
        return "a global size of one to three positive numbers"
    if offset is not None and (len(offset) != len(grid) or min(offset) < 0):
        return "an offset for each dimension"
    if any(required) and (*(group or (0,)), 1, 1)[:3] != required:
        return f"the local size {required}"
    if group is None:
        return None
    # Not the kernel's own limit: NVIDIA says 256 for kernels that run in groups of 1024.
    limits = zip(grid, group, device.max_work_item_sizes, strict=False)
    fits = all(0 < size <= limit and whole % size == 0 for whole, size, limit in limits)
    if not fits or len(group) != len(grid) or prod(group) > device.max_work_group_size:
        return "a local size that divides the global size and suits the device"
    return None

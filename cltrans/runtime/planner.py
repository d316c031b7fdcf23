"""Choosing the variant for a launch, and remembering the choice."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import combinations
from math import prod
from operator import add, gt, index, mod
from typing import Any, NamedTuple

import pyopencl as cl
from pyopencl import Kernel as PlainKernel

from cltrans.errors import LaunchError
from cltrans.plan.launch import LARGEST_ALIGNMENT, UNKNOWN_REGION, Launch, Region
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan, Variant
from cltrans.runtime.binding import Binding
from cltrans.runtime.regions import region_of
from cltrans.runtime.scratch import Scratch

# Its type stub has the wrong parameters.
plain_enqueue: Callable[..., cl.Event] = cl.enqueue_nd_range_kernel
_INFO = cl.kernel_work_group_info
_REMEMBERED_LAUNCHES = 1024

Sizes = Sequence[int] | None
GivenSizes = tuple[Sizes, Sizes, Sizes, bool]  # the global and local size, the offset, `g_times_l`
Readings = Mapping[int, Any]  # by position: a buffer's `Region`, or another argument's number


class Choice(NamedTuple):
    """The variant that a launch takes, and the launch of its entry."""

    variant: Variant
    real: Launch | None  # None means the user's own


class Prepared:
    """A choice, with its hidden arguments ready for pyopencl's setters."""

    def __init__(self, choice: Choice, parameters: Sequence[Parameter]) -> None:
        self.choice = choice
        variant, real = choice
        self.numbers: tuple[Any, ...] = ()
        self.locals: tuple[Any, ...] = ()
        self.scratch: dict[int, int] = {}  # bytes by position
        self.status: tuple[int, int] | None = None  # the position, and the bytes of a work-item
        if real is None:
            return
        for at, each in enumerate(parameters):
            if each.kind == "local":
                self.locals += at, cl.LocalMemory(real.arguments[at])
        for at, hidden in enumerate(variant.hidden, len(parameters)):
            value = real.hidden[at - len(parameters)]
            if hidden.kind == "ulong":
                self.numbers += at, (value % 2**64).to_bytes(8, sys.byteorder)
            elif hidden.kind == "local":
                self.locals += at, cl.LocalMemory(value)
            elif hidden.kind == "scratch":
                self.scratch[at] = value
            else:
                self.status = at, value


class Entries:
    """The driver's objects for a plan's new entries, which one `Kernel` at a time uses."""

    def __init__(self, program: cl.Program, plan: LaunchPlan) -> None:
        names = dict.fromkeys(variant.entry for variant in plan.variants if variant.stages)
        self.by_name = {name: PlainKernel(program, name) for name in names}
        self.kernels: tuple[Any, ...] = tuple(self.by_name.values())
        self.ready_for: Prepared | None = None  # whose hidden arguments are set


class _KernelLimits(NamedTuple):
    """What the driver says of one kernel on one device."""

    required_group: tuple[int, ...]
    group_limit: int
    local_memory: int


class _DeviceLimits(NamedTuple):
    empty: Launch  # with the device's limits, and nothing else
    address_bits: int
    sides: list[int]
    group_size: int

    @classmethod
    def of(cls, device: cl.Device) -> "_DeviceLimits":
        empty = Launch(
            (),
            local_memory_left=device.local_mem_size,
            buffer_limit=device.max_mem_alloc_size,
            base_alignment=min(device.mem_base_addr_align // 8, LARGEST_ALIGNMENT),
        )
        sides = list(device.max_work_item_sizes)
        return cls(empty, device.address_bits, sides, device.max_work_group_size)


class Planner:
    """Chooses the variants of one kernel of a program, for all its `Kernel` objects."""

    def __init__(self, plan: LaunchPlan, scratch: Scratch) -> None:
        self.plan, self.scratch = plan, scratch
        self.original = None if plan.baseline else plan.variants[-1]
        self.is_plain = not plan.variants[0].stages
        self.prepared: dict[Hashable, Prepared] = {}
        self.bindings: dict[Hashable, Binding] = {}
        self.spare: list[Entries] = []  # making them costs as much as many launches
        self._limits: dict[tuple[int, str], _KernelLimits] = {}
        self._devices: dict[int, _DeviceLimits] = {}
        # For each argument that the plan reads, the function that gives its reading.
        self.readers: dict[int, Callable[[Any], int | Region]] = {}
        for at, each in enumerate(plan.parameters):
            if each.kind == "local":
                self.readers[at] = _local_size
            elif each.kind == "value" and at in plan.arguments_read:
                self.readers[at] = _number
            elif at in plan.buffers_read:
                self.readers[at] = region_of

    def prepare(
        self,
        program: cl.Program,
        device: cl.Device,
        sizes: GivenSizes,
        readings: Readings,
        after: Variant | None = None,
    ) -> Prepared:
        """Choose a variant. `after` is one that the driver has just refused for this launch.

        The choice is remembered for all launches that the plan cannot tell from this one, so a
        host that makes new buffers for each launch does not pay for it again.
        """
        key = device.int_ptr, sizes, _without_addresses(readings)
        prepared = None if after else self.prepared.get(key)
        if prepared is None:
            prepared = self._choose(program, device, sizes, readings, after)
            self.remember(key, prepared)
        return prepared

    def remember(self, key: Hashable, prepared: Prepared) -> None:
        if len(self.prepared) > _REMEMBERED_LAUNCHES:
            self.prepared.clear()
        self.prepared[key] = prepared

    def left_to_original(self, needs: str) -> Prepared:
        """Give a malformed launch to the original, so that the user gets the driver's error."""
        if self.original is None:
            raise LaunchError(f"the kernel '{self.plan.kernel}' needs {needs}")
        return Prepared(Choice(self.original, None), ())

    def _choose(
        self,
        program: cl.Program,
        device: cl.Device,
        sizes: GivenSizes,
        readings: Readings,
        after: Variant | None,
    ) -> Prepared:
        if (handle := device.int_ptr) not in self._devices:
            self._devices[handle] = _DeviceLimits.of(device)
        limits, variants = self._devices[handle], self.plan.variants
        try:
            launch = self._launch(limits, sizes, readings)
        except (TypeError, ValueError) as error:
            return self.left_to_original(f"other sizes: {error}")
        own = self._limits_of(program, device, variants[-1])
        if fault := _grid_problem(launch, own.required_group, limits):
            return self.left_to_original(fault)
        for variant in variants[variants.index(after) + 1 :] if after else variants:
            if not variant.stages:
                return Prepared(Choice(variant, None), ())
            own = self._limits_of(program, device, variant)
            left = launch.local_memory_left - own.local_memory
            given = launch.but(group_limit=own.group_limit, local_memory_left=left)
            real = variant.apply(given)
            if real and not (fault := _grid_problem(real, own.required_group, limits)):
                return Prepared(Choice(variant, real), self.plan.parameters)
        if real and fault:
            return self.left_to_original(fault)
        raise LaunchError(f"the kernel '{self.plan.kernel}' {variant.complaint(given)}")

    def _launch(self, limits: _DeviceLimits, sizes: GivenSizes, readings: Readings) -> Launch:
        count, largest, left = len(self.plan.parameters), 0, limits.empty.local_memory_left
        numbers, regions = [0] * count, [UNKNOWN_REGION] * count
        for at, each in readings.items():
            if isinstance(each, Region):
                regions[at] = each
                largest = max(largest, limits.empty.buffer_limit if each.size < 0 else each.size)
            else:
                numbers[at] = each
                left -= each * (self.readers[at] is _local_size)
        grid, group, offset = grid_in_items(*sizes)
        return limits.empty.but(
            global_size=grid,
            local_size=group,
            global_offset=offset,
            largest_buffer=largest,
            arguments=tuple(numbers),
            local_memory_left=left,
            regions=tuple(regions),
        )

    def _limits_of(self, program: cl.Program, device: cl.Device, variant: Variant) -> _KernelLimits:
        if (key := (device.int_ptr, variant.entry)) not in self._limits:
            # A new object, since a kernel's local memory includes the arguments that were set.
            ask = PlainKernel(program, variant.entry).get_work_group_info
            self._limits[key] = _KernelLimits(
                tuple(ask(_INFO.COMPILE_WORK_GROUP_SIZE, device)),
                min(ask(_INFO.WORK_GROUP_SIZE, device), *device.max_work_item_sizes[:2]),
                ask(_INFO.LOCAL_MEM_SIZE, device),
            )
        return self._limits[key]


def grid_in_items(
    global_size: Sizes, local_size: Sizes, global_offset: Sizes, g_times_l: bool
) -> tuple[tuple[int, ...], tuple[int, ...] | None, tuple[int, ...] | None]:
    """The sizes in work-items. With `g_times_l`, the offset counts work-groups too."""
    grid = None if global_size is None else tuple(map(index, global_size))
    group = None if local_size is None else tuple(map(index, local_size))
    offset = None if global_offset is None else tuple(map(index, global_offset))
    if g_times_l and grid and group:
        rank = max(len(grid), len(group))
        grid, group = ((*each, 1, 1)[:rank] for each in (grid, group))
        grid = tuple(count * size for count, size in zip(grid, group, strict=True))
        offset = offset and tuple(count * size for count, size in zip(offset, group, strict=True))
    return grid or (), group, offset


def _local_size(argument: Any) -> int:
    return argument.size if isinstance(argument, cl.LocalMemory) else 0


def _number(argument: Any) -> int:
    try:
        return int.from_bytes(memoryview(argument).tobytes(), "little")
    except TypeError:  # a handle, which pyopencl lets pass for an integer of its size
        return int(getattr(argument, "int_ptr", 0))


def _without_addresses(readings: Readings) -> Hashable:
    """All that formulas can learn from the readings."""
    regions = [each for each in readings.values() if isinstance(each, Region)]
    if not regions:
        return tuple(readings.items())
    return (
        *[
            (at, (r.size, r.alignment) if isinstance(r, Region) else r)
            for at, r in readings.items()
        ],
        *[a.is_apart_from(b) for a, b in combinations(regions, 2)],
    )


def _grid_problem(launch: Launch, required: tuple[int, ...], device: _DeviceLimits) -> str | None:
    """What the grid lacks to be valid, or None. `required` is the `reqd_work_group_size`."""
    grid, group, offset = launch.global_size, launch.local_size, launch.global_offset
    if not 1 <= len(grid) <= 3 or min(grid) < 1:
        return "a global size of one to three positive numbers"
    if offset is not None and (len(offset) != len(grid) or min(offset) < 0):
        return "an offset for each dimension"
    if max(map(add, grid, offset) if offset else grid) >> device.address_bits:
        return "ids that fit in the device's size_t"
    if any(required) and (*(group or (0,)), 1, 1)[:3] != required:
        return f"the local size {required}"
    if group is None:
        return None
    # Not the kernel's own limit: NVIDIA says 256 for kernels that run in groups of 1024.
    fits = not any(map(gt, group, device.sides)) and min(group, default=0) > 0
    if (
        not fits
        or any(map(mod, grid, group))
        or len(group) != len(grid)
        or prod(group) > device.group_size
    ):
        return "a local size that divides the global size and suits the device"
    return None

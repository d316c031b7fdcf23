"""A kernel launch as plain data: its grid, its arguments and the device's limits."""

from dataclasses import dataclass
from typing import NamedTuple

from cltrans.plan.parameters import Parameter

LARGEST_ALIGNMENT = 128  # bytes, that of `double16`. No plan is told of more.
HOST_MEMORY = 0  # no buffer has this handle


class Region(NamedTuple):
    """The bytes that a kernel can reach through one buffer or image argument.

    `memory` names the allocation: the handle of the outermost buffer, or `HOST_MEMORY`, in which
    `start` is an address. A sub-buffer of the second kilobyte is `Region(parent, 1024, 1024)`.
    """

    memory: int
    start: int
    size: int  # negative where it is unknown
    alignment: int = LARGEST_ALIGNMENT  # a power of two that divides the argument's address

    def is_apart_from(self, other: "Region") -> bool:
        """Whether the two surely share no byte."""
        if self.size == 0 or other.size == 0:
            return True
        if self.size < 0 or other.size < 0:
            return False
        return (
            self.memory != other.memory
            or self.start + self.size <= other.start
            or other.start + other.size <= self.start
        )


NULL_REGION = Region(HOST_MEMORY, 0, 0)
UNKNOWN_REGION = Region(HOST_MEMORY, 0, -1, 1)


@dataclass(frozen=True)
class Launch:
    """Everything that a plan's formulas can read. Arguments are counted from 0."""

    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None = None
    global_offset: tuple[int, ...] | None = None
    largest_buffer: int = 0  # in bytes, among the arguments
    group_limit: int = 256  # the most work-items in a group of the entry to be launched
    hidden: tuple[int, ...] = ()  # the arguments that follow the user's
    arguments: tuple[int, ...] = ()  # a value's bytes as one little-endian number; a local's size
    local_memory_left: int = 32 << 10  # beside the entry's own arrays and the arguments so far
    buffer_limit: int = 1 << 30  # the largest buffer that the device allows
    regions: tuple[Region, ...] = ()  # by argument; those that are missing are unknown
    base_alignment: int = LARGEST_ALIGNMENT  # of the buffers that the device allocates
    parameters: tuple[Parameter, ...] = ()  # only in the launch that `search_space` is given

    def but(self, **changes: object) -> "Launch":
        """As `dataclasses.replace`, in a tenth of the time."""
        new = object.__new__(Launch)
        vars(new).update(vars(self), **changes)
        return new

    def region(self, position: int) -> Region:
        return self.regions[position] if 0 <= position < len(self.regions) else UNKNOWN_REGION

"""A launch whose arguments all lie on the host, so that it can be stored or sent to a process."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl import cltypes
from pyopencl.array import Array

from cltrans.errors import UsageError
from cltrans.launches.images import HostImage, HostSampler
from cltrans.launches.overlaps import Block, Extent, blocks_of, extent_of
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan
from cltrans.runtime import binding
from cltrans.runtime.planner import Sizes, grid_in_items


@dataclass(frozen=True)
class LocalBytes:
    """The size of a `__local` argument."""

    size: int


# An array is a buffer, and bytes are a value.
HostArgument = NDArray[Any] | HostImage | HostSampler | LocalBytes | bytes | None
Grids = tuple[tuple[int, ...], tuple[int, ...] | None, tuple[int, ...] | None]


@dataclass(frozen=True, eq=False)
class HostLaunch:
    """A grid, and a copy of each argument."""

    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    global_offset: tuple[int, ...] | None
    arguments: dict[str, HostArgument]  # in the parameters' order
    blocks: list[Block]  # every buffer and image, grouped by the memory that they share

    @classmethod
    def of(
        cls, grids: Grids, arguments: dict[str, HostArgument], extents: Mapping[str, Extent]
    ) -> "HostLaunch":
        blocks = blocks_of(extents)
        for block in blocks:
            copies = [arguments[name] for name in block]
            if any(isinstance(c, HostImage) for c in copies) and len(set(map(id, copies))) > 1:
                raise UsageError(
                    f"{' and '.join(block)} share memory, which cannot be copied for an image; "
                    "pass copies"
                )
        return cls(*grids, arguments, blocks)

    def __str__(self) -> str:
        grids = {"global": self.global_size, "local": self.local_size, "offset": self.global_offset}
        return ", ".join(f"{k} {'x'.join(map(str, grid))}" for k, grid in grids.items() if grid)


class Snapshot:
    """Copies a launch's arguments to the host. The copies are complete once all `events` are."""

    def __init__(self, queue: cl.CommandQueue, wait_for: Sequence[cl.Event] = ()) -> None:
        self.events: list[cl.Event] = []
        self._queue, self._waits = queue, list(wait_for)
        self._copies: dict[object, HostArgument] = {}

    def launch(
        self, plan: LaunchPlan, sizes: tuple[Sizes, Sizes, Sizes, bool], args: Sequence[Any]
    ) -> HostLaunch:
        if len(args) != len(plan.parameters):
            names = ", ".join(each.name for each in plan.parameters)
            raise UsageError(
                f"{plan.kernel} takes {len(plan.parameters)} arguments ({names}), not {len(args)}"
            )
        try:
            grids = grid_in_items(*sizes)
        except (TypeError, ValueError):
            raise UsageError("each size is a tuple of whole numbers, such as (1024,)") from None
        arguments: dict[str, HostArgument] = {}
        extents: dict[str, Extent] = {}
        for at, (parameter, given) in enumerate(zip(plan.parameters, args, strict=True)):
            name = parameter.name or f"arg{at}"
            try:
                arguments[name] = copy = self._argument(plan, parameter, given)
            except binding.BAD_VALUE as error:
                raise binding.argument_error(plan.kernel, parameter, error) from None
            if isinstance(copy, HostImage) or (isinstance(copy, np.ndarray) and copy.size):
                extents[name] = extent_of(given)
        return HostLaunch.of(grids, arguments, extents)

    def _argument(self, plan: LaunchPlan, parameter: Parameter, given: Any) -> HostArgument:
        if isinstance(given, HostImage | HostSampler | LocalBytes | None):
            return given
        if isinstance(given, cl.LocalMemory):
            return LocalBytes(given.size)
        if isinstance(given, cl.Sampler):
            return HostSampler.of(given)
        if parameter.kind not in ("buffer", "image"):
            convert, _ = binding.conversion_for(plan.kernel, parameter, type(given), None)
            return memoryview(convert(given) if convert else given).tobytes()
        identity = given.int_ptr if isinstance(given, cl.MemoryObjectHolder) else id(given)
        key = identity, parameter.kind, parameter.kind == "buffer" and parameter.element
        if key not in self._copies:
            self._copies[key] = self._memory(parameter, given)
        return self._copies[key]

    def _memory(self, parameter: Parameter, given: Any) -> HostArgument:
        if isinstance(given, np.ndarray):
            if given.dtype.hasobject:
                raise TypeError("the array holds Python objects")
            if parameter.kind == "image":
                return HostImage.of_array(given, parameter)
            return as_the_kernel_sees(given if given.flags.forc else given.copy(), parameter)
        if isinstance(given, Array):
            return self._memory(parameter, given.get(self._queue))
        copy: Any = cl.enqueue_copy
        options = {"is_blocking": False, "wait_for": self._waits}
        if isinstance(given, cl.Image):
            image = HostImage.like(given)
            self.events.append(copy(self._queue, image.pixels, given, **image.whole, **options))
            return image
        if not isinstance(given, cl.MemoryObjectHolder | cl.SVMPointer) or given.size is None:
            raise TypeError(f"it takes an array or device memory, not {type(given).__name__}")
        dtype = np.dtype(parameter.dtype or "u1")
        dtype = np.dtype("u1") if given.size % dtype.itemsize else dtype
        array = np.empty(given.size // dtype.itemsize, dtype)
        self.events.append(copy(self._queue, array, given, **options))
        return as_the_kernel_sees(array, parameter)


def as_the_kernel_sees(array: NDArray[Any], parameter: Parameter) -> NDArray[Any]:
    """A view with the parameter's type: integers get no tolerance, and padding is not compared."""
    if parameter.dtype and array.dtype.kind in "biufc":
        given, wanted = array.real.dtype, np.dtype(parameter.dtype)
        if given.itemsize == 8 != wanted.itemsize:  # numpy's default, so hardly meant
            problem = f"an array of {given} is passed as it is, bit for bit; use astype"
            warnings.warn(f"the parameter '{parameter}': {problem}", RuntimeWarning, stacklevel=7)
        if "f" in (given.kind, wanted.kind) and given != wanted:
            array = array.ravel("A").view("u1" if array.nbytes % wanted.itemsize else wanted)
    if parameter.length != 3 or array.dtype != parameter.dtype or array.size % 4:
        return array
    vectors: NDArray[Any] = array.ravel("A").view(getattr(cltypes, f"{parameter.element}3"))
    return vectors

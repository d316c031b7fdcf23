"""A `pyopencl.Kernel` that launches a plan."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from cltrans.errors import UsageError
from cltrans.plan.launch import Region
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan, Variant
from cltrans.runtime import arrays
from cltrans.runtime.arguments import ArgumentSetter
from cltrans.runtime.launching import REFUSALS, launch_entry
from cltrans.runtime.planner import Choice, Planner, Prepared, Readings, Sizes, plain_enqueue
from cltrans.runtime.scratch import Scratch

_DEVICE = cl.command_queue_info.DEVICE
_OWN_INFO = ("program", "function_name", "num_args")


class Kernel(ArgumentSetter):
    """A drop-in `pyopencl.Kernel(program, name)` whose launches follow the kernel's plan.

    Its handle is the original kernel's, with all arguments set, so code that bypasses the plan
    runs the original. Calls pass through pyopencl's own `__call__`, which a host may have patched.
    """

    def __init__(self, program: cl.Program, name: str) -> None:
        home_of = getattr(type(program), "_home_of", None)
        home: Any = home_of(program, name) if home_of else program
        planner: Planner | None = home._planner_of(name) if home_of else None
        super().__init__(home, planner.plan.variants[-1].entry if planner else name)
        if planner is None:
            unknown = (Parameter(f"arg{at}", "?", "other") for at in range(super().num_args))
            plan = LaunchPlan(name, (Variant(name),), parameters=tuple(unknown))
            planner = Planner(plan, Scratch())
        self._adopt(home, planner)
        self._owner = program
        self._set_enqueue_and_set_args(type(self)._call, type(self).set_args)

    @property
    def scratch_bytes(self) -> int:
        """The device memory that its program holds for launches."""
        return self._planner.scratch.bytes_held

    @property
    def program(self) -> cl.Program:  # type: ignore[override]
        return self._owner

    @property
    def function_name(self) -> str:  # type: ignore[override]
        return self._planner.plan.kernel

    @property
    def num_args(self) -> int:  # type: ignore[override]
        return len(self._planner.plan.parameters)

    def get_info(self, param: Any) -> Any:
        names = {getattr(cl.kernel_info, n.upper()): n for n in _OWN_INFO}
        return getattr(self, names[param]) if param in names else super().get_info(param)

    def clone(self) -> Any:
        """A copy. Once arguments are set, it is a plain kernel that runs the original."""
        twin = type(self)(self._owner, self.function_name)
        if self._declared is not None:
            twin.set_arg_types(self._declared)
        if len(self._unset) == self.num_args or not self._planner.original:
            return twin
        # Only the driver still knows the arguments, and it can copy them to an original alone.
        plain = super().clone()
        if self._declared is not None:
            plain.set_arg_types(self._declared)
        return plain

    def capture_call(
        self,
        output_file: Any,
        queue: Any,
        global_size: Any,
        local_size: Any,
        *args: Any,
        **rest: Any,
    ) -> None:
        """The script that this writes runs the original, with plain pyopencl."""
        if not self._planner.original:
            raise UsageError(f"pyopencl alone cannot run '{self.function_name}'")
        plain = self._converted(self._flattened(args), 0, self._dtypes)[0]
        super().capture_call(output_file, queue, global_size, local_size, *plain, **rest)

    def choose(
        self,
        queue: cl.CommandQueue,
        global_size: Sequence[int],
        local_size: Sizes,
        args: Sequence[Any],
        global_offset: Sizes = None,
        g_times_l: bool = False,
    ) -> Choice:
        """The variant that a launch would take, and the real launch."""
        given = self._converted(self._flattened(tuple(args)), 0, self._dtypes)[0]
        readers = self._planner.readers.items()
        readings = {at: read(given[at]) for at, read in readers if at < len(given)}
        for at in self._planner.plan.buffers_read & readings.keys():
            if isinstance(given[at], np.ndarray):  # it stands for a buffer that holds a copy
                readings[at] = Region(id(given[at]), 0, given[at].nbytes)
        sizes = global_size, local_size, global_offset, g_times_l
        return self._prepared(queue, sizes, readings).choice

    def _call(
        self,
        queue: cl.CommandQueue,
        global_size: Sequence[int],
        local_size: Sizes,
        *args: Any,
        global_offset: Sizes = None,
        g_times_l: bool = False,
        allow_empty_ndrange: bool = False,
        wait_for: Any = None,
    ) -> cl.Event:
        with self._lock:
            self._set_all(args)
            sizes = global_size, local_size, global_offset, g_times_l
            try:
                return self._enqueue(queue, sizes, wait_for, allow_empty_ndrange)
            finally:
                self._arrays.clear()  # a kernel keeps no memory alive

    def _enqueue(
        self, queue: cl.CommandQueue, sizes: Any, wait_for: Any, may_be_empty: bool
    ) -> cl.Event:
        planner, uses = self._planner, self._arrays
        if uses or wait_for is not None:  # as a list, since a second variant may need it again
            wait_for = [*(wait_for or ()), *arrays.events_of(uses.values())]
        if may_be_empty and not planner.original and 0 in (*sizes[0], *(sizes[1] or ())):
            return cl.enqueue_marker(queue, wait_for=wait_for)
        event = None if planner.is_plain else self._planned(queue, sizes, wait_for)
        if event is None:
            grid, group, offset, g_times_l = sizes
            event = plain_enqueue(
                queue, self, grid, group, offset, wait_for, g_times_l, may_be_empty
            )
        if uses:
            arrays.note_writes(uses.values(), event)
        return event

    def _planned(self, queue: cl.CommandQueue, sizes: Any, wait_for: Any) -> cl.Event | None:
        """Launch the first variant that the driver accepts. None means that is the original."""
        planner = self._planner
        if self._unset:
            planner.left_to_original(f"its argument '{planner.plan.parameters[min(self._unset)]}'")
            return None
        prepared = self._prepared(queue, sizes, self._readings)
        while prepared.choice.real is not None:
            try:
                return launch_entry(queue, planner, self._entries, prepared, wait_for)
            except cl.Error as error:
                variant = prepared.choice.variant
                if error.code not in REFUSALS or variant is planner.plan.variants[-1]:
                    raise
            prepared = self._prepared(queue, sizes, self._readings, after=variant)
        return None

    def _prepared(
        self, queue: Any, sizes: Any, readings: Readings, after: Variant | None = None
    ) -> Prepared:
        planner = self._planner
        try:
            device = queue.get_info(_DEVICE)
            key = device.int_ptr, sizes, *readings.values()
            prepared = planner.prepared.get(key)
        except AttributeError:
            return planner.left_to_original("a queue")
        except TypeError:  # sizes in a list or an array
            if all(type(each) is tuple or not np.iterable(each) for each in sizes):
                return planner.left_to_original("sizes that are whole numbers")
            as_tuples = tuple(tuple(each) if np.iterable(each) else each for each in sizes)
            return self._prepared(queue, as_tuples, readings, after)
        if prepared is None or after:
            prepared = planner.prepare(self._home, device, sizes, readings, after)
            planner.remember(key, prepared)
        return prepared


def enqueue_nd_range_kernel(
    queue: cl.CommandQueue,
    kernel: cl.Kernel,
    global_work_size: Sequence[int],
    local_work_size: Sizes,
    global_work_offset: Sizes = None,
    wait_for: Any = None,
    g_times_l: bool = False,
    allow_empty_ndrange: bool = False,
) -> cl.Event:
    """A drop-in `pyopencl.enqueue_nd_range_kernel` that follows a `Kernel`'s plan."""
    sizes: Any = global_work_size, local_work_size, global_work_offset, g_times_l
    if not isinstance(kernel, Kernel):
        return plain_enqueue(queue, kernel, *sizes[:3], wait_for, g_times_l, allow_empty_ndrange)
    with kernel._lock:
        return kernel._enqueue(queue, sizes, wait_for, allow_empty_ndrange)

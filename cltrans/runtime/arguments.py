"""Setting a kernel's arguments on the original and on every entry of its plan."""

import re
from collections.abc import Sequence
from threading import RLock
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl import Kernel as PlainKernel
from pyopencl.tools import VectorArg

from cltrans.errors import LaunchError
from cltrans.runtime import arrays, binding, sub_buffers
from cltrans.runtime.devices import driver_error
from cltrans.runtime.planner import Entries, Planner


class ArgumentSetter(PlainKernel):
    """The half of `Kernel` that sets arguments and notes what the plan reads of them.

    Like pyopencl's kernels, it keeps no buffer alive.
    """

    # pyopencl's own generated code calls these. `set_arg` takes 15 times as long for a number.
    _set_arg_multi: Any
    _set_arg_buf_multi: Any
    _set_enqueue_and_set_args: Any

    def _adopt(self, program: cl.Program, planner: Planner) -> None:
        self._home, self._planner, self._had_svm = program, planner, False
        try:
            self._entries = planner.spare.pop()
        except IndexError:
            self._entries = Entries(program, planner.plan)
        self._bindings = planner.bindings
        self._declared: tuple[Any, ...] | None = None  # by `set_scalar_arg_dtypes`
        self._dtypes: list[np.dtype[Any] | None] | None = None  # the same, for each parameter
        self._has_vector_args = False
        self._unset = set(range(len(planner.plan.parameters)))
        self._readings: dict[int, Any] = dict.fromkeys(planner.readers, 0)
        self._arrays: dict[int, arrays.Use] = {}
        self._sub_buffers: dict[int, sub_buffers.Hold] = {}  # made for array slices
        self._lock = RLock()  # from the first argument being set to the enqueue

    def __del__(self) -> None:
        # NVIDIA's driver refuses a kernel that once had shared memory which is now freed.
        if (entries := self.__dict__.get("_entries")) and not self._had_svm:
            self._planner.spare.append(entries)

    def set_arg_types(self, arg_types: Sequence[Any]) -> None:
        declared = tuple(arg_types)
        dtypes = arrays.dtypes_by_parameter(declared)
        if len(dtypes) != self.num_args:
            raise self._count_error(len(dtypes))
        self._declared, self._dtypes, self._bindings = declared, dtypes, {}
        self._has_vector_args = any(isinstance(each, VectorArg) for each in declared)

    set_scalar_arg_dtypes = set_arg_types

    def set_args(self, *args: Any) -> None:
        with self._lock:
            self._set_all(args)

    def set_arg(self, arg_index: int, arg: Any) -> None:
        with self._lock:
            if not 0 <= arg_index < self.num_args:
                # pyopencl's error. A small index could reach an entry's hidden argument.
                return super().set_arg(arg_index if arg_index < 0 else 1 << 16, arg)
            self._arrays.pop(arg_index, None)
            self._set((arg,), arg_index, None)
            self._unset.discard(arg_index)

    def _flattened(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if not self._has_vector_args or not self._declared:
            return args
        if len(args) != len(self._declared):
            raise self._count_error(self.num_args + len(args) - len(self._declared))
        return arrays.flattened(args, self._declared, self._arrays)

    def _set_all(self, args: tuple[Any, ...]) -> None:
        self._arrays.clear()
        if self._has_vector_args:
            args = self._flattened(args)
        if len(args) != len(self._planner.plan.parameters):
            raise self._count_error(len(args))
        self._set(args, 0, self._dtypes)
        self._unset.clear()

    def _converted(
        self, args: tuple[Any, ...], first: int, dtypes: Any
    ) -> tuple[tuple[Any, ...], binding.Binding]:
        key, parameters = (first, not dtypes, *map(type, args)), self._planner.plan.parameters
        how = self._bindings.get(key)
        if how is None:
            if first + len(args) > len(parameters):
                raise self._count_error(len(args))
            kinds = [type(each) for each in args]
            how = binding.binding_for(self.function_name, parameters, first, kinds, dtypes)
            self._bindings[key] = how
        if not how.converters:
            return args, how
        converted = list(args)
        try:
            for offset, convert in how.converters:
                converted[offset] = convert(args[offset])
        except binding.BAD_VALUE as error:
            problem = (
                error if offset in how.arrays else f"{args[offset]!r:.60} does not fit: {error}"
            )
            raise binding.argument_error(
                self.function_name, parameters[first + offset], problem
            ) from None
        return tuple(converted), how

    def _set(self, given: tuple[Any, ...], first: int, dtypes: Any) -> None:
        args, (_, positions, values, objects, local, offsets, has_svm) = self._converted(
            given, first, dtypes
        )
        slices = [at for at in offsets if given[at].offset and given[at].size]
        if slices or self._sub_buffers:
            args = self._held(args, positions, slices)
        both, entries = args + positions, self._entries.kernels
        try:
            if values:
                self._set_arg_buf_multi(pairs := values(both))
                for entry in entries:
                    entry._set_arg_buf_multi(pairs)
            if objects:
                self._set_arg_multi(pairs := objects(both))
                for entry in entries:
                    entry._set_arg_multi(pairs)
            if local:
                self._set_arg_multi(local(both))  # an entry gets its sizes from the plan
        except cl.Error as error:
            self._unset.update(positions)
            raise self._with_name(error, given, first) from None
        for at, read in self._planner.readers.items():
            if 0 <= at - first < len(args):
                self._readings[at] = read(args[at - first])
        self._had_svm |= has_svm
        for offset in offsets:
            self._had_svm |= isinstance(args[offset], cl.SVMPointer)
            is_written = self._planner.plan.parameters[first + offset].writable
            self._arrays[first + offset] = arrays.Use(given[offset], is_written)

    def _held(
        self, args: tuple[Any, ...], positions: tuple[int, ...], slices: list[int]
    ) -> tuple[Any, ...]:
        """The arguments, with a held sub-buffer at each offset in `slices`."""
        holds, parts = self._sub_buffers, {positions[at]: args[at] for at in slices}
        sub_buffers.exchange(holds, dict.fromkeys(positions) | parts)
        pairs = zip(positions, args, strict=True)
        return tuple(holds[at].buffer if at in parts else each for at, each in pairs)

    def _count_error(self, count: int) -> LaunchError:
        return binding.count_error(self.function_name, self._planner.plan.parameters, count)

    def _with_name(self, error: cl.Error, given: tuple[Any, ...], first: int) -> cl.Error:
        found = re.search(r"arg#(\d+)", str(error))
        if not found:
            return error
        at = int(found[1]) - 1
        problem = f"it cannot take this {type(given[at - first]).__name__}"
        name = binding.argument_error(
            self.function_name, self._planner.plan.parameters[at], problem
        )
        return driver_error(type(error), error.routine, error.code, f"{name} (arg#{at + 1})")

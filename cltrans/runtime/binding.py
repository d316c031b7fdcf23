"""Converting a caller's arguments to what the driver takes, planned once for their types."""

import numbers
import struct
import warnings
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from pyopencl.array import Array

from cltrans.errors import ArgumentError
from cltrans.plan.parameters import Parameter

Converter = Callable[[Any], Any]
Pairs = Callable[[tuple[Any, ...]], tuple[Any, ...]]
BAD_VALUE = (struct.error, OverflowError, TypeError, ValueError)  # what a converter raises
_STRUCT_CODES = dict(zip("i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split(), "bBhHiIqQefd", strict=True))


class Binding(NamedTuple):
    """How to set arguments of some Python types. Offsets count from the first of them.

    A `Pairs` takes the arguments followed by `positions`, and gives positions and arguments in
    turn, as pyopencl's setters want them.
    """

    converters: tuple[tuple[int, Converter], ...]
    positions: tuple[int, ...]
    values: Pairs | None  # plain bytes
    objects: Pairs | None  # memory and samplers
    locals: Pairs | None
    arrays: tuple[int, ...]  # the offsets of pyopencl's arrays
    has_svm: bool


def binding_for(
    kernel: str,
    parameters: Sequence[Parameter],
    first: int,
    kinds: Sequence[type],
    dtypes: Sequence[np.dtype[Any] | None] | None,
) -> Binding:
    """Plan the conversions. `dtypes`, from `set_scalar_arg_dtypes`, override the signature."""
    converters, count = [], len(kinds)
    routes: dict[str, list[int]] = {"values": [], "objects": [], "locals": []}
    for offset, kind in enumerate(kinds):
        parameter, dtype = parameters[first + offset], dtypes[first + offset] if dtypes else None
        convert, route = conversion_for(kernel, parameter, kind, dtype)
        converters += [(offset, convert)] if convert else []
        routes[route] += [count + offset, offset]
    values, objects, local = (itemgetter(*each) if each else None for each in routes.values())
    arrays = tuple(offset for offset, kind in enumerate(kinds) if issubclass(kind, Array))
    positions = tuple(range(first, first + count))
    has_svm = any(issubclass(kind, cl.SVMPointer) for kind in kinds)
    return Binding(tuple(converters), positions, values, objects, local, arrays, has_svm)


def argument_error(kernel: str, parameter: Parameter, problem: object) -> ArgumentError:
    return ArgumentError(f"the parameter '{parameter}' of '{kernel}': {problem}")


def count_error(kernel: str, parameters: Sequence[Parameter], count: int) -> ArgumentError:
    names = ", ".join(each.name for each in parameters)
    missing = f": '{parameters[count]}' is missing" if count < len(parameters) else ""
    return ArgumentError(
        f"'{kernel}({names})' takes {len(parameters)} arguments, not {count}{missing}"
    )


def conversion_for(
    kernel: str, parameter: Parameter, kind: type, dtype: np.dtype[Any] | None
) -> tuple[Converter | None, str]:
    """One argument's converter, if it needs one, and the field of `Binding` that sets it.

    What pyopencl accepts passes unchanged. So do unknown types, for which pyopencl has the error.
    """
    if dtype is not None:
        return _narrowing(dtype, kind), "values"
    if issubclass(kind, cl.LocalMemory):
        return None, "locals"
    if issubclass(kind, Array) and parameter.kind in ("buffer", "other"):
        return lambda array: _memory_of(array, parameter), "objects"
    if issubclass(kind, np.generic | np.ndarray | bytes):
        is_number = issubclass(kind, np.integer | np.floating) and parameter.kind == "value"
        if is_number and _is_misread(np.dtype(kind), parameter):
            problem = f"a numpy.{kind.__name__} is passed as it is, bit for bit"
            warnings.warn(
                str(argument_error(kernel, parameter, problem)), RuntimeWarning, stacklevel=6
            )
        return None, "values"
    is_plain = issubclass(kind, numbers.Number | tuple | list)
    if is_plain and parameter.kind == "value" and parameter.dtype:
        return _packing(parameter, kind), "values"
    return None, "objects"


def _is_misread(given: np.dtype[Any], parameter: Parameter) -> bool:
    if not parameter.dtype or parameter.length > 1:
        return False
    wanted = np.dtype(parameter.dtype)
    return given.itemsize == wanted.itemsize and (given.kind == "f") != (wanted.kind == "f")


def _packing(parameter: Parameter, kind: type) -> Converter:
    length, code = parameter.length, _STRUCT_CODES[parameter.dtype or ""]
    padding = f"{struct.calcsize('=' + code)}x" * (length == 3)
    pack = struct.Struct(f"={length}{code}{padding}").pack
    if issubclass(kind, complex):
        return lambda number: pack(number.real, number.imag)
    return (lambda items: pack(*items)) if issubclass(kind, tuple | list) else pack


def _narrowing(dtype: np.dtype[Any], kind: type) -> Converter | None:
    if dtype.kind == "V":
        return None
    if dtype.kind in "iu" and issubclass(kind, float | np.floating):
        return struct.Struct("q").pack  # raises, where numpy would drop the fraction
    if dtype.kind in "iu" and dtype.itemsize == 1:
        return lambda number: np.uint8(int(number) & 0xFF)
    if dtype.kind in "iu":  # raises, where numpy would wrap around
        return struct.Struct(f"={_STRUCT_CODES[dtype.str[1:]]}").pack
    if not issubclass(kind, numbers.Number | np.generic | np.ndarray):
        return lambda other: dtype.type(other + 0)  # numpy would take None and text
    converter: Converter = dtype.type
    return converter


def _memory_of(array: Array, parameter: Parameter) -> Any:
    if not array.flags.forc:
        raise ValueError("the array is not contiguous; pass a copy")
    if parameter.dtype and array.dtype.kind in "biufc":
        given, wanted = np.empty(0, array.dtype).real.dtype, np.dtype(parameter.dtype)
        differs = (given.kind == "f", given.itemsize) != (wanted.kind == "f", wanted.itemsize)
        if differs:
            raise ValueError(f"the array holds {array.dtype}; pass its .data to reinterpret it")
    if not array.offset or not array.size:
        return array.base_data
    if not isinstance(array.base_data, cl.MemoryObjectHolder):
        raise ValueError("the array starts inside its memory; pass a copy")
    whole: Any = cl.Buffer.from_int_ptr(array.base_data.int_ptr)  # it may come from a pool
    start = array.offset + whole.offset
    # NVIDIA's driver would make a misaligned one.
    if any(8 * start % each.mem_base_addr_align for each in whole.context.devices):
        raise ValueError("the array starts where no sub-buffer can; pass a copy")
    parent = whole.associated_memobject  # a sub-buffer cannot have sub-buffers of its own
    return (whole if parent is None else parent).get_sub_region(start, array.nbytes)

"""Making a kernel's arguments from short descriptions. Their types come from its signature."""

import zlib
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, structs
from numpy.typing import NDArray

from cltrans.documents import Table, Text, convert
from cltrans.errors import UsageError
from cltrans.launches.host import HostArgument, LocalBytes
from cltrans.launches.images import HostImage, HostSampler, channel_dtype
from cltrans.launches.overlaps import aligned_bytes, view_at
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan
from cltrans.runtime.binding import BAD_VALUE, conversion_for
from cltrans.suggest import unknown

_RANDOM_INTEGERS = 100  # they stay below this, so that they suit every integer type
_MAKERS = ("file", "random", "zeros", "range", "fill")
_MOST_BYTES = 1 << 36
_SIDE_WORDS = (("w", "width", "cols", "columns", "nx"), ("h", "height", "rows", "ny"))

_Shape = int | str | list[int | str]


class _Contents(Table):
    """What a buffer or an image holds."""

    file: Text | None = None
    random: _Shape | None = None
    zeros: _Shape | None = None
    range: _Shape | None = None
    fill: _Shape | None = None
    low: Any = None  # these three have the type of the elements
    high: Any = None
    value: Any = None
    same_as: Text | None = None
    memory: Text | None = None  # buffers that name the same one lie in it, each at its `offset`
    offset: Annotated[int, Meta(ge=0, le=_MOST_BYTES, description="a number of bytes")] = 0
    order: Text | None = None
    channel_type: Text | None = None


class _Sampler(Table):
    normalized: bool = HostSampler.normalized
    addressing: Text = HostSampler.addressing
    filter: Text = HostSampler.filter


class _RawValue(Table):
    bytes: Text


def host_arguments(
    plan: LaunchPlan, described: Mapping[str, Any], folder: Path | None
) -> list[HostArgument]:
    """The data for each parameter: `{"x": "zeros:4", "n": 4}` gives an array and packed bytes.

    `folder` is the launch file's, or None for the command line.
    """
    names = [parameter.name for parameter in plan.parameters]
    if strays := [name for name in described if name not in names]:
        raise unknown("parameter", strays[0], names)
    if missing := [each for each in plan.parameters if each.name not in described]:
        flag = "" if folder else "--arg "
        raise UsageError("give " + " ".join(f"{flag}{each.name}={_form(each)}" for each in missing))
    made: dict[str, HostArgument] = {}
    for parameter in plan.parameters:
        given = described[parameter.name]
        try:
            with np.errstate(over="raise"):
                made[parameter.name] = _argument(parameter, given, folder or Path(), made)
        except (
            *BAD_VALUE,
            FloatingPointError,
            OSError,
            EOFError,
            MemoryError,
            UsageError,
        ) as error:
            shown = f"{given!s:.60}"
            raise UsageError(
                f"{parameter.name}={shown} does not suit '{parameter.type}': {error}"
            ) from None
    return list(_overlapped(made, described).values())


def _overlapped(
    made: dict[str, HostArgument], described: Mapping[str, Any]
) -> dict[str, HostArgument]:
    """Move the buffers that name one `memory` into one block. A later one overwrites an earlier."""
    blocks: dict[str, list[tuple[NDArray[Any], int]]] = {}
    for name, given in described.items():
        if isinstance(given, dict) and "memory" in given:
            if not isinstance(array := made[name], np.ndarray):
                raise UsageError(f"only buffers can share a 'memory', and {name} is none")
            blocks.setdefault(given["memory"], []).append((array, given.get("offset", 0)))
    moved: dict[int, HostArgument] = {}  # by identity, so that `same_as` follows
    for members in blocks.values():
        block = aligned_bytes(max(offset + array.nbytes for array, offset in members))
        for array, offset in members:
            moved[id(array)] = view = view_at(block, offset, array)
            view[...] = array
    return {name: moved.get(id(each), each) for name, each in made.items()}


def example(parameter: Parameter, grid: tuple[int, ...], group: tuple[int, ...] | None) -> object:
    """A guess at an argument's description, for the draft of a launch file."""
    if parameter.kind == "buffer":
        return f"random:{prod(grid)}" if parameter.dtype else f"zeros:{prod(grid)}"
    if parameter.kind == "image":
        return {"random": [*(*grid, 1, 1)[: 3 if "3d" in parameter.type else 2][::-1], 4]}
    if parameter.kind == "local":
        return prod(group or (256,)) * (parameter.size or 4)
    if parameter.kind == "sampler":
        return vars(HostSampler())
    if not parameter.dtype:
        return {"bytes": "00" * (parameter.size or 1)}
    sides = (
        side for side, words in zip(grid, _SIDE_WORDS, strict=False) if parameter.name in words
    )
    count = next(sides, grid[0]) if int(parameter.dtype[1]) >= 4 else 1
    number = 1.0 if parameter.dtype.startswith("f") else count
    return number if parameter.length == 1 else [number] * parameter.length


def _form(parameter: Parameter) -> str:
    forms = {"buffer": "random:COUNT", "image": "FILE.npy", "local": "BYTES", "sampler": "NEAREST"}
    return forms.get(parameter.kind, "NUMBER,..." if parameter.length > 1 else "NUMBER")


def _argument(
    parameter: Parameter, given: Any, folder: Path, earlier: Mapping[str, HostArgument]
) -> HostArgument:
    if parameter.kind == "local":
        return LocalBytes(_count(given))
    if parameter.kind == "sampler":
        sampler = convert({"filter": given} if isinstance(given, str) else given, _Sampler)
        return HostSampler(**structs.asdict(sampler))
    if parameter.kind not in ("buffer", "image"):
        return _value(parameter, given)
    if given == "null":
        return None
    table = convert(_spelled_out(given) if isinstance(given, str) else given, _Contents)
    if table.offset and table.memory is None:
        raise ValueError("'offset' goes with 'memory'")
    if other := table.same_as:
        if not isinstance(
            earlier.get(other), HostImage if parameter.kind == "image" else np.ndarray
        ):
            raise ValueError(f"no earlier {parameter.kind} is called '{other}'")
        return earlier[other]
    if parameter.kind == "buffer":
        return _buffer(parameter, table, folder)
    pixels = _array(table, channel_dtype(table.channel_type or "FLOAT"), 1, parameter.name, folder)
    return HostImage.of_array(pixels, parameter, table.order, table.channel_type)


def _value(parameter: Parameter, given: Any) -> bytes:
    if isinstance(given, dict) or not parameter.dtype:
        data = bytes.fromhex(convert(given, _RawValue).bytes)
        if len(data) != (parameter.size or len(data)):
            raise ValueError(f"it takes {parameter.size} bytes")
        return data
    if isinstance(given, str):
        is_float = parameter.dtype.startswith("f")
        given = [float(word) if is_float else int(word, 0) for word in given.split(",")]
    numbers = given if isinstance(given, list) else [given]
    if len(numbers) != parameter.length:
        raise ValueError(f"expected {_form(parameter)}")
    pack, _ = conversion_for("", parameter, list, None)
    assert pack
    return bytes(pack(numbers))


def _spelled_out(text: str) -> dict[str, object]:
    maker, _, count = text.partition(":")
    if text.endswith(".npy"):
        return {"file": text}
    if maker not in ("zeros", "random", "range"):
        raise ValueError("expected random:COUNT, zeros:COUNT, range:COUNT or FILE.npy")
    return {maker: count.split("x")}


def _buffer(parameter: Parameter, table: _Contents, folder: Path) -> NDArray[Any]:
    dtype = np.dtype(parameter.dtype or "u1")
    if not parameter.dtype and table.file is None and table.zeros is None:
        raise ValueError("for this type, give zeros:COUNT or FILE.npy")
    array = _array(table, dtype, (parameter.size or 1) // dtype.itemsize, parameter.name, folder)
    is_raw = array.dtype.kind == "V" or array.dtype == np.uint8
    if parameter.dtype and not is_raw and array.real.dtype != dtype:
        raise ValueError(f"the file holds {array.dtype}")
    return array


def _array(
    table: _Contents, dtype: np.dtype[Any], each: int, name: str, folder: Path
) -> NDArray[Any]:
    """The array that `table` describes. One element is `each` numbers, as 4 for a `float4`."""
    makers = [key for key in _MAKERS if getattr(table, key) is not None]
    if len(makers) != 1:
        raise ValueError(f"give one of {', '.join(_MAKERS)}")
    for key, maker in (("value", "fill"), ("low", "random"), ("high", "random")):
        if getattr(table, key) is not None and maker not in makers:
            raise ValueError(f"'{key}' goes with '{maker}'")
    if table.file is not None:
        with (folder / table.file).open("rb") as file:
            loaded: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
        return loaded
    counts = getattr(table, makers[0])
    shape = (*map(_count, counts if isinstance(counts, list) else [counts]), *[each] * (each > 1))
    if prod(shape) * dtype.itemsize > _MOST_BYTES:
        raise ValueError(f"that is more than {_MOST_BYTES >> 30} GiB")
    if "zeros" in makers:
        return np.zeros(shape, dtype)
    kind: type[Any] = float if dtype.kind == "f" else int
    if "fill" in makers:
        if table.value is None:
            raise ValueError("'value' is missing")
        return np.full(shape, dtype.type(convert(table.value, kind, "value")))
    if "range" in makers:
        return np.arange(prod(shape)).astype(dtype).reshape(shape)
    random = np.random.default_rng(zlib.crc32(name.encode()))
    usual_high = 1 if kind is float else _RANDOM_INTEGERS
    low = convert(0 if table.low is None else table.low, kind, "low")
    high = convert(usual_high if table.high is None else table.high, kind, "high")
    values: NDArray[Any] = (
        random.uniform(low, high, shape).astype(dtype)
        if kind is float
        else random.integers(low, high, shape, dtype)
    )
    return values


def _count(given: object) -> int:
    count = int(given) if isinstance(given, str) and given.isdecimal() else given
    if type(count) is not int or not 0 < count < 1 << 63:
        raise ValueError("expected a positive count")
    return count

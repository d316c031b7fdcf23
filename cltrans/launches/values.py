"""Making a kernel's arguments from short descriptions. Their types come from its signature."""

import zlib
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cltrans.documents import Table, of_kind
from cltrans.errors import UsageError
from cltrans.launches.host import HostArgument, LocalBytes
from cltrans.launches.images import HostImage, HostSampler, channel_dtype
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan
from cltrans.runtime.binding import BAD_VALUE, treatment
from cltrans.suggest import unknown

_RANDOM_INTEGERS = 100  # they stay below this, so that they suit every integer type
_MAKERS = ("file", "random", "zeros", "range", "fill")
_MEMORY_KEYS = (*_MAKERS, "low", "high", "value", "same_as", "order", "channel_type")
_MOST_BYTES = 1 << 36
_SIDE_WORDS = (("w", "width", "cols", "columns", "nx"), ("h", "height", "rows", "ny"))


def host_arguments(
    plan: LaunchPlan, described: Mapping[str, Any], folder: Path | None
) -> list[HostArgument]:
    """`folder` is the launch file's, or None for the command line."""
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
    return list(made.values())


def example(parameter: Parameter, grid: tuple[int, ...], group: tuple[int, ...] | None) -> object:
    """A guess for a first draft."""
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
        table = Table({"filter": given} if isinstance(given, str) else given, vars(HostSampler()))
        return HostSampler(
            **{
                key: table.get(key, type(usual), usual)
                for key, usual in vars(HostSampler()).items()
            }
        )
    if parameter.kind not in ("buffer", "image"):
        return _value(parameter, given)
    if given == "null":
        return None
    table = Table(_spelled_out(given) if isinstance(given, str) else given, _MEMORY_KEYS)
    if other := table.optional("same_as", str):
        if not isinstance(
            earlier.get(other), HostImage if parameter.kind == "image" else np.ndarray
        ):
            raise ValueError(f"no earlier {parameter.kind} is called '{other}'")
        return earlier[other]
    if parameter.kind == "buffer":
        return _buffer(parameter, table, folder)
    channel_type = table.optional("channel_type", str)
    pixels = _array(table, channel_dtype(channel_type or "FLOAT"), 1, parameter.name, folder)
    return HostImage.of_array(pixels, parameter, table.optional("order", str), channel_type)


def _value(parameter: Parameter, given: Any) -> bytes:
    if isinstance(given, dict) or not parameter.dtype:
        data = bytes.fromhex(Table(given, ["bytes"]).get("bytes", str))
        if len(data) != (parameter.size or len(data)):
            raise ValueError(f"it takes {parameter.size} bytes")
        return data
    if isinstance(given, str):
        is_float = parameter.dtype.startswith("f")
        given = [float(word) if is_float else int(word, 0) for word in given.split(",")]
    numbers = given if isinstance(given, list) else [given]
    if len(numbers) != parameter.length:
        raise ValueError(f"expected {_form(parameter)}")
    pack, _ = treatment("", parameter, list, None)
    assert pack
    return bytes(pack(numbers))


def _spelled_out(text: str) -> dict[str, object]:
    maker, _, count = text.partition(":")
    if text.endswith(".npy"):
        return {"file": text}
    if maker not in ("zeros", "random", "range"):
        raise ValueError("expected random:COUNT, zeros:COUNT, range:COUNT or FILE.npy")
    return {maker: count.split("x")}


def _buffer(parameter: Parameter, table: Table, folder: Path) -> NDArray[Any]:
    dtype = np.dtype(parameter.dtype or "u1")
    if not parameter.dtype and "file" not in table and "zeros" not in table:
        raise ValueError("for this type, give zeros:COUNT or FILE.npy")
    array = _array(table, dtype, (parameter.size or 1) // dtype.itemsize, parameter.name, folder)
    is_raw = array.dtype.kind == "V" or array.dtype == np.uint8
    if parameter.dtype and not is_raw and array.real.dtype != dtype:
        raise ValueError(f"the file holds {array.dtype}")
    return array


def _array(table: Table, dtype: np.dtype[Any], each: int, name: str, folder: Path) -> NDArray[Any]:
    """`each` numbers make one element."""
    makers = [key for key in _MAKERS if key in table]
    if len(makers) != 1:
        raise ValueError(f"give one of {', '.join(_MAKERS)}")
    for key, maker in (("value", "fill"), ("low", "random"), ("high", "random")):
        if key in table and maker not in table:
            raise ValueError(f"'{key}' goes with '{maker}'")
    if "file" in table:
        with (folder / table.get("file", str)).open("rb") as file:
            loaded: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
        return loaded
    counts = table[makers[0]]
    shape = (*map(_count, counts if isinstance(counts, list) else [counts]), *[each] * (each > 1))
    if prod(shape) * dtype.itemsize > _MOST_BYTES:
        raise ValueError(f"that is more than {_MOST_BYTES >> 30} GiB")
    if "zeros" in table:
        return np.zeros(shape, dtype)
    kind: type[Any] = float if dtype.kind == "f" else int
    if "fill" in table:
        return np.full(shape, dtype.type(table.get("value", kind)))
    if "range" in table:
        return np.arange(prod(shape)).astype(dtype).reshape(shape)
    random = np.random.default_rng(zlib.crc32(name.encode()))
    low, high = (
        table.get("low", kind, 0),
        table.get("high", kind, 1 if kind is float else _RANDOM_INTEGERS),
    )
    values: NDArray[Any] = (
        random.uniform(low, high, shape).astype(dtype)
        if kind is float
        else random.integers(low, high, shape, dtype)
    )
    return values


def _count(given: object) -> int:
    count = int(given) if isinstance(given, str) and given.isdecimal() else given
    if isinstance(count, str) or not 0 < of_kind(count, int, "a count") < 1 << 63:
        raise ValueError("expected a positive count")
    return of_kind(count, int, "a count")

"""Making a kernel's arguments from short descriptions. Their types come from its signature."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl import cltypes

from cltrans.errors import UsageError
from cltrans.suggest import unknown
from cltrans.syntax import types as t
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.symbols import Variable

_RANDOM_INTEGERS = 100  # they stay below this, so that they suit every integer type


def make_arguments(parameters: Sequence[Variable], described: Mapping[str, str]) -> list[Any]:
    names = [parameter.name for parameter in parameters]
    if strays := [name for name in described if name not in names]:
        raise unknown("parameter", strays[0], names)
    if missing := [p for p in parameters if p.name not in described]:
        raise UsageError("give " + " ".join(f"--arg {p.name}={_form(p.type)}" for p in missing))
    random = np.random.default_rng(0)
    arguments = []
    for parameter in parameters:
        text = described[parameter.name]
        try:
            arguments.append(_argument(parameter.type, text, random))
        except (ValueError, OverflowError, OSError, EOFError, MemoryError) as error:
            kind = type_name(parameter.type)
            raise UsageError(f"{parameter.name}={text} does not suit '{kind}': {error}") from None
    return arguments


def _form(type_: t.Type) -> str:
    if isinstance(type_, t.Pointer):
        return "BYTES" if type_.space == "local" else "random:COUNT"
    return "NUMBER,..." if isinstance(type_, t.Vector) else "NUMBER"


def _dtype(type_: t.Type) -> np.dtype[Any]:
    element = t.element_of(type_)
    if element not in (*t.INTEGERS, *t.FLOATS) or not isinstance(element, t.Scalar):
        raise ValueError("use cltrans.compare from Python for this type")
    scalar: type[np.generic] = getattr(cltypes, element.name)
    return np.dtype(scalar)


def _argument(type_: t.Type, text: str, random: np.random.Generator) -> Any:
    if isinstance(type_, t.Pointer):
        if type_.space == "local":
            return cl.LocalMemory(_count(text))
        return _array(type_.target, text, random)
    dtype = _dtype(type_)
    numbers = [float(word) if dtype.kind == "f" else int(word, 0) for word in text.split(",")]
    if len(numbers) != (type_.length if isinstance(type_, t.Vector) else 1):
        raise ValueError(f"expected {_form(type_)}")
    if isinstance(type_, t.Vector):
        return np.array(numbers + [0] * (type_.length == 3), dtype).tobytes()
    return dtype.type(numbers[0])


def _array(target: t.Type, text: str, random: np.random.Generator) -> NDArray[Any]:
    if text.endswith(".npy"):
        array: NDArray[Any] = np.load(text, allow_pickle=False)
        if isinstance(target, t.Scalar | t.Vector) and array.dtype != _dtype(target):
            raise ValueError(f"the file holds {array.dtype}")
        return array
    dtype, (kind, _, count) = _dtype(target), text.partition(":")
    if kind not in ("zeros", "random"):
        raise ValueError("expected random:COUNT, zeros:COUNT or FILE.npy")
    length = _count(count) * (target.size or 0) // dtype.itemsize
    if kind == "zeros":
        return np.zeros(length, dtype)
    if dtype.kind == "f":
        return random.random(length).astype(dtype)
    return random.integers(0, _RANDOM_INTEGERS, length).astype(dtype)


def _count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise ValueError("expected a positive count")
    return int(text)

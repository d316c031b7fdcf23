"""One test: a source, how to transform it and how to launch its kernels. It is saved as JSON."""

import json
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pyopencl as cl
from harness import Part

NEEDED = "  // needed"
_FUNCTION = re.compile(r"\b((?:kernel|helper)\d+)\(")


@dataclass(frozen=True)
class Argument:
    """`data` is a buffer of random values, and `permutation` one of 0 .. length - 1.

    An `overlay` is `data` that a launch may lay over the argument before it.
    """

    kind: str  # one of those, local (`length` bytes), alias (of argument `length`) or scalar
    dtype: str = ""
    length: int = 0


@dataclass(frozen=True)
class Launch:
    grid: list[int]
    local: list[int] | None
    offset: list[int] | None
    scalars: list[float]
    seed: int  # of the buffers' contents
    overlap: int | None = None  # the byte at which an `overlay` starts in the buffer before it


@dataclass(frozen=True)
class Kernel:
    name: str
    arguments: list[Argument]
    launches: list[Launch]
    answers: list[list[list[int]]] | None = None  # the right buffers after each launch, if known


@dataclass(frozen=True)
class Case:
    """Kernels share a program because most of a small build is the driver's fixed cost."""

    source: str
    kernels: list[Kernel]
    passes: list[str] | None  # None is the standard passes
    target: str | None  # None is the device
    compute_units: int | None  # few make the automatic choices apply to small launches
    options: list[str]

    @property
    def reference(self):
        """The source with fixed sizes in place of those that only `pool` allows."""
        return re.sub(r"\[[^][]* /\* at most (\d+) \*/\]", r"[\1]", self.source)

    def only(self, *names):
        """The same, with these kernels and the functions that they call."""
        parts, wanted, kept = self.source.split("\n\n"), set(names), None
        while kept != (found := [p for p in parts if set(_FUNCTION.findall(p)[:1]) <= wanted]):
            kept = found
            wanted.update(*map(_FUNCTION.findall, kept))
        kernels = [kernel for kernel in self.kernels if kernel.name in names]
        return replace(self, source="\n\n".join(kept), kernels=kernels)

    def save(self, path: Path):
        """Writes `path`, and the source beside it."""
        fields = asdict(self)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".cl").write_text(fields.pop("source").rstrip() + "\n")
        path.write_text(json.dumps(fields) + "\n")

    @classmethod
    def load(cls, path: Path):
        fields = json.loads(path.with_suffix(".json").read_text())
        return cls.of(fields | {"source": path.with_suffix(".cl").read_text()})

    @classmethod
    def of(cls, fields):
        kernels = [
            Kernel(
                kernel["name"],
                [Argument(**each) for each in kernel["arguments"]],
                [Launch(**each) for each in kernel["launches"]],
                kernel.get("answers"),
            )
            for kernel in fields["kernels"]
        ]
        return cls(**fields | {"kernels": kernels})


def arguments(kernel, each):
    random, scalars, values = np.random.default_rng(each.seed), iter(each.scalars), []
    for argument in kernel.arguments:
        if argument.kind == "scalar":
            values.append(np.array(next(scalars)).astype(argument.dtype)[()])
        elif argument.kind == "local":
            values.append(cl.LocalMemory(argument.length))
        elif argument.kind == "alias":
            values.append(values[argument.length])
        elif argument.kind == "overlay" and each.overlap is not None:
            values.append(Part(values[-1], each.overlap) if each.overlap else values[-1])
        elif argument.kind == "permutation":
            values.append(random.permutation(argument.length).astype(argument.dtype))
        else:
            values.append(_data(random, np.dtype(argument.dtype), argument.length))
    return values


def _data(random, dtype, length):
    """Small values make comparisons go both ways, and extreme ones show overflow and sign."""
    small = random.integers(-3, 7, length).astype(dtype)
    if dtype.kind == "f":
        wide = (random.standard_normal(length) * 50).astype(dtype)
        extremes = [np.nan, np.inf, -np.inf, -0.0, np.finfo(dtype).max, np.finfo(dtype).tiny]
    else:
        wide = np.frombuffer(random.bytes(length * dtype.itemsize), dtype)
        extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0]
    draw = random.random(length)
    values, is_extreme = np.where(draw < 0.55, small, wide), draw >= 0.93
    values[is_extreme] = random.choice(np.array(extremes, dtype), length)[is_extreme]
    return values

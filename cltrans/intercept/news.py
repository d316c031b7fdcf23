"""What the server tells the command."""

from pathlib import Path
from typing import NamedTuple


class Hello(NamedTuple):
    """A process has loaded the layer."""


class Launched(NamedTuple):
    """A kernel that the program has launched, with what it was built from."""

    name: str
    origin: str  # source, binary, environment, or other
    source: str
    options: str
    folder: str  # the working folder of the build
    platform: str
    device: str
    driver: str


class Seen(NamedTuple):
    id: str
    kernel: Launched
    is_changed: bool


class Ran(NamedTuple):
    """New code has run in the kernel's place."""

    id: str


class LeftAlone(NamedTuple):
    """Something has failed, as opposed to a pass that sees no gain."""

    id: str
    reason: str


class Remark(NamedTuple):
    text: str


class Shape(NamedTuple):
    """The first launch of one shape."""

    id: str
    shape: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    global_offset: tuple[int, ...] | None
    values: dict[int, bytes]  # by position
    buffer_bytes: dict[int, int]
    steering: dict[str, int]  # the arguments that steer its loops

    @property
    def key(self) -> tuple[str, str]:
        return self.id, self.shape


class Saved(NamedTuple):
    id: str
    shape: str
    path: Path

    @property
    def key(self) -> tuple[str, str]:
        return self.id, self.shape

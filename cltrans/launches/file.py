"""The launch file: one kernel's grid and arguments in TOML. docs/formats.md describes it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import pyopencl as cl
import tomli_w
from msgspec import Meta

from cltrans.documents import Document, Text, convert_document, read_toml, within
from cltrans.errors import UsageError
from cltrans.frontend.options import option_words
from cltrans.frontend.unit import load
from cltrans.launches.values import example, host_arguments
from cltrans.pipeline import Result, plan_of
from cltrans.plan.variants import LaunchPlan
from cltrans.runtime.devices import default_queue
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.selection import Selection

_FORMAT, _VERSION = "cltrans-launch", 2
_GRIDS = ("global_size", "local_size", "global_offset")

Grid = tuple[int, ...] | None


class _File(Document):
    source: Text
    global_size: list[int] | int
    local_size: list[int] | int | None = None
    global_offset: list[int] | int | None = None
    kernel: Text | None = None
    options: list[Text] | Text = ""
    include_dirs: list[Text] = []
    tolerance: Annotated[float, Meta(ge=0, description="a number of at least 0")] | None = None
    arguments: dict[str, Any] = {}
    launches: int = 0  # these two only inform people who read the file
    seconds: float = 0


@dataclass(frozen=True)
class LaunchFile:
    """A launch as a file or a command line describes it.

    Its `arguments` are descriptions such as `"random:1024"`. `values` turns them into data, once
    the kernel's parameters are known.
    """

    source: Path
    kernel: str | None = None
    options: tuple[str, ...] = ()
    global_size: Grid = None
    local_size: Grid = None
    global_offset: Grid = None
    tolerance: float | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None  # None for one from the command line

    def plan_in(self, result: Result) -> LaunchPlan:
        if self.kernel is None and len(result.plans) != 1:
            raise UsageError(f"choose a kernel with -k from: {', '.join(result.plans) or 'none'}")
        return plan_of(result, self.kernel or next(iter(result.plans)))

    def on_device(self, queue: cl.CommandQueue | None = None) -> tuple[str, dict[str, Any]]:
        """The kernel's name, and the keywords that `compare` and `tune` share."""
        queue = queue or default_queue()
        source = SourceOnDevices(load(self.source), self.options, queue.context, [queue.device])
        plan = self.plan_in(source.transformed(Selection({})))
        if self.global_size is None:
            raise UsageError("give the grid with -g, or write a launch file with compare --draft")
        keys = (*_GRIDS, "options", "tolerance")
        return plan.kernel, {key: getattr(self, key) for key in keys} | {
            "args": self.values(plan),
            "queue": queue,
        }

    def values(self, plan: LaunchPlan) -> list[Any]:
        if self.path is None:
            return host_arguments(plan, self.arguments, None)
        with within(self.path):
            return host_arguments(plan, self.arguments, self.path.parent)


def read_launch(path: Path) -> LaunchFile:
    content = read_toml(path)
    with within(path):
        file = convert_document(content, _File, _FORMAT, _VERSION)
        given = file.options
        options = option_words(given.replace("\xa0", " ") if isinstance(given, str) else given)
        for folder in file.include_dirs:
            options += include_words(path.parent / folder)
        return LaunchFile(
            path.parent / file.source,
            file.kernel,
            tuple(options),
            _grid(file.global_size, "global_size", least=1),
            _grid(file.local_size, "local_size", least=1),
            _grid(file.global_offset, "global_offset", least=0),
            file.tolerance,
            file.arguments,
            path,
        )


def include_words(folder: Path) -> list[str]:
    return ["-I", f'"{folder}"' if " " in str(folder) else str(folder)]


def _grid(given: list[int] | int | None, key: str, least: int) -> Grid:
    if given is None:
        return None
    sizes = given if isinstance(given, list) else [given]
    if not 1 <= len(sizes) <= 3 or not all(least <= size < 1 << 63 for size in sizes):
        raise UsageError(f"{key} is one to three numbers of at least {least}")
    return tuple(sizes)


def launch_text(launch: LaunchFile, folder: Path, plan: LaunchPlan, heading: str) -> str:
    """The text of a launch file in `folder`. An argument that is not given gets a guess."""
    grid = launch.global_size or (1,)
    options, folders = split_folders(launch.options)
    head = {
        "format": _FORMAT,
        "version": 1,
        "source": _seen_from(folder, launch.source),
        "kernel": plan.kernel,
        "options": options or None,
        "include_dirs": [_seen_from(folder, each) for each in folders] or None,
        "global_size": grid,
        "local_size": launch.local_size,
        "global_offset": launch.global_offset,
        "tolerance": launch.tolerance,
    }
    lines = [f"# {heading}"]
    lines += [f"{key} = {_inline(value)}" for key, value in head.items() if value is not None]
    lines += ["", "[arguments]"]
    for each in plan.parameters:
        value = launch.arguments.get(each.name)
        given = _inline(example(each, grid, launch.local_size) if value is None else value)
        key = tomli_w.dumps({each.name: 0}).removesuffix(" = 0\n")
        lines.append(f"{key} = {given}  # {' '.join(each.type.split())}")
    return "\n".join(lines) + "\n"


def with_use(text: str, launches: int, seconds: float) -> str:
    """A `launch_text`, with how often a program made such a launch and how long they all took."""
    head, rest = text.split("\n\n[arguments]\n", 1)
    head = head.replace("\nversion = 1\n", f"\nversion = {_VERSION}\n", 1)
    return f"{head}\nlaunches = {launches}\nseconds = {seconds:.6f}\n\n[arguments]\n{rest}"


def _seen_from(folder: Path, path: Path) -> str:
    """A relative path, so that a project can be moved with its launch files."""
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _inline(value: object) -> str:
    """TOML on one line, where tomli-w would spread a list or a table over many."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").rstrip("\n")


def split_folders(options: tuple[str, ...]) -> tuple[list[str], list[Path]]:
    rest, folders, words = [], [], iter(options)
    for word in words:
        if word.startswith("-I"):
            folders.append(Path((word[2:].strip() or next(words, "")).strip('"')))
        else:
            rest.append(word)
    return rest, folders

"""Joining the command line, the project's configuration and a tuning file."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cltrans.errors import UsageError
from cltrans.frontend.unit import load
from cltrans.location import SourceFile, decode
from cltrans.pipeline import Result, pipelines, read
from cltrans.storage.config import nearest_config, read_config
from cltrans.storage.selection import Selection, select
from cltrans.storage.tuning_file import read_tuning
from cltrans.target.properties import NAMED_TARGETS, Target

STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Job:
    """One source, for one target."""

    file: SourceFile
    options: list[str]
    target: Target
    selection: Selection
    settings: list[Path]  # the files that steered it
    has_given_passes: bool
    tuned_device: str = ""  # if the target is that of a tuning file
    is_implied: bool = False  # nobody named its target

    def result(self) -> Result:
        return self.selection.apply(read(self.file, self.options, self.target), self.target)


@dataclass(frozen=True)
class Request:
    """What the command line says goes before the configuration."""

    passes: list[str] | None
    options: list[str]
    targets: Sequence[str]
    config: Path | None
    tuning: Path | None
    devices: Sequence[str]
    falls_back_on_standard_passes: bool
    is_auto: bool = False  # they are also for the kernels that a tuning file leaves out

    def jobs(self, source: Path, *, for_one: bool = True, for_header: bool = False) -> list[Job]:
        """`for_one` asks first for the job of an output that serves one target, such as `-o`."""
        settings = _Settings(self, _file(source))
        jobs = [settings.only_job()] if for_one else []
        jobs += settings.header_jobs() if for_header else []
        firsts = {(each.target, each.selection.device): each for each in reversed(jobs)}
        return [each for each in jobs if firsts[each.target, each.selection.device] is each]


class _Settings:
    """For one source."""

    def __init__(self, request: Request, file: SourceFile) -> None:
        self._request, self._file = request, file
        config = read_config(request.config) if request.config else nearest_config(file.path)
        tuning_path = request.tuning or (None if request.passes else config.tuning)
        self._tuning = read_tuning(tuning_path) if tuning_path else None
        self._tuned = self._tuning.targets if self._tuning else {}
        self._passes = pipelines(request.passes) if request.passes else config.passes
        devices = [*request.devices, *(x for x in request.targets if _is_device(x, self._tuned))]
        self._given = [each for each in request.targets if each not in devices]
        names = self._given or ([str(config.target)] if config.target else [])
        self._targets = [Target.of(each) for each in names]
        self._first = self._targets[0] if names else Target.of("gpu")
        self._devices = [_device_in(self._tuned, x, self._first) for x in devices if self._tuned]
        files = (Path(each) for each in names if each not in NAMED_TARGETS)
        self._files = [path for path in (config.path, tuning_path, *files) if path]

    def only_job(self) -> Job:
        if max(len(self._given), len(self._devices)) > 1:
            raise UsageError("only a header takes several targets; give --header alone")
        if not self._tuned:
            return self._job(self._first)
        device = self._devices[0] if self._devices else _device_in(self._tuned, None, self._first)
        return self._job(self._first, device) if self._given else self._tuned_job(device)

    def header_jobs(self) -> list[Job]:
        """For each device and target that was named, and for the other devices of their kinds."""
        named = [*self._targets, *(self._tuned[each] for each in self._devices)]
        kinds = ["gpu" if each.is_gpu else "cpu" for each in named] or ["gpu", "cpu"]
        return [
            *map(self._tuned_job, self._devices or self._tuned),
            *map(self._job, self._targets),
            *(replace(self._job(Target.of(each)), is_implied=True) for each in kinds),
        ]

    def _tuned_job(self, device: str) -> Job:
        return replace(self._job(self._tuned[device], device), tuned_device=device)

    def _job(self, target: Target, device: str = "") -> Job:
        """With the winners of `device`, if there is one."""
        request, is_untuned = self._request, bool(self._tuning and not device)
        standard_for = target if request.falls_back_on_standard_passes or is_untuned else None
        selection = select(self._passes, self._tuning, device, standard_for, request.is_auto)
        return Job(self._file, request.options, target, selection, self._files, bool(self._passes))


def _file(source: Path) -> SourceFile:
    if source != STANDARD_INPUT:
        return load(source)
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    return SourceFile("<stdin>", decode(sys.stdin.buffer.read()))


def _is_device(word: str, tuned: dict[str, Target]) -> bool:
    is_target = word in NAMED_TARGETS or os.path.isfile(word)  # noqa: PTH113
    return not is_target and any(word.lower() in each.lower() for each in tuned)


def _device_in(tuned: dict[str, Target], wanted: str | None, target: Target) -> str:
    names = [name for name in tuned if (wanted or "").lower() in name.lower()]
    if len(names) > 1:
        alike = [name for name in names if tuned[name].name == target.name]
        names = [wanted] if wanted and wanted in names else alike or names
    if len(names) != 1:
        raise UsageError(f"choose a device with --device from: {'; '.join(tuned)}")
    return names[0]

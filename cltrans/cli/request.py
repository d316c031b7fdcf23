"""Joining the command line, the project's configuration and a tuning file."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cltrans.errors import UsageError
from cltrans.frontend.unit import load
from cltrans.location import SourceFile, decode
from cltrans.pipeline import Result, pipelines, read
from cltrans.storage.config import nearest_config, read_config
from cltrans.storage.selection import Selection, select
from cltrans.storage.tuning_file import Tuning, read_tuning
from cltrans.target.properties import NAMED_TARGETS, Target

STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Job:
    """One source, for one target."""

    file: SourceFile
    options: list[str]
    target: Target
    selection: Selection
    tuned_device: str  # if the target is that of a tuning file
    settings: list[Path]  # the files that steered it
    has_given_passes: bool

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

    def jobs(self, source: Path, for_header: bool = False, needs_one: bool = True) -> list[Job]:
        """One for each target that was named. A header also serves other devices of their kinds.

        `needs_one` says that the first will be printed, and so must be the one that the user means.
        """
        file = _file(source)
        config = read_config(self.config) if self.config else nearest_config(file.path)
        tuning_path = self.tuning or (None if self.passes else config.tuning)
        tuning = read_tuning(tuning_path) if tuning_path else None
        asked, tuned = pipelines(self.passes) if self.passes else config.passes, tuning or Tuning()
        devices = [*self.devices, *(x for x in self.targets if _is_device(x, tuned))]
        given = [each for each in self.targets if each not in devices]
        names = given or ([str(config.target)] if config.target else [])
        if needs_one and max(len(given), len(devices)) > 1:
            raise UsageError("only a header takes several targets; give --header alone")
        files = [Path(each) for each in names if each not in NAMED_TARGETS]
        settings = [path for path in (config.path, tuning_path, *files) if path]

        def job(target: Target, device: str = "", is_its_own: bool = False) -> Job:
            is_standard = self.falls_back_on_standard_passes or bool(tuning and not device)
            own = tuning if device else None
            selection = select(asked, own, device, target if is_standard else None)
            return Job(
                file, self.options, target, selection, device * is_its_own, settings, bool(asked)
            )

        targets = [Target.of(each) for each in names]
        first = targets[0] if targets else Target.of("gpu")
        chosen = [_device_in(tuned, each, first) for each in devices if tuned.targets]
        jobs = []
        if needs_one and tuned.targets:
            device = chosen[0] if chosen else _device_in(tuned, None, first)
            jobs.append(job(first if given else tuned.targets[device], device, not given))
        elif needs_one:
            jobs.append(job(first))
        if for_header:
            kinds = [*targets, *(tuned.targets[each] for each in chosen)]
            others = ["gpu" if each.is_gpu else "cpu" for each in kinds] or ["gpu", "cpu"]
            jobs += [job(tuned.targets[each], each, True) for each in chosen or tuned.targets]
            jobs += map(job, [*targets, *map(Target.of, others)])
        return [*{(x.target, x.selection.device): x for x in jobs}.values()]


def _file(source: Path) -> SourceFile:
    if source != STANDARD_INPUT:
        return load(source)
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    return SourceFile("<stdin>", decode(sys.stdin.buffer.read()))


def _is_device(word: str, tuning: Tuning) -> bool:
    is_target = word in NAMED_TARGETS or os.path.isfile(word)  # noqa: PTH113
    return not is_target and any(word.lower() in each.lower() for each in tuning.targets)


def _device_in(tuning: Tuning, wanted: str | None, target: Target) -> str:
    names = [name for name in tuning.targets if (wanted or "").lower() in name.lower()]
    if len(names) > 1:
        alike = [name for name in names if tuning.targets[name].name == target.name]
        names = [wanted] if wanted and wanted in names else alike or names
    if len(names) != 1:
        raise UsageError(f"choose a device with --device from: {'; '.join(tuning.targets)}")
    return names[0]

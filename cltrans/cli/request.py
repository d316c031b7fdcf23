"""Joining the command line, the project's configuration and a tuning file."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cltrans.errors import UsageError
from cltrans.frontend.unit import load
from cltrans.location import SourceFile, decode
from cltrans.pipeline import Result, pipelines, read
from cltrans.storage.config import nearest_config, read_config
from cltrans.storage.selection import select
from cltrans.storage.tuning_file import Tuning, read_tuning
from cltrans.target.properties import NAMED_TARGETS, Target

STANDARD_INPUT = Path("-")


class Answer(NamedTuple):
    result: Result
    settings: list[Path]  # the files that steered it
    has_passes: bool


@dataclass(frozen=True)
class Request:
    """What the command line says goes before the configuration."""

    passes: list[str] | None
    options: list[str]
    target: str | None
    config: Path | None
    tuning: Path | None
    device: str | None
    falls_back_on_standard_passes: bool

    def answer(self, source: Path) -> Answer:
        is_piped = source == STANDARD_INPUT
        if is_piped and sys.stdin is None:
            raise UsageError("standard input is closed")
        file = SourceFile("<stdin>", decode(sys.stdin.buffer.read())) if is_piped else load(source)
        config = read_config(self.config) if self.config else nearest_config(file.path)
        named = self.target or config.target
        tuning_path = self.tuning or (None if self.passes else config.tuning)
        tuning = read_tuning(tuning_path) if tuning_path else None
        target, device = Target.of(named or "gpu"), ""
        if tuning and tuning.targets:
            device = _device_in(tuning, self.device, target)
            target = target if self.target else tuning.targets[device]
        asked = pipelines(self.passes) if self.passes else config.passes
        selection = select(
            asked, tuning, device, target if self.falls_back_on_standard_passes else None
        )
        target_file = Path(named) if named and named not in NAMED_TARGETS else None
        return Answer(
            selection.apply(read(file, self.options, target), target),
            [path for path in (config.path, tuning_path, target_file) if path],
            bool(selection.passes),
        )


def _device_in(tuning: Tuning, wanted: str | None, target: Target) -> str:
    names = [name for name in tuning.targets if (wanted or "").lower() in name.lower()]
    if len(names) > 1:
        alike = [name for name in names if tuning.targets[name].name == target.name]
        names = [wanted] if wanted and wanted in names else alike or names
    if len(names) != 1:
        raise UsageError(f"choose a device with --device from: {'; '.join(tuning.targets)}")
    return names[0]

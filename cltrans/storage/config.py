"""A project's choices, in `cltrans.toml` or under `[tool.cltrans]` in `pyproject.toml`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cltrans.documents import Document, Text, convert, convert_document, read_toml, within
from cltrans.errors import UsageError
from cltrans.pipeline import Pipelines, pipelines
from cltrans.target.properties import NAMED_TARGETS, Target

_FORMAT, _VERSION = "cltrans-config", 1
FILE_NAMES = _OWN, _SHARED = "cltrans.toml", "pyproject.toml"


class _File(Document):
    passes: list[Text] | None = None
    kernels: dict[str, Any] = {}  # a list of passes for each pattern
    target: Text | None = None
    tuning: Text | None = None


@dataclass(frozen=True)
class Config:
    """The settings, with paths resolved. None stands for one that the file leaves out."""

    path: Path | None = None
    passes: Pipelines | None = None
    target: str | Path | None = None
    tuning: Path | None = None


def nearest_config(source: Path | None) -> Config:
    """The first configuration in the source's folder or above. Text starts at the working one."""
    # The working folder may be gone, and a stranger's project above it may be private.
    with suppress(OSError):
        start = Path(os.path.abspath(source.parent if source else ""))  # noqa: PTH100 (keeps links)
        for folder in (start, *start.parents):
            for path in filter(os.path.isfile, (folder / _OWN, folder / _SHARED)):
                is_ours = path.name == _OWN or b"cltrans" in path.read_bytes()
                if is_ours and (content := _content(path)) is not None:
                    return _config(path, content)
    return Config()


def read_config(path: Path) -> Config:
    if (content := _content(path)) is None:
        raise UsageError(f"{path} has no [tool.cltrans]")
    return _config(path, content)


def _content(path: Path) -> Any:
    content = read_toml(path)
    if path.name != _SHARED:
        return content
    with within(path):
        return convert(content.get("tool", {}), dict[str, Any], "tool").get("cltrans")


def _config(path: Path, content: object) -> Config:
    with within(path):
        file = convert_document(content, _File, _FORMAT, _VERSION)
        specs = {key: convert(each, list[Text], key) for key, each in file.kernels.items()}
        if file.passes is not None:
            specs.setdefault("*", file.passes)
        name, tuning = file.target, file.tuning
        is_file = name and name not in NAMED_TARGETS and os.path.isfile(path.parent / name)  # noqa: PTH113
        target = path.parent / name if name and is_file else name
        Target.of(target or "gpu")
        chosen = pipelines(specs) if specs else None
        return Config(path, chosen, target, path.parent / tuning if tuning else None)

"""A project's choices, in `cltrans.toml` or under `[tool.cltrans]` in `pyproject.toml`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cltrans.documents import Table, of_kind, read_toml, within
from cltrans.errors import UsageError
from cltrans.pipeline import Pipelines, pipelines
from cltrans.target.properties import NAMED_TARGETS, Target

_FORMAT, _VERSION = "cltrans-config", 1
FILE_NAMES = _OWN, _SHARED = "cltrans.toml", "pyproject.toml"


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    passes: Pipelines | None = None
    target: str | Path | None = None
    tuning: Path | None = None


def nearest_config(source: Path | None) -> Config:
    """From the source's folder upwards, or from the working folder for text."""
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
        return of_kind(content.get("tool", {}), dict, "tool").get("cltrans")


def _config(path: Path, content: object) -> Config:
    with within(path):
        table = Table.of_format(
            content, _FORMAT, _VERSION, ("passes", "kernels", "target", "tuning")
        )
        patterns = table.get("kernels", dict, {})
        specs = {pattern: Table(patterns, patterns).each(pattern, str) for pattern in patterns}
        if "passes" in table:
            specs.setdefault("*", table.each("passes", str))
        name, tuning = table.optional("target", str), table.optional("tuning", str)
        is_file = name and name not in NAMED_TARGETS and os.path.isfile(path.parent / name)  # noqa: PTH113
        target = path.parent / name if name and is_file else name
        Target.of(target or "gpu")
        chosen = pipelines(specs) if specs else None
        return Config(path, chosen, target, path.parent / tuning if tuning else None)

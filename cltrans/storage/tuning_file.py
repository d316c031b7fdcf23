"""What `tune` found, in a file that can be committed. docs/formats.md describes it."""

import os
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from cltrans.documents import Document, Table, Text, convert_document, json_text, read_json, within
from cltrans.errors import UsageError
from cltrans.files import locked, require_writable, write_whole
from cltrans.frontend.narrowing import items_behind
from cltrans.frontend.unit import Unit
from cltrans.location import LINE_BREAK
from cltrans.passes.specs import as_transformation
from cltrans.plan.shapes import LaunchShape
from cltrans.target.file import target_data, target_fields
from cltrans.target.properties import Target

DEFAULT_NAME = "cltrans-tuning.json"
_FORMAT, _VERSION = "cltrans-tuning", 2


class _Result(Table):
    kernel: Text
    options: Text
    device: Text
    passes: list[Text]
    code: Text = ""
    source: Text = ""  # in a result of version 1, in the place of `code`
    work_items: int = 0
    steering: dict[str, int] = {}
    exact: bool = False
    file: Text = ""
    launch: Text = ""
    driver: Text = ""
    speedup: float = 1.0
    interval: list[float] = []


class _File(Document):
    devices: dict[str, Any]  # the contents of a target file for each
    results: list[_Result] = []


@dataclass(frozen=True)
class Key:
    """What a result was found for, with a digest of the kernel's `code` or of its `source`."""

    code: str
    source: str
    options: str
    device: str

    @classmethod
    def of(cls, unit: Unit, kernel: str, device: str) -> "Key":
        """With both digests. Paths and line endings do not count, so all checkouts agree."""
        origins = (each.origin for each in items_behind(unit.module, kernel) if each.origin)
        flags = sorted(unit.options.flags)
        code = _digest([*(token.text for each in origins for token in each.tokens), *flags])
        return cls(
            code, _source_digest(unit), " ".join([*unit.options.macro_words, *flags]), device
        )

    def changes(self, now: "Key") -> list[str]:
        """Empty while the result holds."""
        is_same = self.code == now.code if self.code else self.source == now.source
        has_other_options = self.options != now.options and not (self.code and is_same)
        told = {
            "another text of the source": not is_same and not (self.code and has_other_options),
            f"the options '{self.options}'": has_other_options,
            f"the device {self.device}": self.device != now.device,
        }
        return [text for text, differs in told.items() if differs]


@dataclass(frozen=True)
class Entry:
    """The passes that won for one kernel, on one shape of launch."""

    kernel: str
    key: Key
    passes: tuple[str, ...]
    shape: LaunchShape = field(default_factory=LaunchShape)
    exact: bool = False  # it was tuned with a tolerance of 0
    # The rest only informs people who read the file.
    file: str = ""
    launch: str = ""
    driver: str = ""
    speedup: float = 1.0
    interval: tuple[float, ...] = ()


@dataclass(frozen=True)
class Tuning:
    """The contents of a tuning file."""

    entries: tuple[Entry, ...] = ()
    targets: dict[str, Target] = field(default_factory=dict)  # by device

    @property
    def is_exact(self) -> bool:
        """Then the standard passes must keep every bit too, where they stand in for a winner."""
        return any(each.exact for each in self.entries)

    def winners(self, kernel: str, key: Key) -> list[Entry]:
        return [
            each for each in self.entries if each.kernel == kernel and not each.key.changes(key)
        ]

    def staleness(self, kernel: str, key: Key) -> str | None:
        """What has changed, if the kernel has results and none of them holds."""
        changes = [each.key.changes(key) for each in self.entries if each.kernel == kernel]
        fewest = min(changes, key=len, default=None)
        return f"'{kernel}' was tuned for {' and '.join(fewest)}" if fewest else None

    def with_entry(self, entry: Entry, target: Target) -> "Tuning":
        """With `entry`, which replaces any for such a launch or for older code of its file."""

        def is_replaced(old: Entry) -> bool:
            if not old.key.changes(entry.key):
                return old.shape.is_like(entry.shape)
            is_same_build = (old.key.options, old.key.device) == (
                entry.key.options,
                entry.key.device,
            )
            return is_same_build and bool(entry.file) and old.file == entry.file

        entries = [x for x in self.entries if x.kernel != entry.kernel or not is_replaced(x)]
        entries.append(
            replace(entry, key=replace(entry.key, source="")) if entry.key.code else entry
        )
        entries.sort(
            key=lambda each: (each.kernel, each.file, *vars(each.key).values(), each.shape)
        )
        return Tuning(tuple(entries), self.targets | {entry.key.device: target})


def _source_digest(unit: Unit) -> str:
    file, headers = unit.files
    texts = [file.text, *filter(None, headers.values())]
    return _digest(LINE_BREAK.sub("\n", text.removeprefix("\ufeff")) for text in texts)


def _digest(texts: Iterable[str]) -> str:
    return sha256("\0".join(texts).encode("utf-8", "surrogatepass")).hexdigest()[:32]


def read_tuning(path: str | os.PathLike[str]) -> Tuning:
    content = read_json(Path(path))
    with within(path):
        file = convert_document(content, _File, _FORMAT, _VERSION)
        targets, entries = {}, []
        for name, data in file.devices.items():
            with within(f"the device {name}"):
                targets[name] = Target(**target_fields(data))
        for number, row in enumerate(file.results):
            with within(f"results[{number}]"):
                entries.append(_entry(row, targets))
        return Tuning(tuple(entries), targets)


def _entry(row: _Result, devices: Collection[str]) -> Entry:
    if row.device not in devices:
        raise UsageError(f"'devices' does not describe {row.device!r}")
    if not (row.code or row.source):
        raise UsageError("it has no 'code'")
    key = Key(row.code, row.source, row.options, row.device)
    passes = tuple(str(as_transformation(spec)) for spec in row.passes)
    shape = LaunchShape(row.work_items, tuple(row.steering.items()))
    about = row.file, row.launch, row.driver, row.speedup, tuple(row.interval)
    return Entry(row.kernel, key, passes, shape, row.exact, *about)


def existing_tuning(path: Path) -> Tuning:
    """Read a file that is about to be added to, and make sure that it can be written."""
    require_writable(path)
    return read_tuning(path) if os.path.exists(path) else Tuning()  # noqa: PTH110


def add_to_file(path: Path, entry: Entry, target: Target) -> None:
    """Add a result. Several processes may do so at once."""
    require_writable(path)  # the lock would make a missing folder
    with locked(path):
        write_whole(path, _text(existing_tuning(path).with_entry(entry, target)).encode())


def _text(tuning: Tuning) -> str:
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "results": [_row(each) for each in tuning.entries],
        "devices": {name: target_data(each) for name, each in tuning.targets.items()},
    }
    return json_text(content)


def _row(entry: Entry) -> dict[str, Any]:
    row, shape = asdict(entry), entry.shape
    key = {name: text for name, text in row.pop("key").items() if text or name == "options"}
    del row["shape"]
    if not entry.exact:
        del row["exact"]
    launch = {"work_items": shape.work_items, "steering": dict(shape.steering)}
    return {"kernel": row.pop("kernel"), **key, **(launch if shape.work_items else {}), **row}

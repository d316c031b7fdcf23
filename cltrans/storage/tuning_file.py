"""What `tune` found, in a file that can be committed. docs/formats.md describes it."""

import os
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from cltrans.documents import Document, Table, Text, convert_document, json_text, read_json, within
from cltrans.errors import UsageError
from cltrans.files import locked, require_writable, write_whole
from cltrans.frontend.unit import Unit
from cltrans.location import LINE_BREAK
from cltrans.passes.specs import as_transformation
from cltrans.target.file import target_data, target_fields
from cltrans.target.properties import Target

DEFAULT_NAME = "cltrans-tuning.json"
_FORMAT, _VERSION = "cltrans-tuning", 1


class _Result(Table):
    kernel: Text
    source: Text
    options: Text
    device: Text
    passes: list[Text]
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
    """The source, build options and device for which a tuning result is valid."""

    source: str  # a digest of the text and of its headers
    options: str
    device: str

    @classmethod
    def of(cls, unit: Unit, device: str) -> "Key":
        """Paths and line endings are left out, so that another checkout gives the same key."""
        texts = [unit.file.text, *filter(None, unit.preprocessed.headers.values())]
        whole = "\0".join(LINE_BREAK.sub("\n", text.removeprefix("\ufeff")) for text in texts)
        digest = sha256(whole.encode("utf-8", "surrogatepass")).hexdigest()
        options = " ".join([*unit.options.macro_words, *sorted(unit.options.flags)])
        return cls(digest[:32], options, device)


@dataclass(frozen=True)
class Entry:
    """The passes that won for one kernel."""

    kernel: str
    key: Key
    passes: tuple[str, ...]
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

    def entry(self, kernel: str, key: Key) -> Entry | None:
        return next((e for e in self.entries if (e.kernel, e.key) == (kernel, key)), None)

    def winners(self, key: Key) -> dict[str, tuple[str, ...]]:
        return {each.kernel: each.passes for each in self.entries if each.key == key}

    def staleness(self, key: Key, kernels: Collection[str]) -> list[str]:
        """For each kernel that has results, but none for this key: what has changed."""
        complaints = []
        for kernel in (name for name in kernels if name not in self.winners(key)):
            changes = [_changes(each.key, key) for each in self.entries if each.kernel == kernel]
            if changes:
                fewest = min(changes, key=len)
                complaints.append(f"'{kernel}' was tuned for {' and '.join(fewest)}")
        return complaints

    def with_entry(self, entry: Entry, target: Target) -> "Tuning":
        """A copy with `entry`, which replaces any for its key or an older text of its file."""

        def is_replaced(old: Entry) -> bool:
            is_same_file = bool(entry.file) and old.file == entry.file
            key = replace(old.key, source=entry.key.source) if is_same_file else old.key
            return (old.kernel, key) == (entry.kernel, entry.key)

        entries = [*(each for each in self.entries if not is_replaced(each)), entry]
        entries.sort(key=lambda each: (each.kernel, each.file, *vars(each.key).values()))
        return Tuning(tuple(entries), self.targets | {entry.key.device: target})


def _changes(old: Key, new: Key) -> list[str]:
    told = {
        "another text of the source": old.source != new.source,
        f"the options '{old.options}'": old.options != new.options,
        f"the device {old.device}": old.device != new.device,
    }
    return [text for text, differs in told.items() if differs]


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
    key = Key(row.source, row.options, row.device)
    passes = tuple(str(as_transformation(spec)) for spec in row.passes)
    return Entry(
        row.kernel, key, passes, row.file, row.launch, row.driver, row.speedup, tuple(row.interval)
    )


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
    results = [asdict(each) for each in tuning.entries]
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "results": [{"kernel": row.pop("kernel"), **row.pop("key"), **row} for row in results],
        "devices": {name: target_data(each) for name, each in tuning.targets.items()},
    }
    return json_text(content)

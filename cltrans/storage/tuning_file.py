"""What `tune` found, in a file that can be committed. docs/formats.md describes it."""

import os
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from hashlib import sha256
from pathlib import Path

from cltrans.documents import Table, json_text, read_json, within
from cltrans.errors import UsageError
from cltrans.files import locked, require_writable, write_whole
from cltrans.frontend.unit import Unit
from cltrans.location import LINE_BREAK
from cltrans.passes.specs import as_transformation
from cltrans.target.file import target_data, target_fields
from cltrans.target.properties import Target

DEFAULT_NAME = "cltrans-tuning.json"
_FORMAT, _VERSION = "cltrans-tuning", 1


@dataclass(frozen=True)
class Key:
    """What a result holds for."""

    source: str  # a digest of the text and of its headers
    options: str
    device: str

    @classmethod
    def of(cls, unit: Unit, device: str) -> "Key":
        """The same on another machine: no path counts, nor how a checkout ends its lines."""
        texts = [unit.file.text, *filter(None, unit.preprocessed.headers.values())]
        whole = "\0".join(LINE_BREAK.sub("\n", text.removeprefix("\ufeff")) for text in texts)
        digest = sha256(whole.encode("utf-8", "surrogatepass")).hexdigest()
        options = " ".join([*unit.options.macro_words, *sorted(unit.options.flags)])
        return cls(digest[:32], options, device)


@dataclass(frozen=True)
class Entry:
    kernel: str
    key: Key
    passes: tuple[str, ...]
    # The rest is for readers.
    file: str = ""
    launch: str = ""
    driver: str = ""
    speedup: float = 1.0
    interval: tuple[float, ...] = ()


@dataclass(frozen=True)
class Tuning:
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
        """It takes the place of one for the same key, or for an older text of the same file."""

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
        table = Table.of_format(content, _FORMAT, _VERSION, ("results", "devices"))
        targets = {
            name: Target(**target_fields(data)) for name, data in table.get("devices", dict).items()
        }
        return Tuning(tuple(_entries(table.each("results", dict), targets)), targets)


def _entries(results: list[dict[str, object]], devices: Collection[str]) -> Iterable[Entry]:
    keys = [each.name for kind in (Key, Entry) for each in fields(kind) if each.name != "key"]
    for number, data in enumerate(results, 1):
        with within(f"result {number}"):
            row = Table(data, keys)
            key = Key(*(row.get(each.name, str) for each in fields(Key)))
            if key.device not in devices:
                raise UsageError(f"'devices' does not describe {key.device!r}")
            row.require("passes")
            yield Entry(
                row.get("kernel", str),
                key,
                tuple(str(as_transformation(spec)) for spec in row.each("passes", str)),
                row.get("file", str, ""),
                row.get("launch", str, ""),
                row.get("driver", str, ""),
                row.get("speedup", float, 1.0),
                tuple(row.each("interval", float)),
            )


def existing_tuning(path: Path) -> Tuning:
    """Read a file that is about to be added to, and make sure that it can be written."""
    require_writable(path)
    return read_tuning(path) if os.path.exists(path) else Tuning()  # noqa: PTH110


def add_to_file(path: Path, entry: Entry, target: Target) -> None:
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

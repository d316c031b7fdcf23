"""The TOML and JSON that users keep."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from cltrans.errors import UsageError
from cltrans.suggest import unknown

T = TypeVar("T")
_PLAIN_LIST = re.compile(r"\[\n(?:.*[^\n\[{]\n)+? *\]")
_REQUIRED: Any = object()
_KINDS = {str: "a string", int: "a whole number", float: "a number", bool: "true or false",
          list: "a list", dict: "a table"}  # fmt: skip


def json_text(content: object) -> str:
    """With each innermost list on one line, as people would write it."""
    text = json.dumps(content, indent=2)
    return _PLAIN_LIST.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def read_json(path: Path) -> Any:
    return _read(path, "JSON", json.loads)


def read_toml(path: Path) -> Any:
    return _read(path, "UTF-8 TOML", lambda data: tomllib.loads(data.decode("utf-8-sig")))


def _read(path: Path, language: str, parse: Callable[[bytes], object]) -> object:
    try:
        content = parse(path.read_bytes())
        repr(content)  # refuses a number too long to quote, which TOML's hexadecimals can be
        return content
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not {language}: {error}") from None


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put a file or a key before each complaint."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"in {place}: {error}") from None


class Table:
    """A TOML table or JSON object with known keys, whose values are checked as they are taken."""

    def __init__(self, content: object, keys: Collection[str]) -> None:
        self._content: dict[str, Any] = of_kind(content, dict, "this")
        if strays := [key for key in self._content if key not in keys]:
            raise unknown("key", strays[0], keys)

    @classmethod
    def of_format(cls, content: object, name: str, version: int, keys: Collection[str]) -> "Table":
        """The version comes first, since a later one may have other keys."""
        if not isinstance(content, dict) or content.get("format", name) != name:
            raise UsageError(f"this is no {name} file")
        if (found := content.get("version", version)) != version:
            raise UsageError(f"this cltrans reads version {version}, not {found!r:.40}")
        return cls(content, ("format", "version", *keys))

    def __contains__(self, key: str) -> bool:
        return self._content.get(key) is not None

    def __getitem__(self, key: str) -> Any:
        return self.get(key, object)

    def get(self, key: str, kind: type[T], default: T = _REQUIRED) -> T:
        if key in self:
            return of_kind(self._content[key], kind, key)
        if default is _REQUIRED:
            raise UsageError(f"'{key}' is missing")
        return default

    def require(self, key: str) -> None:
        self.get(key, object)

    def optional(self, key: str, kind: type[T]) -> T | None:
        return self.get(key, kind) if key in self else None

    def each(self, key: str, kind: type[T]) -> list[T]:
        return [of_kind(item, kind, f"each of {key}") for item in self.get(key, list, [])]


def of_kind(value: Any, kind: type[T], what: str) -> T:
    if kind is float and type(value) is int and abs(value) < 1 << 64:
        value = float(value)
    if kind is not object and type(value) is not kind:
        shown = _KINDS[type(value)] if isinstance(value, list | dict) else f"{value!r:.40}"
        raise UsageError(f"{what} must be {_KINDS[kind]}, not {shown}")
    if isinstance(value, str) and "\0" in value:
        raise UsageError(f"{what} holds a null character")
    checked: T = value
    return checked

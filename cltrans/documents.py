"""Reading the TOML and JSON files that users keep, with errors that say what to change.

Each format is a set of `Table` classes. msgspec checks a file against them:

    class Settings(Document):
        size: Annotated[int, Meta(ge=1, description="a positive number")] = 1

    convert_document(read_toml(path), Settings, "cltrans-settings", 1)

For `size = 0`, that raises a `UsageError`: "size must be a positive number, not 0".
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import inspect

from cltrans.errors import UsageError
from cltrans.suggest import unknown

T = TypeVar("T")
Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]  # no path or option can hold a null

_INNERMOST_LIST = re.compile(r"\[\n(?:.*[^\n\[{]\n)+? *\]")
_TYPE_NAMES: dict[type, str] = {
    inspect.StrType: "a string",
    inspect.IntType: "a whole number",
    inspect.FloatType: "a number",
    inspect.BoolType: "true or false",
    inspect.ListType: "a list",
    inspect.DictType: "a table",
    inspect.StructType: "a table",
}


class Table(msgspec.Struct, forbid_unknown_fields=True):
    """A TOML table or a JSON object. A key that is no field is an error."""


class Document(Table, kw_only=True):
    """A whole file."""

    format: str = ""
    version: float = 1


def json_text(content: object) -> str:
    """Indented JSON with each innermost list on one line, as people would write it."""
    text = json.dumps(content, indent=2)
    return _INNERMOST_LIST.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def read_json(path: Path) -> Any:
    """A key whose value is null counts as left out."""

    def without_nulls(table: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in table.items() if value is not None}

    return _read(path, "JSON", lambda data: json.loads(data, object_hook=without_nulls))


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
    """Start the message of any `UsageError` with "in PLACE:"."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"in {place}: {error}") from None


def convert_document(content: object, schema: type[T], name: str, newest: int) -> T:
    """`convert` for a whole file in the format `name`, of any version up to `newest`."""
    if not isinstance(content, dict) or content.get("format", name) != name:
        raise UsageError(f"this is no {name} file")
    # Checked first, since a later version may have other keys.
    if (found := content.get("version", 1)) not in range(1, newest + 1):
        raise UsageError(f"this cltrans reads version {newest}, not {found!r:.40}")
    return convert(content, schema)


def convert(content: object, schema: type[T], name: str = "") -> T:
    """Check parsed TOML or JSON, and give it as a `schema`. `name` is what errors call it.

    msgspec does not say under which key of a `dict` an error lies. So declare one as
    `dict[str, Any]`, and convert its values one by one.
    """
    try:
        return msgspec.convert(content, schema)
    except msgspec.ValidationError as error:
        raise _explained(str(error), content, inspect.type_info(schema), name) from None
    except UnicodeError as error:
        raise UsageError(f"a key or a name is not valid Unicode: {error}") from None


def _explained(message: str, value: Any, expected: inspect.Type, name: str) -> UsageError:
    """Reword msgspec's "Expected `array`, got `str` - at `$.a[0]`" for the file's author."""
    at = re.search(r" - at `\$((?:\.\w+|\[\d+\])+)`$", message)
    path = at[1] if at else ""
    for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        for each in _alternatives(expected):
            if key in (fields := _fields(each)) and isinstance(value, dict):
                value, expected = value[key], fields[key].type
            elif index and isinstance(each, inspect.ListType):
                value, expected = value[int(index)], each.item_type
    place, alternatives = (name + path).lstrip("."), _alternatives(expected)
    prefix = f"in {place}: " if place else ""
    for each in alternatives:
        if isinstance(value, dict) and (fields := _fields(each)):
            if strays := [key for key in value if key not in fields]:
                return UsageError(f"{prefix}{unknown('key', strays[0], fields)}")
            if missing := [key for key, f in fields.items() if f.required and key not in value]:
                return UsageError(f"{prefix}'{missing[0]}' is missing")
        if isinstance(value, str) and isinstance(each, inspect.LiteralType):
            return UsageError(f"{prefix}{unknown('value', value, map(str, each.values))}")
    if isinstance(value, str) and "\0" in value:
        return UsageError(f"{place or 'this'} holds a null character")
    is_table = isinstance(value, dict)
    shown = "a table" if is_table else f"{json.dumps(value, default=str, ensure_ascii=False):.40}"
    return UsageError(f"{place or 'this'} must be {_described(expected)}, not {shown}")


def _alternatives(expected: inspect.Type) -> list[inspect.Type]:
    if isinstance(expected, inspect.Metadata):
        return _alternatives(expected.type)
    if isinstance(expected, inspect.UnionType):
        return [inner for each in expected.types for inner in _alternatives(each)]
    return [expected]


def _fields(expected: inspect.Type) -> dict[str, inspect.Field]:
    fields = expected.fields if isinstance(expected, inspect.StructType) else ()
    return {each.encode_name: each for each in fields}


def _described(expected: inspect.Type) -> str:
    if isinstance(expected, inspect.Metadata):
        return (expected.extra_json_schema or {}).get("description") or _described(expected.type)
    if isinstance(expected, inspect.UnionType):
        return " or ".join(filter(None, map(_described, expected.types)))
    if isinstance(expected, inspect.LiteralType):
        return f"one of {', '.join(map(str, expected.values))}"
    return _TYPE_NAMES.get(type(expected), "")

"""Damaging JSON and TOML so that they still parse: wrong types, keys, sizes and depths."""

import json
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any

from mutation.text import ANY_TEXT, decoded, encoded


class Verbatim(str):
    """Text that goes into the document as it is."""


_VALUES = [
    *(None, True, False, 0, 1, -1, 3, 2**31, 2**63, -(2**64), 10**400, 0.5, 1.0, 1e308),
    *("", " ", "x", "0", "a\nb", "\0", "é", "x" * 5000, "*", "[", "a:b=c", "\\"),
    *([], [[]], [0], [-1], ["x"], [1, "x"], [1] * 50, [{}], {}, {"": {}}, {"value": []}),
    Verbatim("9" * 5000),
    *(Verbatim("[" * depth + "]" * depth) for depth in (50, 450, 900, 100_000)),
]
_JSON_VALUES = [
    *map(Verbatim, ("NaN", "-Infinity", "1e999", r'"\ud800"')),
    *(Verbatim('{"a":' * depth + "0" + "}" * depth) for depth in (900, 100_000)),
]
_TOML_VALUES = [
    *map(Verbatim, ("nan", "-inf", "1979-05-27", "07:32:00", "0x" + "f" * 5000)),
    *(Verbatim("{a=" * depth + "0" + "}" * depth) for depth in (300, 100_000)),
    Verbatim("{" + "a." * 1500 + "a=0}"),
]


def _slots(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each container, with each of its keys or positions."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key])


def _damaged(document: Any, rng: Random, values: list[Any]) -> Any:
    root = [document]
    slots = list(_slots(root))
    (holder, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
    kind = rng.random()
    if kind < 0.6:
        holder[key] = rng.choice(values)
    elif kind < 0.8 or holder is root:
        copy = json.loads(json.dumps(other[other_key], default=str))
        holder[key] = rng.choice([[holder[key]], {"value": holder[key]}, str(holder[key]), copy])
    else:
        value = holder.pop(key)
        if isinstance(holder, dict) and kind < 0.9:
            holder[rng.choice([key[:-1], key.upper(), "", "\0", str(other_key)])] = value
    return root[0]


def _written(value: Any, pair: str) -> str:
    if isinstance(value, dict):
        pairs = (json.dumps(key) + pair + _written(each, pair) for key, each in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_written(each, pair) for each in value) + "]"
    return value if isinstance(value, Verbatim) else json.dumps(value, default=str)


def _as_toml(document: Any) -> str:
    table = document if isinstance(document, dict) else {"value": document}
    return "".join(f"{json.dumps(key)} = {_written(each, ' = ')}\n" for key, each in table.items())


def _change_value(
    load: Callable[[str], Any], dump: Callable[[Any], str], own: list[Any], data: bytes, rng: Random
) -> bytes:
    try:
        return encoded(dump(_damaged(load(decoded(data)), rng, [*_VALUES, *own])))
    except (ValueError, RecursionError):  # an earlier mutation has broken it
        return data


change_json = partial(_change_value, json.loads, partial(_written, pair=": "), _JSON_VALUES)
change_toml = partial(_change_value, tomllib.loads, _as_toml, _TOML_VALUES)
JSON = (*ANY_TEXT, *[change_json] * 8)
TOML = (*ANY_TEXT, *[change_toml] * 8)

"""The file that describes a device to a machine with no driver."""

import json
import re
from collections.abc import Container
from pathlib import Path
from typing import Any, Protocol

from cltrans.documents import (
    Document,
    Table,
    convert,
    convert_document,
    json_text,
    read_json,
    within,
)
from cltrans.errors import UsageError
from cltrans.suggest import unknown
from cltrans.target.unit_costs import NAMES, UnitCosts

_FORMAT, _VERSION = "cltrans-target", 2
_POWERS = [1 << n for n in range(11)]
_SIZES = range(1, 1 << 63)
# Each property's type and values.
PROPERTIES: dict[str, tuple[type, Container[Any], str]] = {
    "is_gpu": (bool, (True, False), "true or false"),
    "compute_units": (int, range(1, 1 << 20), "a positive number"),
    "simd_width": (int, _POWERS[:9], "a power of two up to 256"),
    "banks": (int, (0, *_POWERS[:9]), "0 or a power of two up to 256"),
    "bank_bytes": (int, _POWERS[:5], "a power of two up to 16"),
    "local_memory_kind": (str, ("dedicated", "global"), '"dedicated" or "global"'),
    "local_memory_bytes": (int, range(1 << 63), "a number of bytes"),
    "local_memory_per_unit": (int, range(1 << 63), "a number of bytes"),
    "preferred_vector_bits": (int, range(1 << 16), "a number of bits"),
    "native_vector_bits": (int, _POWERS[6:], "a power of two from 64 to 1024"),
    "max_vector_bits": (int, _POWERS[6:], "a power of two from 64 to 1024"),
    "vectorizes_itself": (bool, (True, False), "true or false"),
    "keeps_loops_scalar": (bool, (True, False), "true or false"),
    "address_bits": (int, (32, 64), "32 or 64"),
    "max_group_size": (int, _SIZES, "a positive number"),
    "max_buffer_bytes": (int, _SIZES, "a positive number"),
}


class _Property(Table, forbid_unknown_fields=False):
    value: Any
    source: Any = "the user"


class _File(Document):
    name: str
    properties: dict[str, Any]  # each a `_Property`, or its value alone
    macros: dict[str, Any] | None = None
    unit_costs: dict[str, Any] | None = None


class _Target(Protocol):
    """What a file holds of a `Target`, beside its `PROPERTIES`."""

    @property
    def name(self) -> str: ...
    @property
    def macros(self) -> tuple[tuple[str, str], ...]: ...
    @property
    def unit_costs(self) -> UnitCosts: ...
    def source(self, key: str) -> str: ...


def target_text(target: _Target) -> str:
    return json_text(target_data(target))


def target_data(target: _Target) -> dict[str, Any]:
    properties = {
        key: {"value": getattr(target, key), "source": target.source(key)} for key in PROPERTIES
    }
    if not properties["keeps_loops_scalar"]["value"]:
        del properties["keeps_loops_scalar"]  # version 1 lacks it
    content = {"name": target.name, "properties": properties, "macros": dict(target.macros)}
    costs = {"unit_costs": dict(target.unit_costs)} if target.unit_costs else {}
    version = _VERSION if costs or "keeps_loops_scalar" in properties else 1
    return {"format": _FORMAT, "version": version, **content, **costs}


def read_target(path: Path) -> dict[str, Any]:
    """The fields of the `Target`."""
    content = read_json(path)
    with within(f"the target {path}"):
        return target_fields(content)


def target_fields(content: object) -> dict[str, Any]:
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise UsageError("this is no target file; write one with cltrans characterize -o FILE")
    file = convert_document(content, _File, _FORMAT, _VERSION)
    if "is_gpu" not in file.properties:
        raise UsageError("in properties: 'is_gpu' is missing")
    fields: dict[str, Any] = {"name": file.name, "sources": ()}
    for key, given in file.properties.items():
        if key not in PROPERTIES:
            raise unknown("property", key, PROPERTIES)
        entry = convert(given, _Property, key) if isinstance(given, dict) else _Property(given)
        kind, allowed, wanted = PROPERTIES[key]
        fields[key] = value = entry.value
        if type(value) is not kind or value not in allowed:
            raise UsageError(f"{key} is {wanted}, not {json.dumps(value)}")
        fields["sources"] += ((key, str(entry.source)),)
    if file.macros is not None:
        fields["macros"] = _macros(file.macros)
    if file.unit_costs:
        fields["unit_costs"] = _unit_costs(file.unit_costs)
        fields["sources"] += (("unit_costs", "the file"),)
    return fields


def _unit_costs(given: dict[str, Any]) -> UnitCosts:
    if set(given) != set(NAMES):
        raise UsageError(f"unit_costs must have just these keys: {', '.join(NAMES)}")
    costs = tuple((name, convert(given[name], float, f"unit_costs.{name}")) for name in NAMES)
    for name, value in costs:
        if not 1e-9 < value < 1e15:
            raise UsageError(f"unit_costs.{name} is a time in picoseconds, not {value}")
    return costs


def _macros(given: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    macros = {name: convert(value, str, f"macros.{name}") for name, value in given.items()}
    for name, value in macros.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or not value.isprintable():
            raise UsageError(f"{json.dumps(name)} is not a macro with a value of one line")
    return tuple(macros.items())

"""Finding passes by name, and reading spec strings such as `widen:width=8`."""

import re
import types
import typing
from dataclasses import MISSING, fields

from cltrans.errors import UsageError
from cltrans.passes.registry import registered
from cltrans.passes.transformation import Transformation
from cltrans.suggest import unknown

_TRUTH = {"true": True, "false": False, "1": True, "0": False}


def as_transformation(spec: Transformation | str) -> Transformation:
    if isinstance(spec, Transformation):
        if not hasattr(spec, "name"):
            raise UsageError(f"the pass {type(spec).__name__} needs a `name`")
        return spec
    if not isinstance(spec, str):
        raise UsageError(f"a pass is a Transformation object or a spec string, not {spec!r}")
    name, _, listed = (part.strip() for part in spec.partition(":"))
    if name not in registered():
        name = name.removeprefix("cltrans.")
    if name not in registered() and {*re.split(r"[ ,+]+", name)} <= registered().keys():
        raise UsageError(f"'{spec}' is several passes; give a list, or -p for each")
    if name not in registered():
        raise unknown("pass", name, registered())
    kind: type[Transformation] = registered()[name].load()
    known, hints = {field.name: field for field in fields(kind)}, typing.get_type_hints(kind)
    known.pop(kind.open_options, None)
    options: dict[str, object] = {}
    for setting in filter(str.strip, listed.split(",")):
        key, equals, text = (part.strip() for part in setting.partition("="))
        if key not in known and kind.open_options and equals:
            hints[key] = int | float
        elif key not in known and known and not equals and key[:1].isdigit():
            raise UsageError(f"in '{spec}', name the option, as in {next(iter(known))}={key}")
        elif key not in known and not kind.open_options:
            raise unknown(f"option of {name}", key, known)
        if not equals or key in options:
            raise UsageError(f"in '{spec}', give {key} once, as {key}=VALUE")
        options[key] = _value(text, hints[key], f"{name}:{key}")
    for key, field in known.items():
        if key not in options and field.default is field.default_factory is MISSING:
            raise UsageError(f"the pass {name} needs the option {key}")
    if kind.open_options:
        others = {key: options.pop(key) for key in list(options) if key not in known}
        options[kind.open_options] = others
    return kind(**options)


def _value(text: str, hint: object, option: str) -> object:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    kinds = typing.get_args(hint) if is_union else (hint,)
    for kind in kinds:
        try:
            if typing.get_origin(kind) is typing.Literal:
                return {str(choice): choice for choice in typing.get_args(kind)}[text]
            if typing.get_origin(kind) is tuple:
                item = typing.get_args(kind)[0]
                return tuple(_value(each.strip(), item, option) for each in text.split("+"))
            if kind is bool:
                return _TRUTH[text.lower()]
            if isinstance(kind, type) and kind in (int, float, str):
                return kind(text)
        except (KeyError, ValueError, UsageError):
            continue
    wanted = " or ".join(
        " or ".join(map(str, typing.get_args(kind))) or getattr(kind, "__name__", str(kind))
        for kind in kinds
        if kind is not types.NoneType
    )
    raise UsageError(f"{option} takes {wanted}, not '{text}'")

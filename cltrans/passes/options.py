"""Kinds of options that several passes have."""

from collections.abc import Sequence
from math import prod
from numbers import Integral
from typing import Any

from cltrans.errors import UsageError


def require_choices(options: Any, **allowed: Sequence[int] | Sequence[str]) -> None:
    """For a pass's fields by name. None is allowed where it is the default."""
    for name, choices in allowed.items():
        value = getattr(options, name)
        if value is None and getattr(type(options), name, ...) is None:
            continue
        value = int(value) if isinstance(value, Integral) else value
        if type(value) is not type(choices[0]) or value not in choices:
            is_range = isinstance(choices, range)
            wanted = f"from {choices[0]} to {choices[-1]}" if is_range else _listed(choices)
            raise UsageError(f"{options.name}:{name} is {wanted}, not {value!r}")
        object.__setattr__(options, name, value)


def _listed(choices: Sequence[object]) -> str:
    words = list(map(str, choices))
    return " or ".join(words) if len(words) < 4 else f"one of {', '.join(words)}"


def names_option(option: str, value: object) -> tuple[str, ...]:
    """One name or several."""
    names = tuple(value) if isinstance(value, list | tuple) else (value,) if value else ()
    if not all(isinstance(name, str) and name.isidentifier() for name in names):
        raise UsageError(f"{option} takes names, as in {option}=a+b, not {value!r}")
    return tuple(map(str, names))


def shape_option(option: str, value: object, largest: int) -> str:
    """A work-group's shape, given as (32, 8) or "32x8", in the second form."""
    words = map(str, value) if isinstance(value, list | tuple) else str(value).split("x")
    sides = [int(word) if word.isdecimal() and len(word) < 9 else 0 for word in words]
    if not (1 <= len(sides) <= 3 and 0 < prod(sides) <= largest):
        raise UsageError(f"{option} is a work-group's shape such as 32x8, not {value!r}")
    return "x".join(map(str, sides))


def sides_of(shape: object) -> tuple[int, int, int]:
    """The three sides of a shape: `(32, 8, 1)` for `"32x8"`."""
    x, y, z, *_ = *map(int, str(shape).split("x")), 1, 1
    return x, y, z

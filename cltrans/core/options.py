"""Kinds of options that several passes have."""

from math import prod

from cltrans.errors import UsageError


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
    x, y, z, *_ = *map(int, str(shape).split("x")), 1, 1
    return x, y, z

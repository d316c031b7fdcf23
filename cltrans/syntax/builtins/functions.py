"""Looking up a built-in function, and choosing among its overloads as clang does."""

import re
from dataclasses import dataclass
from functools import cache

from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import TYPE_NAMES
from cltrans.syntax.builtins.table import ROWS, Kind, Row

__all__ = ["Builtin", "Kind", "Overload", "builtin"]

_CONVERSION = re.compile(r"convert_([a-z]+\d*)(_sat)?(_rt[ezpn])?|as_([a-z]+\d*|\w+_t)")
_EXACT, _PROMOTION, _ARITHMETIC, _SPLAT, _OTHER_POINTER = range(5)


@dataclass(frozen=True)
class Overload:
    result: t.Type
    parameters: tuple[t.Type | None, ...]  # None takes any argument as it is
    variadic: bool = False


@dataclass(frozen=True, eq=False)
class Builtin:
    name: str
    kind: Kind
    overloads: tuple[Overload, ...]

    def resolve(self, arguments: tuple[t.Type, ...]) -> Overload | None:
        """The overload that fits every argument at least as well as any other does."""
        return _resolve(self, arguments)


@cache
def builtin(name: str) -> Builtin | None:
    if rows := _rows_by_name().get(name):
        overloads = [
            _overload(signature, element, length)
            for _, elements, lengths, signature, _ in rows
            for element in elements
            for length in lengths
        ]
        return Builtin(name, rows[0][0], tuple(dict.fromkeys(overloads)))
    found = _CONVERSION.fullmatch(name)
    result = TYPE_NAMES.get(found[1] or found[4]) if found else None
    if isinstance(result, t.Scalar | t.Vector):
        return Builtin(name, Kind.PURE, (Overload(result, (None,)),))
    return None


@cache
def _rows_by_name() -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {}
    for row in ROWS:
        for name in row[-1].split():
            rows.setdefault(name, []).append(row)
    return rows


@cache
def _overload(signature: str, element: t.Scalar, length: int) -> Overload:
    result, *words = re.findall(r"[^(),]+", signature)
    parameters = [None if w == "?" else _type(w, element, length) for w in words if w != "..."]
    return Overload(_type(result, element, length), tuple(parameters), "..." in words)


def _type(word: str, element: t.Scalar, length: int) -> t.Type:
    if word.endswith("*"):
        return t.Pointer(_type(word[:-1], element, length))
    if word in TYPE_NAMES:
        return TYPE_NAMES[word]
    if word[0] == "S":
        return t.Vector(element, int(word[1:])) if word[1:] else element
    match word:
        case "I":
            element = t.signed(element.bits)
        case "U":
            element = t.unsigned(element.bits)
        case "R":
            element = t.signed(element.bits) if length > 1 else t.INT
        case "D":
            element = (t.signed if element.kind == "signed" else t.unsigned)(2 * element.bits)
        case "intN":
            element = t.INT
    return t.Vector(element, length) if length > 1 else element


@cache
def _resolve(function: Builtin, arguments: tuple[t.Type, ...]) -> Overload | None:
    viable = {}
    for overload in function.overloads:
        extra = len(arguments) - len(overload.parameters)
        if extra == 0 or (extra > 0 and overload.variadic):
            pairs = zip(arguments, overload.parameters, strict=False)
            costs = [cost for pair in pairs if (cost := _cost(*pair)) is not None]
            if len(costs) == len(overload.parameters):
                viable[overload] = costs
    # A pointer to another type is a last resort, whatever the other arguments cost.
    viable = {o: costs for o, costs in viable.items() if _OTHER_POINTER not in costs} or viable
    best = [min(column) for column in zip(*viable.values(), strict=True)]
    winners = [overload for overload, costs in viable.items() if costs == best]
    return winners[0] if len(winners) == 1 else None


def _cost(argument: t.Type, parameter: t.Type | None) -> int | None:
    if parameter is None or argument == parameter:
        return _EXACT
    if isinstance(argument, t.Pointer) and isinstance(parameter, t.Pointer):
        return _EXACT if argument.target == parameter.target else _OTHER_POINTER
    if isinstance(argument, t.Scalar) and isinstance(parameter, t.Scalar):
        promotes = t.promoted(argument) == parameter or (argument, parameter) == (t.FLOAT, t.DOUBLE)
        return _PROMOTION if promotes else _ARITHMETIC
    if isinstance(argument, t.Scalar) and isinstance(parameter, t.Vector):
        return _SPLAT
    return None

"""Arithmetic on what the host knows of an integer in the kernel."""

from dataclasses import dataclass, replace

from cltrans.analysis.intervals import arithmetic
from cltrans.plan.formula import Value, fold
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.arithmetic import INTEGERS

_SPELLED = {"/": "quotient", "%": "remainder"}
_TELLING = -(1 << 20)  # a lower bound below this is only its type's, and no use for a size
_MIRRORED = {">": "<", ">=": "<="}


@dataclass(frozen=True)
class Range:
    """The value lies in `least` .. `most` in every launch, and is at most `high` in this one."""

    least: int
    most: int
    high: Value | None = None
    exact: bool = False  # it is `high`
    cause: tree.Node | None = None  # why there is no `high`


def constant(value: int) -> Range:
    return Range(value, value, value, exact=True)


def unknown(type_: t.Type, cause: tree.Node | None) -> Range:
    return Range(*(type_.limits if t.is_integer(type_) else (0, 0)), cause=cause)


def either(ranges: list[Range]) -> Range:
    """A value that is one of these."""
    if all(each == ranges[0] for each in ranges):
        return ranges[0]
    highs = [each.high for each in ranges if each.high is not None]
    high = fold("max", *highs) if len(highs) == len(ranges) else None
    least, most = min(each.least for each in ranges), max(each.most for each in ranges)
    return Range(least, most, high, cause=_cause(*ranges))


def extreme(op: str, left: Range, right: Range) -> Range:
    """`min` or `max`. One known side bounds a `min`."""
    pick = min if op == "min" else max
    highs = [each.high for each in (left, right) if each.high is not None]
    high = fold(op, *highs) if len(highs) > (op == "max") else None
    least, most = pick(left.least, right.least), pick(left.most, right.most)
    return Range(least, most, high, left.exact and right.exact, _cause(left, right))


def converted(value: Range, type_: t.Scalar) -> Range:
    least, most = type_.limits
    if least <= value.least and value.most <= most:
        return value
    if value.exact and value.high is not None:
        if isinstance(value.high, int):
            return constant(INTEGERS.converted(value.high, type_))
        wrap = ("!=", 0) if type_ == t.BOOL else (type_.kind, type_.bits)
        return Range(least, most, fold(wrap[0], value.high, wrap[1]), exact=True)
    # Dropping bits never raises a value that is not negative.
    return Range(least, most, value.high if value.least >= 0 else None, cause=value.cause)


def binary(op: str, left: Range, right: Range, type_: t.Scalar) -> Range:
    if op in _MIRRORED:
        op, left, right = _MIRRORED[op], right, left
    if op in ("<<", ">>"):
        if not right.exact or right.high is None:
            return unknown(type_, _cause(left, right))
        count = fold("&", right.high, type_.bits - 1)
        power = fold("<<", 1, count)
        scale = constant(power) if isinstance(power, int) else Range(1, 1 << 63, power, exact=True)
        if op == "<<":  # unlike a signed product, it may drop bits
            return converted(_unwrapped("*", left, scale), type_)
        high = None if left.high is None else fold(">>", left.high, count)
        return replace(left, least=min(left.least, 0), most=max(left.most, 0), high=high)
    result = _unwrapped(op, left, right)
    if type_.kind == "unsigned":
        return converted(result, type_)
    least, most = type_.limits  # signed overflow is undefined
    return replace(result, least=max(result.least, least), most=min(result.most, most))


def _unwrapped(op: str, left: Range, right: Range) -> Range:
    least, most = _interval(op, left, right)
    a, b, cause = left.high, right.high, _cause(left, right)
    if left.exact and right.exact and a is not None and b is not None:
        value = fold(_SPELLED.get(op, op), a, b)
        return constant(value) if isinstance(value, int) else Range(least, most, value, exact=True)
    high: Value | None = None
    if op == "+" and a is not None and b is not None:
        high = fold("+", a, b)
    elif op == "-" and a is not None and (right.exact or right.least > _TELLING):
        high = fold("-", a, b if right.exact and b is not None else right.least)
    elif op == "*" and a is not None and b is not None and max(left.least, right.least) >= 0:
        high = fold("*", fold("max", a, 0), fold("max", b, 0))
    elif op == "/" and a is not None and right.least > 0:
        high = fold("/", fold("max", a, 0), right.least)
    elif op == "%" and b is not None and (right.least >= 0 or right.exact):
        high = fold("-", b if right.least >= 0 else fold("max", b, fold("-", 0, b)), 1)
    elif op == "&":
        masks = [each.high for each in (left, right) if each.least >= 0 and each.high is not None]
        high = fold("min", *masks) if masks else None
    elif most <= 1:
        high = most
    return Range(least, most, high, cause=cause)


def _interval(op: str, left: Range, right: Range) -> tuple[int, int]:
    if found := arithmetic(op, (left.least, left.most), (right.least, right.most)):
        return found
    if op in ("<", "<=", "==", "!="):
        return 0, 1
    size = max(-left.least, left.most, -right.least, right.most)
    if op == "%":
        reach = max(min(size, max(-right.least, right.most) - 1), 0)
        return (0 if left.least >= 0 else -reach), reach
    reach = size if op in _SPELLED else (1 << size.bit_length()) - 1
    return (0 if min(left.least, right.least) >= 0 else -reach - 1), reach


def _cause(*ranges: Range) -> tree.Node | None:
    return next((each.cause for each in ranges if each.high is None), None)

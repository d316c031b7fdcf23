"""Subscripts that stay in bounds, and the objects that they lead to."""

from . import helpers, scalars
from . import types as t
from .scope import Object


def bounded(scope):
    """An integer variable with known bounds: an id, a counter or a small argument."""
    known = [each for each in scope.objects if each.bounds]
    # The newest are loop counters, and the first is the work-item's own index.
    chosen = scope.pick([*known, *known[-2:], *known[:1] * 3]) if known else None
    return t.Value(chosen.template, chosen.type, chosen.bounds) if chosen else t.number(1)


def affine(scope):
    """Index arithmetic. It may be negative, and may wrap or be narrowed."""
    value = (
        helpers.formula(scope) if scope.has("helpers") and scope.chance(0.15) else bounded(scope)
    )
    for _ in range(scope.pick((0, 0, 1, 1, 1, 2, 2, 3))):
        step = scope.pick({"offset": 5, "sum": 4, "scale": 3, "rows": 2, "mirror": 1, "cast": 3})
        if step == "offset":
            value = t.arithmetic(value, scope.pick("+ + -"), t.number(scope.between(1, 9)))
        elif step == "sum":
            value = t.arithmetic(value, scope.pick("+ + + -"), bounded(scope))
        elif step == "scale":
            value = t.arithmetic(value, "*", t.number(scope.between(2, 4)))
        elif step == "rows":
            pitch = scope.pick([bounded(scope), t.number(4), t.number(6), t.number(16)])
            value = t.arithmetic(t.arithmetic(bounded(scope), "*", pitch), "+", value)
        elif step == "mirror" and abs(value.high) < 1 << 30:
            value = t.arithmetic(t.number(value.high), "-", value)
        else:
            value = t.cast(value, scope.pick([*t.INTEGERS, t.UINT, t.UINT, t.INT]))
    return value


def at_most(scope, high, depth=1):
    """An integer from 0 to `high`."""
    if high == 0 or scope.chance(0.1 if high > 8 else 0.3):
        return t.number(scope.between(0, high))
    if not (depth and scope.has("gathers") and scope.chance(0.4)):
        for _ in range(4):
            value = affine(scope)
            if value.low >= 0 and value.high <= high:
                return value
    else:
        value = scalars.integer(scope, depth - 1)
    way = scope.pick("mask remainder clamp")
    if way == "mask":
        mask = (1 << (high + 1).bit_length() - 1) - 1
        return t.Value(f"({value} & {mask})", t.promoted(value.type), (0, mask))
    if way == "remainder":
        return t.Value(f"((uint){value} % {high + 1})", t.UINT, (0, high))
    return t.Value(f"clamp((int){value}, 0, {high})", t.INT, (0, high))


def subscript(scope, length, depth=1):
    counters = [each.template for each in scope.objects if each.below == length.text]
    if counters and scope.chance(0.7):
        return scope.pick(counters)
    if not length.text.isdecimal() and scope.chance(0.6):
        wrapped = f"(uint){affine(scope)} % {length.text}"
        return scope.pick([f"({length.text} - 1)", f"({wrapped})"])
    return at_most(scope, length.least - 1, depth).text


def element(scope, array, depth=1):
    return array.template.format(*(subscript(scope, each, depth) for each in array.lengths))


def component(scope, text, vector):
    lane = scope.between(0, vector.length - 1)
    return f"{text}.{'xyzw'[lane]}" if vector.length <= 4 else f"{text}.s{lane:x}"


def descend(scope, text, type_, to=t.Scalar):
    """Into members and components, until the type is an instance of `to`."""
    while not isinstance(type_, to):
        if isinstance(type_, t.Vector):
            return component(scope, text, type_), type_.element
        member = scope.pick(type_.fields)
        is_pointer = text.startswith("(*") and text[2:-1].isidentifier()
        text = f"{text[2:-1]}->{member.name}" if is_pointer else f"{text}.{member.name}"
        text += f"[{at_most(scope, member.length - 1, 0)}]" if member.length else ""
        type_ = member.type
    return text, type_


def some(scope, test=lambda _: True):
    """An object that passes the test, more likely a recent one, or None."""
    found = [each for each in scope.objects if test(each)]
    return scope.pick([*found, *found[-3:]]) if found else None


def read(scope, depth=1):
    """Any scalar that is in sight."""
    chosen = some(scope, lambda each: not each.bounds) if scope.chance(0.75) else None
    if chosen is None:
        return bounded(scope)
    return t.Value(*descend(scope, element(scope, chosen, depth), chosen.type))


def is_target(each):
    return each.is_writable and not each.bounds


def is_span(each, length=1):
    """Whether a pointer can walk over `length` of its elements."""
    if not each.lengths:
        return length == 1 and (each.is_aliased or each.space != "private") and not each.bounds
    return each.is_contiguous and each.lengths[-1].least >= length


def address(scope, array, length):
    """A pointer to `length` elements of something that `is_span`."""
    if not array.lengths:
        return f"&{array.template}"
    outer = [subscript(scope, each) for each in array.lengths[:-1]]
    start = at_most(scope, array.lengths[-1].least - length)
    if array.template.endswith("[{}]") and scope.chance(0.6):
        row = array.template.removesuffix("[{}]").format(*outer)
        return row if start.high == 0 else f"({row} + {start})"
    return "&" + array.template.format(*outer, start)


def pointer_type(array):
    space = "" if array.space == "private" else f"__{array.space} "
    const = "const " * (not array.is_writable and array.space != "constant")
    return f"{space}{const}{array.type.name} *"


def through(name, array, lengths):
    """What the pointer `name` leads to."""
    template = f"{name}[{{}}]" if lengths else f"(*{name})"
    return Object(template, array.type, lengths, array.space, array.is_writable, is_aliased=True)

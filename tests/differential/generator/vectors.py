"""Expressions of vector and struct type."""

from . import helpers, places, scalars
from . import types as t


def of_type(scope, type_, depth=2):
    """The text of a value of any type."""
    if isinstance(type_, t.Scalar):
        return scalars.of_type(scope, type_, depth).text
    if isinstance(type_, t.Vector):
        return vector(scope, type_, depth)
    other = places.some(scope, lambda each: each.type == type_)
    if other and scope.chance(0.7):
        first = places.element(scope, other)
        if depth and scope.chance(0.3):
            return f"({scalars.condition(scope, 1)} ? {first} : {of_type(scope, type_, 0)})"
        return first
    if depth and scope.has("helpers") and (call := helpers.call(scope, type_, 0)):
        return call
    return f"(({type_.name}){initializer(scope, type_)})"


def initializer(scope, type_, length=None):
    """Braces may leave out the last items, which are then zero."""
    if length:
        items = [initializer(scope, type_) for _ in range(scope.between(1, min(length, 3)))]
    elif isinstance(type_, t.Record):
        given = type_.fields[: scope.between(1, len(type_.fields))]
        items = [initializer(scope, each.type, each.length) for each in given]
    else:
        return of_type(scope, type_, 0)
    return f"{{{', '.join(items)}}}"


def reduced(scope, depth):
    """A scalar that comes of a vector."""
    type_ = scope.vector_type()
    value = vector(scope, type_, depth + 1)
    if type_.element.kind == "i" and scope.chance(0.4):
        return t.Value(f"{scope.pick('any all')}({value})", t.INT, (0, 1))
    return t.Value(places.component(scope, f"({value})", type_), type_.element)


def vector(scope, type_, depth):
    if depth <= 0 or scope.chance(0.15):
        return _leaf(scope, type_)
    forms = {_operator: 5, _selection: 2, _conversion: 2, _builtin: 3 * scope.has("built-ins")}
    if scope.has("helpers") and scope.chance(0.15) and (call := helpers.call(scope, type_, 0)):
        return call
    return scope.pick(forms)(scope, type_, depth - 1)


def swizzle(scope, source, length, is_target=False):
    """Selects `length` of the components of a `source`."""
    if 2 * length == source.length and scope.chance(0.5):
        return scope.pick("lo hi even odd")
    lanes, digits = list(range(source.length)), ""
    for _ in range(length):
        digits += f"{(lane := scope.pick(lanes)):x}"
        if is_target:
            lanes.remove(lane)
    return "s" + digits


def _leaf(scope, type_):
    element, length = type_.element, type_.length
    held = places.some(scope, lambda o: isinstance(o.type, t.Vector) and o.type.element == element)
    if held and scope.chance(0.8):
        text = places.element(scope, held, 0)
        is_whole = held.type == type_ and scope.chance(0.7)
        return text if is_whole else f"{text}.{swizzle(scope, held.type, length)}"
    row = places.some(scope, lambda each: each.type == element and places.is_span(each, length))
    if row and scope.chance(0.7):
        return f"vload{length}(0, {places.address(scope, row, length)})"
    if length > 4 or (length == 4 and scope.chance(0.4)):
        half = t.Vector(element, length // 2)
        parts = [_leaf(scope, half), _leaf(scope, half)] if length <= 8 else []
    else:
        parts = [scalars.exactly(scope, element, 0).text for _ in range(length)]
    if not parts or scope.chance(0.25):
        parts = [scalars.exactly(scope, element, 0).text]
    return f"(({type_.name})({', '.join(parts)}))"


def _operator(scope, type_, depth):
    left, element = vector(scope, type_, depth), type_.element
    right = scalars.exactly(scope, element, 0) if scope.chance(0.3) else vector(scope, type_, 0)
    if element.kind == "f":
        return f"({left} {scope.pick('+ - *')} {right})"
    op = scope.pick("+ - * & | ^ << >> / % ~ <" if element.kind == "i" else "+ - * & | ^ << >> / ~")
    if op in "/%":
        return f"({left} {op} (({right} & ({type_.name})(7)) + ({type_.name})(1)))"
    if op == "~":
        return f"(~{left})"
    if op == "<":
        return _mask(scope, type_, depth)
    if op in "+-*" and element.kind == "i":
        unsigned = type_.of_kind("u").name
        return f"as_{type_.name}(as_{unsigned}({left}) {op} as_{unsigned}(({type_.name})({right})))"
    return f"({left} {op} {right})"


def _mask(scope, type_, depth):
    """Lanes of 0 or -1, as wide as those of `type_`."""
    left, right = vector(scope, type_, depth), vector(scope, type_, 0)
    ops = "< >= == !=" + " && ||" * (type_.element.kind != "f")
    return f"({'!' * scope.chance(0.1)}({left} {scope.pick(ops)} {right}))"


def _selection(scope, type_, depth):
    then, otherwise = vector(scope, type_, depth), vector(scope, type_, 0)
    if scope.chance(0.3):
        return f"({scalars.condition(scope, 1)} ? {then} : {otherwise})"
    # Only the top bit of a lane counts.
    test = _mask(scope, type_, 0) if scope.chance(0.6) else vector(scope, type_.of_kind("i"), 0)
    return scope.pick([f"select({otherwise}, {then}, {test})", f"({test} ? {then} : {otherwise})"])


def _conversion(scope, type_, depth):
    source = t.Vector(scope.scalar_type(), type_.length)
    source = source if scope.allows(source) else type_
    is_real, to_real = source.element.kind == "f", type_.element.kind == "f"
    if not to_real and type_.length != 3 and scope.chance(0.3):
        alike = [t.Vector(each, n) for each in t.INTEGERS for n in (2, 4, 8, 16)]
        source = scope.pick([each for each in alike if each.size == type_.size])
        return f"as_{type_.name}({vector(scope, source, depth)})"
    value = vector(scope, source, depth)
    if is_real and not to_real:
        value = f"fmin(fmax({value}, ({source.name})(0)), ({source.name})(120))"
    return f"convert_{type_.name}{'_sat' * (not to_real and scope.chance(0.5))}({value})"


def _builtin(scope, type_, depth):
    a, b = vector(scope, type_, depth), vector(scope, type_, 0)
    if type_.length != 3 and scope.chance(0.15):
        return f"shuffle({a}, {vector(scope, type_.of_kind('u'), 0)})"
    if type_.element.kind == "f":
        rounded = f"{scope.pick('fabs floor ceil trunc rint')}({a})"
        bound = scope.pick([b, scalars.exactly(scope, type_.element, 0)])
        return scope.pick([rounded, f"(fmin({a}, {bound}) + 0)", f"fma({a}, {b}, {b})"])
    # Not `min` of a vector and a scalar, for which Oclgrind reads past the scalar.
    return f"{scope.pick('min max add_sat sub_sat hadd rhadd rotate')}({a}, {b})"

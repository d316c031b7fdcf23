"""Sequences of statements, and the statements that hold no others."""

from dataclasses import replace

from . import control, declarations, helpers, idioms, places, scalars, vectors
from . import types as t

_DEEPEST = 4


def sequence(scope, count):
    """Statements, and then the checksum of what they declared."""
    known = len(scope.objects)
    for _ in range(count):
        statement(scope)
        if scope.body.budget <= 0:
            break
    for each in scope.objects[known:]:
        declarations.observe(scope, each)


def statement(scope):
    scope.body.budget -= 1
    nests = scope.depth < _DEEPEST and scope.body.budget > 0
    forms = {
        assignment: 12,
        declarations.variable: 3,
        declarations.index_variable: 2,
        _reassigned_index: 2,
        _observation: 2,
        declarations.array: 2 * scope.has("arrays"),
        declarations.pointer: 4 * scope.has("pointers"),
        helpers.statement: 4 * scope.has("helpers"),
        _vector_store: 2 * scope.has("vectors"),
        _output_parameter: scope.has("built-ins") * scope.has("floats"),
        atomic: 4 * bool(scope.atomics),
        idioms.statement: 12 * scope.has("idioms") * (scope.depth <= _DEEPEST),
        control.product: 3 * nests * scope.has("loops"),
        control.branch: 6 * nests * scope.has("branches"),
        control.bounds_test: 2 * nests * scope.has("branches"),
        control.switch: 3 * nests * scope.has("switches"),
        control.loop: 6 * nests * scope.has("loops"),
        control.walk: 2 * nests * scope.has("loops") * scope.has("pointers"),
        control.jump: (2 + 4 * ("continue" in scope.jumps))
        * bool(scope.jumps)
        * scope.has("jumps"),
    }
    scope.pick(forms)(scope)


def with_side_effect(scope):
    """A scope for one full expression, in which a variable may change and is not otherwise used."""
    spare = places.some(
        scope,
        lambda each: (
            declarations.is_plain(each) and each.type in t.INTEGERS and each.template != "seen"
        ),
    )
    if not (spare and scope.has("side effects") and scope.chance(0.6)):
        return scope
    return replace(scope, objects=[each for each in scope.objects if each != spare], spare=spare)


def assignment(scope):
    outer = with_side_effect(scope)
    # Some forms repeat a subscript, so only the value may hold the side effect.
    scope = replace(outer, spare=None)
    target = places.some(scope, places.is_target)
    whole = scope.pick([t.Scalar, t.Scalar | t.Vector, t.Scalar | t.Vector | t.Record])
    text, type_ = places.descend(scope, places.element(scope, target), target.type, whole)
    if isinstance(type_, t.Vector) and type_.length > 2 and scope.chance(0.3):
        length = scope.pick([each for each in t.LENGTHS if each < type_.length])
        text += "." + vectors.swizzle(scope, type_, length, is_target=True)
        type_ = t.Vector(type_.element, length)
    op = scope.pick(_operators(type_)) if text == "seen" or scope.chance(0.5) else "="
    if text == "seen" and op not in ("+=", "^="):
        op = "+="
    if op in ("++", "--"):
        scope.emit(scope.pick([f"{text}{op};", f"{op}{text};"]))
    elif op in ("/=", "%="):
        scope.emit(f"{text} {op} {scalars.divisor(scope, 1)};")
    elif op in ("+=", "-=", "*=") and type_ in (*t.INTEGERS[:4], t.BOOL, t.UINT):
        # The sum is made in the wider type, where it must not overflow.
        value = t.cast(scalars.integer(outer), scope.pick([t.UINT, t.CHAR, t.UCHAR]))
        scope.emit(f"{text} {op} {value};")
    else:
        value = _with_one_effect(outer, type_)
        scope.emit(f"{text} {op} {value};")


def _with_one_effect(scope, type_):
    return vectors.of_type(
        scope if isinstance(type_, t.Scalar) else replace(scope, spare=None), type_
    )


def _operators(type_):
    if isinstance(type_, t.Record):
        return "="
    element = t.element_of(type_)
    if element.kind == "f":
        return "+= -= *=" + " ++" * (element is type_)
    if element.kind == "b":
        return "|= &= ^= +="
    wraps = element.kind == "u" or (element is type_ and element.bits < 32)
    return "^= |= &= >>= <<=" + " += += -= *= ++ --" * wraps + " /= %=" * (element is type_)


def _observation(scope):
    if target := places.some(scope, lambda each: each.template != "seen"):
        declarations.observe(scope, target)


def _reassigned_index(scope):
    if target := places.some(scope, lambda each: each.is_writable and each.bounds):
        scope.emit(f"{target.template} = {places.at_most(scope, target.bounds[1])};")
    else:
        assignment(scope)


def _vector_store(scope):
    length = scope.between(2, 4)
    row = places.some(
        scope,
        lambda each: places.is_target(each) and places.is_span(each, length)
        and isinstance(each.type, t.Scalar),
    )  # fmt: skip
    if row:
        value = vectors.vector(scope, t.Vector(row.type, length), 1)
        scope.emit(f"vstore{length}({value}, 0, {places.address(scope, row, length)});")


def _output_parameter(scope):
    """A built-in that writes through a pointer."""
    target = places.some(
        scope, lambda o: places.is_target(o) and places.is_span(o) and o.type == t.FLOAT
    )
    if target:
        value = scalars.without_nan(scalars.exactly(scope, t.FLOAT, 1))
        call = f"modf(fmin({value}, 1e30f), {places.address(scope, target, 1)})"
        scope.emit(f"seen += as_uint({call} + 0);")


def atomic(scope):
    """Its result is dropped, since that depends on the order of the work-items."""
    name, counters = scope.pick(scope.atomics)
    value = t.cast(scalars.integer(scope, 1), counters.type)
    scope.emit(f"{name}(&{places.element(scope, counters)}, {value});")

"""Scalar expressions whose every bit the standard fixes, but for those of a NaN."""

from . import helpers, places, vectors
from . import types as t
from .types import Value

_SAME_TYPE = "min max add_sat sub_sat hadd rhadd rotate mul_hi"
_ROUNDINGS = ("", "", "_rte", "_rtz", "_rtp", "_rtn")


def of_type(scope, type_, depth=2):
    """A value to assign to a `type_`. It often has another type, and is converted implicitly."""
    if type_.kind == "f":
        return real(scope, depth) if scope.chance(0.85) else integer(scope, depth)
    return condition(scope, depth) if type_ == t.BOOL else integer(scope, depth)


def exactly(scope, type_, depth):
    value = of_type(scope, type_, depth)
    return value if value.type == type_ else t.cast(value, type_)


def integer(scope, depth=2):
    if scope.spare and scope.chance(0.4):
        return _side_effect(scope)
    if depth <= 0 or scope.chance(0.15):
        return (
            _literal(scope) if scope.chance(0.15) else as_integer(scope, places.read(scope, depth))
        )
    forms = {
        _arithmetic: 6,
        _bitwise: 3,
        _shift: 2,
        _quotient: 2,
        _unary: 1,
        _comparison: 2,
        _logical: 1,
        _choice: 2,
        _conversion: 2,
        _on_bytes: 1,
        lambda scope, _: places.affine(scope): 2,
        _integer_builtin: 4 * scope.has("built-ins"),
        lambda scope, depth: as_integer(scope, real(scope, depth)): 2 * scope.has("floats"),
        lambda scope, depth: as_integer(scope, vectors.reduced(scope, depth)): 3
        * scope.has("vectors"),
        lambda scope, depth: as_integer(scope, helpers.value(scope, depth)): 3
        * scope.has("helpers"),
    }
    return scope.pick(forms)(scope, depth - 1)


def condition(scope, depth=2):
    """Made so that work-items often disagree on it."""
    forms = {
        _comparison: 5,
        _logical: 3 * (depth > 1),
        lambda scope, depth: Value(f"({integer(scope, depth)} & {scope.pick('1 2 3')})", t.LONG): 2,
        lambda scope, _: _truth(
            f"({places.affine(scope)} {scope.pick('< >= > !=')} {places.bounded(scope)})"
        ): 2,
        lambda scope, _: Value(f"!{places.read(scope)}", t.INT, (0, 1)): 1,
    }
    return scope.pick(forms)(scope, depth - 1)


def _truth(text):
    return Value(text, t.INT, (0, 1))


def _literal(scope):
    if scope.chance(0.7):
        return scope.pick([t.number(scope.between(-3, 12)), Value("SMALL", t.INT, (1, 5))])
    value = scope.pick((127, 128, 255, 256, 32767, 65535, 2**31 - 1))
    type_, suffix = scope.pick([(t.INT, ""), (t.UINT, "u"), (t.LONG, "L"), (t.ULONG, "UL")])
    return Value(f"{value}{suffix}", type_, (value, value))


def _side_effect(scope):
    variable, scope.spare = scope.spare, None
    name, forms = variable.template, ["({} = {})", "({} ^= {})", "({0} |= {1}, {0})"]
    if variable.type.kind == "u" or variable.type.bits < 32:
        forms += ["{}++", "(--{})"]
    return Value(scope.pick(forms).format(name, integer(scope, 0)), variable.type)


def _arithmetic(scope, depth):
    left, right = integer(scope, depth), integer(scope, depth)
    if scope.chance(0.3):
        left, right = t.cast(left, t.SHORT), t.cast(right, scope.pick(t.INTEGERS[:4]))
    return t.arithmetic(left, scope.pick("+ + - *"), right)


def _on_bytes(scope, depth):
    """As in image filters, where the steps just fit a `short` or just do not."""
    value = t.cast(integer(scope, 0), scope.pick([t.UCHAR, t.CHAR]))
    for _ in range(scope.between(1, 2)):
        other = t.cast(integer(scope, 0), scope.pick([t.UCHAR, t.CHAR]))
        other = scope.pick([other, t.number(scope.pick((3, 77, 128, 129, 150, 256, 257)))])
        value = t.arithmetic(value, scope.pick("+ - * *"), other)
    return Value(f"({value} {scope.pick(['>> 2', '/ 3', '>> 8', '& 511'])})", t.INT)


def _bitwise(scope, depth):
    left, right = integer(scope, depth), integer(scope, depth)
    return Value(f"({left} {scope.pick('& | ^ ^')} {right})", t.common(left.type, right.type))


def _shift(scope, depth):
    """OpenCL C takes the count modulo the width."""
    left = integer(scope, depth)
    count = integer(scope, depth) if scope.chance(0.5) else scope.between(0, 17)
    op, type_ = scope.pick("<< >>"), t.promoted(left.type)
    if op == "<<" and type_.kind == "i" and scope.chance(0.5):
        type_ = type_.of_kind("u")
        left = t.cast(left, type_)
    return Value(f"({left} {op} {count})", type_)


def divisor(scope, depth):
    """Neither 0 nor -1."""
    if scope.chance(0.4):
        return t.number(scope.pick((2, 3, 4, 7, 10, -2, -5)))
    value = integer(scope, depth)
    return Value(f"(({value} & 15) + 1)", t.promoted(value.type), (1, 16))


def _quotient(scope, depth):
    left, op = integer(scope, depth), scope.pick("/ %")
    right = places.read(scope, 0)
    if right.type.kind == "f" or scope.chance(0.4):
        right = divisor(scope, depth)
        return Value(f"({left} {op} {right})", t.common(left.type, right.type))
    return Value(f"({right} > 0 ? {left} {op} {right} : 1)", t.common(left.type, right.type))


def _unary(scope, depth):
    value = integer(scope, depth)
    type_ = t.promoted(value.type)
    may_negate = type_.kind == "u" or value.low > type_.limits[0]
    return Value(f"({scope.pick('~ - +' if may_negate else '~ +')}{value})", type_)


def _comparison(scope, depth):
    op = scope.pick("< <= > >= == != < >")
    if not (scope.has("floats") and scope.chance(0.3)):
        return _truth(f"({integer(scope, depth)} {op} {integer(scope, 0)})")
    left = real(scope, depth)
    if scope.has("built-ins") and scope.chance(0.4):
        if scope.chance(0.4):
            return _truth(f"{scope.pick('isnan isinf isfinite isnormal')}({left})")
        name = scope.pick("isless isgreaterequal isequal isnotequal islessgreater isunordered")
        return _truth(f"{name}({left}, {exactly(scope, left.type, 0)})")
    return _truth(f"({left} {op} {of_type(scope, left.type, 0)})")


def _logical(scope, depth):
    left = condition(scope, depth)
    right = scope.pick([condition, integer])(scope, depth)
    return _truth(f"({scope.pick(['', '', '!'])}({left} {scope.pick('&& ||')} {right}))")


def _choice(scope, depth, make=integer):
    test, then, otherwise = condition(scope, depth), make(scope, depth), make(scope, 0)
    form = "CHOOSE({}, {}, {})" if scope.chance(0.2) else "({} ? {} : {})"
    return Value(form.format(test, then, otherwise), t.common(then.type, otherwise.type))


def _conversion(scope, depth):
    value, type_ = integer(scope, depth), scope.pick(t.INTEGERS)
    if value.type == t.BOOL or scope.chance(0.5):
        return t.cast(value, scope.pick([type_, type_, type_, t.BOOL]))
    if scope.chance(0.3):
        return Value(f"as_{type_.name}({t.cast(value, type_.of_kind(scope.pick('i u')))})", type_)
    return Value(f"convert_{type_.name}{scope.pick(['', '_sat', '_sat'])}({value})", type_)


def _integer_builtin(scope, depth):
    type_ = scope.scalar_type()
    type_ = type_.of_kind("i") if type_.kind == "f" else type_
    a, b, c = (t.cast(integer(scope, each), type_) for each in (depth, 0, 0))
    unsigned, name = type_.of_kind("u"), type_.name
    # The magnitude of the most negative value is where drivers disagree with themselves.
    forms = [
        *[(f"{scope.pick(_SAME_TYPE)}({a}, {b})", type_)] * 4,
        (f"{scope.pick('clz popcount')}({a})", type_),
        (f"abs(({name})({a} | 1))", unsigned),
        (f"abs_diff(({name})({a} >> 1), ({name})({b} >> 1))", unsigned),
        (f"clamp({a}, ({name})2, ({name})100)", type_),
        (f"{scope.pick('select select bitselect')}({a}, {b}, {c})", type_),
        (f"mad24((int)(short){a}, (int)(char){b}, (int)(short){c})", t.INT),
        (f"mul24((uint)(ushort){a}, (uint)(uchar){b})", t.UINT),
        (f"upsample((short){a}, (ushort){b})", t.INT),
    ]
    return Value(*scope.pick(forms))


def real_literal(value, type_):
    return (
        f"({float(value)}{'f' * (type_ == t.FLOAT)})"
        if value < 0
        else f"{float(value)}{'f' * (type_ == t.FLOAT)}"
    )


def without_nan(value):
    return Value(f"fmax({value}, {real_literal(-1e30, value.type)})", value.type)


def bits(value):
    type_ = value.type.of_kind("u")
    return Value(f"as_{type_.name}({without_nan(value)})", type_)


def as_integer(scope, value):
    """Only a saturating conversion is defined for a float that is out of range."""
    if value.type.kind != "f":
        return value
    type_, way = scope.pick(t.INTEGERS), scope.pick("cast saturate bits")
    if way == "bits":
        return bits(value)
    low, high = (0, 120) if type_.kind == "u" else (-120, 120)
    if way == "saturate" and type_.bits < 32:
        name = f"convert_{type_.name}_sat{scope.pick(_ROUNDINGS)}"
        return Value(f"{name}({without_nan(value)})", type_)
    ends = [real_literal(each, value.type) for each in (low, high)]
    form = f"({type_.name})" if way == "cast" else f"convert_{type_.name}{scope.pick(_ROUNDINGS)}"
    return Value(f"{form}(fmin(fmax({value}, {ends[0]}), {ends[1]}))", type_, (low, high))


def real(scope, depth=2):
    type_ = t.DOUBLE if scope.scalar_type() == t.DOUBLE else t.FLOAT
    if depth <= 0 or scope.chance(0.15):
        if scope.chance(0.2):
            return Value(real_literal(scope.pick((0, 1, -1, 0.1, 2.5, -7.3)), type_), type_)
        value = places.read(scope, depth)
        return value if value.type.kind == "f" else t.cast(value, type_)
    forms = {
        _real_arithmetic: 8,
        _real_builtin: 5 * scope.has("built-ins"),
        lambda scope, depth: _choice(scope, depth, real): 2,
        lambda scope, depth: t.cast(scope.pick([real, integer])(scope, depth), type_): 1,
        lambda scope, depth: t.cast(vectors.reduced(scope, depth), type_): 2 * scope.has("vectors"),
        lambda scope, depth: t.cast(helpers.value(scope, depth), type_): 2 * scope.has("helpers"),
    }
    return scope.pick(forms)(scope, depth - 1)


def _real_arithmetic(scope, depth):
    """Division is correctly rounded for `double` alone."""
    left, right = real(scope, depth), of_type(scope, t.FLOAT, depth)
    type_ = t.common(left.type, right.type)
    op = scope.pick("+ - * /" if type_ == t.DOUBLE else "+ - *")
    return Value(f"({'-' * scope.chance(0.1)}{left} {op} {right})", type_)


def _real_builtin(scope, depth):
    a = real(scope, depth)
    b, c = exactly(scope, a.type, 0), exactly(scope, a.type, 0)
    mask = a.type.of_kind("i")
    forms = [
        *[f"{scope.pick('fabs floor ceil trunc rint round')}({a})"] * 2,
        f"({scope.pick('fmin fmax')}({a}, {b}) + 0)",  # the sum hides which zero was chosen
        f"fma({a}, {b}, {c})",
        f"copysign({a}, {without_nan(b)})",
        f"step({without_nan(a)}, {without_nan(b)})",
        f"select({a}, {b}, {t.cast(integer(scope, 0), mask)})",
        f"convert_{a.type.name}({t.cast(integer(scope, depth), scope.pick(t.INTEGERS))})",
        # With the exponent's top bit clear it is finite.
        f"as_{a.type.name}(({mask.name})({integer(scope, depth)} & ~(1UL << {mask.bits - 2})))",
        f"sqrt({a})" if a.type == t.DOUBLE else f"(-{a})",
    ]
    return Value(scope.pick(forms), a.type)

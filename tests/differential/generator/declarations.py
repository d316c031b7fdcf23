"""Variables, arrays, pointers and struct types. Everything gets a value before it is read."""

from dataclasses import replace

from . import places, scalars, vectors
from . import types as t
from .scope import Length, Object, fixed


def any_type(scope):
    forms = {
        scope.scalar_type: 5,
        scope.vector_type: 3 * scope.has("vectors"),
        lambda: record(scope): 3 * scope.has("structs"),
    }
    return scope.pick(forms)()


def record(scope, for_buffer=False):
    """One for a buffer has no padding, whose bytes a copy need not keep."""
    file = scope.file
    if file.records and not for_buffer and scope.chance(0.7):
        return scope.pick(file.records)
    element, fields = scope.scalar_type(), []
    for name in "abc"[: scope.between(2, 3)]:
        kinds = [scope.scalar_type()] * 4 + file.records[:1]
        kinds += [scope.vector_type(lengths=(2, 3, 4))] * 2 * scope.has("vectors")
        type_ = element if for_buffer else scope.pick(kinds)
        fields.append(t.Field(name, type_, scope.between(2, 3) if scope.chance(0.2) else None))
    made = t.Record(f"Record{len(file.records)}", tuple(fields))
    members = " ".join(f"{f.type.name} {f.name}{f'[{f.length}]' * bool(f.length)};" for f in fields)
    file.parts.append(f"typedef struct {{ {members} }} {made.name};")
    file.records.append(made)
    return made


def variable(scope):
    type_ = t.BOOL if scope.chance(0.07) else any_type(scope)
    name, is_const = scope.name("v"), scope.chance(0.1)
    outer = places.some(scope, lambda each: is_plain(each) and each.template != "seen")
    if outer and scope.depth > 1 and scope.has("names") and scope.chance(0.3):
        return _shadow(scope, outer)
    if isinstance(type_, t.Record) and scope.chance(0.5):
        value = vectors.initializer(scope, type_)
    else:  # a variable that starts out uniform shows whether later writes are masked
        value = vectors.of_type(scope, type_, 2) if scope.chance(0.7) else _uniform(scope, type_)
    scope.emit(f"{'const ' * is_const}{type_.name} {name} = {value};")
    is_aliased = scope.has("pointers") and scope.chance(0.5)
    scope.objects.append(Object(name, type_, is_writable=not is_const, is_aliased=is_aliased))
    return None


def _uniform(scope, type_):
    return vectors.of_type(
        replace(scope, objects=[], features=scope.features - {"helpers"}), type_, 0
    )


def is_plain(each):
    """Whether it is a variable that nothing but its name can change."""
    is_variable = each.template.isidentifier() and each.space == "private"
    return is_variable and places.is_target(each) and not each.is_aliased


def _shadow(scope, outer):
    with scope.block("") as inner:
        inner.objects.remove(outer)
        inner.emit(f"{outer.type.name} {outer.template} = {vectors.of_type(inner, outer.type)};")
        observe(inner, outer)


def index_variable(scope):
    """Later assignments keep it within its bounds, so it stays usable as a subscript."""
    value, name = places.affine(scope), scope.name("j")
    type_ = scope.pick([t.INT, t.INT, t.UINT, t.LONG, t.ULONG, t.USHORT])
    bounds = t.cast(value, type_).bounds or type_.limits
    is_writable = bounds[0] >= 0 and bounds[1] < 1 << 15 and scope.chance(0.5)
    scope.emit(f"{type_.name} {name} = {value};")
    bounds = (0, bounds[1] + 4) if is_writable else bounds
    scope.objects.append(Object(name, type_, is_writable=is_writable, bounds=bounds))


def array(scope):
    type_, name = any_type(scope), scope.name("a")
    room = max(2, min(24, 160 // type_.size))
    counts = (
        [scope.between(2, room)]
        if scope.chance(0.75)
        else [scope.between(2, 3), scope.between(2, max(2, room // 3))]
    )
    lengths, written = [fixed(count) for count in counts], [str(count) for count in counts]
    if scope.has("run-time sizes") and scope.chance(0.6):
        which = scope.between(0, len(counts) - 1)
        lengths[which], written[which] = _run_time_length(scope, counts[which])
    made = Object(name + "[{}]" * len(counts), type_, tuple(lengths), is_aliased=True)
    declarator = f"{type_.name} {made.template.format(*written)}"
    if all(map(str.isdecimal, written)) and scope.chance(0.4):
        rows = [vectors.initializer(scope, type_, counts[-1]) for _ in counts]
        scope.emit(f"{declarator} = {rows[0] if len(rows) == 1 else '{' + ', '.join(rows) + '}'};")
    else:
        scope.emit(f"{declarator};")
        fill(scope, made)
    scope.objects.append(made)
    if all(map(str.isdecimal, written)) and scope.chance(0.1):
        scope.emit(f"seen += sizeof({name}) + sizeof({name}[0]);")


def _run_time_length(scope, most):
    """Of a form that the host can bound, whatever the operand."""
    name = scope.name("length")
    operand = scope.pick([places.bounded(scope), places.bounded(scope), scalars.integer(scope, 1)])
    least = scope.between(1, most - 1)
    forms = [
        f"{least} + (uint){operand} % {most - least + 1}",
        f"clamp((int){operand}, {least}, {most})",
    ]
    forms.append(f"{scalars.condition(scope, 1)} ? {least} : {most}")
    if any(each.template == "m" for each in scope.objects):
        forms, least, most = (
            ([f"m + {least}"], least + 1, least + 4) if scope.chance(0.5) else (forms, least, most)
        )
    scope.emit(f"const int {name} = {scope.pick(forms)};")
    return Length(name, least), f"{name} /* at most {most} */"


def sweep(scope, target):
    """The heads of loops over every element, a scope that has their counters, and the element."""
    names = [scope.name("k") for _ in target.lengths]
    pairs = list(zip(names, target.lengths, strict=True))
    heads = "".join(f"for (int {k} = 0; {k} < {length.text}; {k}++) " for k, length in pairs)
    counters = [
        Object(k, t.INT, is_writable=False, below=length.text,
               bounds=(0, length.least - 1 if length.text.isdecimal() else 64))
        for k, length in pairs
    ]  # fmt: skip
    return heads, scope.inner(*counters), target.template.format(*names)


def fill(scope, target):
    """Gives every element a value, and neighbours different ones."""
    heads, inner, element = sweep(scope, target)
    value = vectors.of_type(inner, target.type, 0)
    if isinstance(target.type, t.Scalar):
        position = " + 5u * ".join(each.template for each in inner.objects[len(scope.objects) :])
        value = f"{scalars.integer(inner, 1)} ^ (seen + {position or 1})"
    scope.emit(f"{heads}{element} = {value};", needed=True)


def pointer(scope):
    length = scope.between(1, 3)
    target = places.some(scope, lambda each: places.is_span(each, length))
    if target is None:
        return
    name, value = scope.name("q"), places.address(scope, target, length)

    def is_alike(each):
        # `pool` refuses a pointer that may lead to a run-time-sized array and to a scalar.
        is_same_kind = bool(each.lengths) == bool(target.lengths) and places.is_span(each, length)
        return is_same_kind and places.pointer_type(each) == places.pointer_type(target)

    other = places.address(scope, places.some(scope, is_alike), length)
    way = scope.pick("plain plain choice reassigned")
    if way == "choice":
        value = f"{scalars.condition(scope, 1)} ? {value} : {other}"
    scope.emit(f"{places.pointer_type(target)}{name} = {value};")
    if way == "reassigned":
        scope.emit(f"if ({scalars.condition(scope, 1)}) {name} = {other};")
    scope.objects.append(places.through(name, target, (fixed(length),) * bool(target.lengths)))


def observe(scope, target):
    """Folds an object into the checksum `seen`, so that a wrong value reaches a buffer."""
    is_small = all(each.least <= 32 for each in target.lengths) and len(target.lengths) < 3
    heads, inner, element = (
        sweep(scope, target) if is_small else ("", scope, places.element(scope, target))
    )
    parts = [places.descend(inner, element, target.type) for _ in range(2)]
    terms = []
    for value in (t.Value(*part) for part in dict.fromkeys(parts)):
        value = scalars.bits(value) if value.type.kind == "f" else value
        terms.append(
            f"(uint)((ulong){value} * 4294967311UL >> 32)" if value.type.bits == 64 else value.text
        )
    scope.emit(f"{heads}seen = seen * 31 + {' + '.join(terms)};")

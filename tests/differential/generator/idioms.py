"""Less common ways of writing things, each of which takes its own path through a pass."""

from dataclasses import replace

from . import declarations, places, scalars, statements, vectors
from . import types as t
from .scope import Object, fixed


def statement(scope):
    forms = [_late_value, _several_declarators, _chained, _for_effect, _unbraced, _union, _goto]
    forms += [_row_pointer, _cursor, _bytes, _swap, _designated, _pointer_in_struct, _own_atomic]
    scope.pick([*forms, _weighted_bytes])(scope)


def _weighted_bytes(scope):
    """Products on both sides of a `short`'s limit, with every bit of them seen."""
    for weight in (scope.between(100, 128), scope.between(129, 257)):
        byte = f"(uchar)(seen * 37 ^ {places.affine(scope)})"
        scope.emit(f"seen ^= {byte} * {weight} {scope.pick(['>> 2', '/ 3', '- 5'])};")


def _late_value(scope):
    type_, name = declarations.any_type(scope), scope.name("v")
    first, second = (vectors.of_type(scope, type_, 1) for _ in range(2))
    test = scalars.condition(scope)
    scope.emit(f"{type_.name} {name}; if ({test}) {name} = {first}; else {name} = {second};")
    scope.objects.append(Object(name, type_))


def _several_declarators(scope):
    type_, first, row, last = scope.scalar_type(), scope.name("v"), scope.name("a"), scope.name("v")
    value, other = (scalars.of_type(scope, type_, 1) for _ in range(2))
    scope.emit(
        f"{type_.name} {first} = {value}, {row}[5] = {{{first}, {other}}}, {last} = {row}[1];"
    )
    array = Object(row + "[{}]", type_, (fixed(5),), is_aliased=True)
    scope.objects += [Object(first, type_), array, Object(last, type_)]


def _integer_target(scope):
    target = places.some(scope, lambda each: places.is_target(each) and each.type in t.INTEGERS)
    return places.element(scope, target)


def _chained(scope):
    name = scope.name("v")
    write = scope.pick(["{} = {}", "{} ^= {}", "{} >>= {}"])
    scope.emit(f"long {name} = {write.format(_integer_target(scope), scalars.integer(scope, 1))};")
    scope.objects.append(Object(name, t.LONG))


def _for_effect(scope):
    a, b = (f"({_integer_target(scope)} ^= {scalars.integer(scope, 1)})" for _ in range(2))
    test = scalars.condition(scope)
    forms = [f"{test} && {a}", f"{test} || {a}", f"{test} ? {a} : {b}", f"{a}, {b}", f"(void){a}"]
    scope.emit(f"{scope.pick(forms)};")


def _unbraced(scope):
    a, b = (f"{_integer_target(scope)} ^= {scalars.integer(scope, 1)};" for _ in range(2))
    first, second, k = scalars.condition(scope, 1), scalars.condition(scope, 1), scope.name("k")
    forms = [
        f"if ({first}) if ({second}) {a} else {b}",
        f"if ({first}) ; else {a}",
        f"do {{ if ({first}) break; {a} if ({second}) continue; {b} }} while (0);",
        f"for (float {k} = 0; {k} < 2 && {first}; {k} += 0.75f) {a}",
        f"for (uchar {k} = {places.affine(scope)}; {k} & 3; {k}++) {a}",
        f"for (uint {k} = {scalars.integer(scope, 0)} & 15;; {k} >>= 1) {{ if (!{k}) break; {a} }}",
        f"switch ({first}) {{ default: {a} case 1: {b} break; case 2: ; }}",
    ]
    scope.emit(scope.pick(forms))


def _union(scope):
    name = scope.name("v")
    scope.emit(f"Word {name} = {{{scalars.integer(scope, 1)}}};")
    whole, part = Object(f"{name}.whole", t.UINT), Object(name + ".bytes[{}]", t.UCHAR, (fixed(4),))
    # A side effect on one name must not meet a read of the other, so neither counts as plain.
    scope.objects += [whole, replace(part, is_contiguous=False)]


def _goto(scope):
    label = scope.name("label")
    with scope.block("") as outer:
        outer.emit(f"if ({scalars.condition(scope)}) goto {label};")
        with outer.block("") as inner:
            statements.sequence(inner, 1)
        outer.emit(f"{label}:;", needed=True)


def _row_pointer(scope):
    def has_rows(each):
        is_matrix = len(each.lengths) == 2 and each.template.removesuffix("[{}][{}]").isidentifier()
        return is_matrix and each.lengths[1].text.isdecimal()

    if matrix := places.some(scope, has_rows):
        name, (rows, columns) = scope.name("q"), matrix.lengths
        start = f"{matrix.template.removesuffix('[{}][{}]')} + {places.subscript(scope, rows)}"
        scope.emit(f"{places.pointer_type(matrix)[:-1]}(*{name})[{columns.text}] = {start};")
        template = scope.pick([f"(*{name})[{{}}]", f"{name}[0][{{}}]"])
        scope.objects.append(replace(matrix, template=template, lengths=(columns,)))


def _cursor(scope):
    """A pointer that moves, and is then subscripted from the middle."""
    if array := places.some(scope, lambda each: places.is_span(each, 3)):
        name, type_ = scope.name("q"), places.pointer_type(array)
        scope.emit(f"{type_}{name} = {places.address(scope, array, 3)};")
        first = scalars.as_integer(
            scope, t.Value(*places.descend(scope, f"({name}++)[0]", array.type))
        )
        steps = [f"{name}++;", f"{name} += 1;", f"{name} = 1 + {name};", f"seen ^= {first};"]
        steps.append(f"{name} += 2, --{name};")
        scope.emit(scope.pick(steps), needed=True)
        template = scope.pick(["{0}[(int)({{}}) - 1]", "(*({0} + {{}} - 1))", "({0} - 1)[{{}}]"])
        seen = places.through(name, array, (fixed(3),))
        scope.objects.append(replace(seen, template=template.format(name)))


def _bytes(scope):
    """Any object may be reached as bytes."""
    array = places.some(scope, lambda each: places.is_span(each, 2) and each.type in t.INTEGERS)
    if array:
        name, as_bytes = scope.name("q"), replace(array, type=t.UCHAR)
        type_ = places.pointer_type(as_bytes)
        scope.emit(f"{type_}{name} = ({type_}){places.address(scope, array, 2)};")
        scope.objects.append(places.through(name, as_bytes, (fixed(2 * array.type.size),)))


def _swap(scope):
    if array := places.some(scope, lambda each: places.is_target(each) and each.lengths):
        steady = replace(scope, objects=[each for each in scope.objects if each.bounds])
        a, b, name = (
            places.element(steady, array, 0),
            places.element(steady, array, 0),
            scope.name("v"),
        )
        scope.emit(f"{{ {array.type.name} {name} = {a}; {a} = {b}; {b} = {name}; }}")


def _own_atomic(scope):
    """No other work-item touches the element, so the result is certain."""
    target = places.some(
        scope, lambda o: places.is_target(o) and o.space != "private" and o.type in (t.INT, t.UINT)
    )
    if target:
        name, value = scope.name("v"), t.cast(scalars.integer(scope, 1), target.type)
        call = f"{scope.pick('atomic_xchg atomic_xor atomic_max')}(&{places.element(scope, target)}, {value})"
        scope.emit(f"uint {name} = {scalars.condition(scope, 1)} ? {call} : 1;")
        scope.objects.append(Object(name, t.UINT))


def _designated(scope):
    type_, name, length = scope.scalar_type(), scope.name("a"), scope.pick((4, 20))
    is_const = scope.chance(0.4)
    items = [str(scope.between(0, 99)) for _ in range(length - 2)]
    if scope.chance(0.5):
        items = [f"[{at}] = {scalars.of_type(scope, type_, 0)}" for at in (length - 1, 1)]
    scope.emit(f"{'const ' * is_const}{type_.name} {name}[{length}] = {{{', '.join(items)}}};")
    scope.objects.append(Object(name + "[{}]", type_, (fixed(length),), is_writable=not is_const))


def _pointer_in_struct(scope):
    # `pool` cannot follow it, which is an error where the array is sized at run time.
    may_be_private = not scope.has("run-time sizes") and not scope.body.call_depth
    array = places.some(
        scope, lambda o: places.is_span(o, 2) and (o.space != "private" or may_be_private)
    )
    if array:
        name = scope.name("v")
        members = f"{places.pointer_type(array)}at; int step;"
        tag = scope.pick(["", f"Cursor{len(scope.body.lines)} "])
        scope.emit(
            f"struct {tag}{{ {members} }} {name}; {name}.at = {places.address(scope, array, 2)};"
        )
        scope.objects.append(places.through(f"{name}.at", array, (fixed(2),)))

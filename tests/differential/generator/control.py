"""Branches, loops and jumps. No loop can run more than a few rounds."""

from . import declarations, helpers, places, scalars, statements
from . import types as t
from .scope import Object

_MOST_ROUNDS = 4


def _body(scope):
    statements.sequence(scope, scope.between(1, 3))


def _test(scope):
    return scalars.condition(statements.with_side_effect(scope))


def branch(scope):
    with scope.block(f"if ({_test(scope)})") as inner:
        _body(inner)
        _maybe_leave(inner)
    while scope.body.budget > 0 and scope.chance(0.4):
        is_last = scope.chance(0.7)
        with scope.block("else" if is_last else f"else if ({_test(scope)})") as inner:
            _body(inner)
            _maybe_leave(inner)
        if is_last:
            break


def _maybe_leave(scope):
    if scope.jumps and scope.has("jumps") and scope.chance(0.25):
        scope.emit(_jump(scope))


def _jump(scope):
    kind = scope.pick(scope.jumps)
    return helpers.returning(scope) if kind == "return" else f"{kind};"


def jump(scope):
    scope.emit(f"if ({_test(scope)}) {_jump(scope)}")


def bounds_test(scope):
    """An access whose subscript is wild in the work-items that skip it."""
    array = places.some(scope, lambda each: len(each.lengths) == 1)
    if array is None:
        return
    value = places.affine(scope) if scope.chance(0.6) else scalars.integer(scope, 1)
    if scope.chance(0.5):
        value = t.arithmetic(value, "-", t.number(scope.between(1, 6)))
    name, type_, length = scope.name("j"), t.promoted(value.type), array.lengths[0].least
    scope.emit(f"{type_.name} {name} = {value};")
    test = f"{name} >= 0 && " * (type_.kind == "i") + f"{name} < {length}"
    index = Object(name, type_, is_writable=False, bounds=(0, length - 1))
    with scope.block(f"if ({test})", index) as inner:
        declarations.observe(inner, Object(array.template.format(name), array.type))
        statements.sequence(inner, 1)


def switch(scope):
    value = scalars.integer(statements.with_side_effect(scope), 1)
    labels = ["case 0:", "case 1:", "case 2: case 5:", "case 3:", "default:"]
    may_fall = scope.chance(0.3)
    # `widen` declines a switch that both falls through and jumps out.
    jumps = ("break",) if may_fall else ("break", *scope.jumps)
    with scope.block(f"switch ({value} & {scope.pick('3 7')})", jumps=jumps) as cases:
        for _ in range(scope.between(2, 3)):
            labels.remove(label := scope.pick(labels))
            with cases.block(label) as inner:
                statements.sequence(inner, 1)
                if not (may_fall and scope.chance(0.5)):
                    inner.emit(_jump(inner) if scope.has("jumps") else "break;")


def loop(scope):
    k, rounds = scope.name("k"), places.at_most(scope, _MOST_ROUNDS)
    rounds = t.number(3) if rounds.high == 0 else t.cast(rounds, t.INT)
    if scope.chance(0.4) and any(each.template == "m" for each in scope.objects):
        rounds = "m"
    also = f" && {_test(scope)}" if scope.chance(0.2) else ""
    counters, tail = [Object(k, t.INT, is_writable=False, bounds=(0, _MOST_ROUNDS))], ""
    form = scope.pick({"up": 4, "down": 1, "strided": 2, "pair": 2, "while": 2, "do": 2})
    start = places.affine(scope)
    if form in ("strided", "pair") and max(-start.low, start.high) < 1 << 20:
        step, j = scope.pick((1, 2, 4, 7, 16)), scope.name("j")
        bounds = (start.low, start.high + step * _MOST_ROUNDS)
        moving = Object(j, t.INT, is_writable=False, bounds=bounds)
        if form == "pair":
            head = f"for (int {k} = 0, {j} = {start}; {k} < {rounds}{also}; {k}++, {j} += {step})"
            counters.append(moving)
        else:
            head = f"for (int {j} = {start}; {j} < (int){start} + {step} * {rounds}; {j} += {step})"
            head, counters = (head, [moving]) if _is_steady(scope, start) else (None, counters)
    elif form == "down":
        head = f"for (int {k} = {rounds}; {k} > 0{also}; --{k})"
    elif form in ("while", "do"):
        scope.emit(f"int {k} = 0;")
        head, tail = f"while ({k}++ < {rounds}{also})", ""
        if form == "do":
            head, tail = "do", f"while (++{k} < {rounds}{also});"
        # Its last value tells when each work-item left.
        scope.objects.append(Object(k, t.INT, is_writable=False, bounds=(0, _MOST_ROUNDS + 1)))
        counters = []
    else:
        head = None
    head = head or f"for (int {k} = 0; {k} < {rounds}{also}; {k}++)"
    jumps = ("break", "continue", *(each for each in scope.jumps if each == "return"))
    if scope.chance(0.1):
        head = f'_Pragma("unroll 2") {head}'
    with scope.block(head, *counters, tail=tail, jumps=jumps) as inner:
        _body(inner)


def _is_steady(scope, value):
    """Whether no assignment can change it."""
    return not any(o.is_writable and o.bounds and o.template in value.text for o in scope.objects)


def product(scope):
    """A loop as in a matrix product, whose loads rows share and whose alignment can be tested."""
    known = {each.template: each.bounds for each in scope.objects}
    if "w" not in known:
        return
    reach = _MOST_ROUNDS * known["w"][1] + known["i"][1]
    rows = [
        each for each in scope.objects if len(each.lengths) == 1 and each.lengths[0].least > reach
    ]
    if not rows:
        return
    k, row = scope.name("k"), "y" if "y" in known else "m"
    counter = Object(k, t.INT, is_writable=False, bounds=(0, _MOST_ROUNDS - 1))
    with scope.block(f"for (int {k} = 0; {k} < m; {k}++)", counter, jumps=()) as inner:
        for index in (f"{k} * w + x", scope.pick([f"{row} * w + {k}", f"i + {k}"])):
            array = scope.pick(rows)
            declarations.observe(inner, Object(array.template.format(index), array.type))
        statements.sequence(inner, scope.between(0, 1))


def walk(scope):
    """A loop that moves a pointer along an array."""
    length = scope.between(2, 4)
    array = places.some(scope, lambda each: places.is_span(each, length))
    if array is None:
        return
    q, stop, type_ = scope.name("q"), scope.name("stop"), places.pointer_type(array)
    scope.emit(f"{type_}{stop} = {places.address(scope, array, length)} + {length};")
    head = f"for ({type_}{q} = {stop} - {length}; {q} {scope.pick('< !=')} {stop}; {q}++)"
    element = places.through(q, array, ())
    with scope.block(head, element, jumps=("break", "continue")) as inner:
        inner.emit(f"seen += {stop} - {q};")
        declarations.observe(inner, element)
        statements.sequence(inner, 1)

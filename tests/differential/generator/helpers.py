"""Functions and their calls. One is written when first wanted, and any kernel may reuse it."""

from dataclasses import dataclass, replace

from . import declarations, places, scalars, statements, vectors
from . import types as t
from .scope import Body, Object, Scope, fixed

_DEEPEST_CALL = 2
_FORMULA = "int index_of(int row, int column) { return row * 3 + column; }"


@dataclass(frozen=True)
class Helper:
    name: str
    returns: t.Scalar | t.Vector | t.Record | None
    parameters: tuple[Object, ...]

    @property
    def writes(self):
        return any(each.is_aliased and each.is_writable for each in self.parameters)


def value(scope, depth):
    type_ = scope.scalar_type()
    known = [
        h.returns for h in scope.file.helpers if isinstance(h.returns, t.Scalar) and not h.writes
    ]
    type_ = scope.pick([type_, *known[-2:]])
    text = call(scope, type_, depth)
    return t.Value(text, type_) if text else places.read(scope, 0)


def statement(scope):
    """A call that may write through pointers, and so is not part of a larger expression."""
    type_ = scope.pick([None, t.UINT])
    if text := call(scope, type_, 1, may_write=True):
        target = scope.name("v")
        if type_:
            guard = f"{scalars.condition(scope, 1)} {scope.pick('&& ||')} " * scope.chance(0.3)
            scope.emit(f"uint {target} = {guard}{text};")
            scope.objects.append(Object(target, type_))
        else:
            scope.emit(f"{text};")


def call(scope, returns, depth, may_write=False):
    """None where the file has enough helpers, and none that suits."""
    suitable = [
        helper
        for helper in scope.file.helpers
        if helper.returns == returns and helper.writes <= may_write
        and all(_targets(scope, each) for each in helper.parameters if each.is_aliased)
    ]  # fmt: skip
    may_add = scope.body.call_depth < _DEEPEST_CALL and scope.body.budget > 0
    if suitable and (not may_add or scope.chance(0.6)):
        helper = scope.pick(suitable)
    elif may_add:
        helper = _define(scope, returns, may_write)
    else:
        return None
    scope = replace(scope, features=scope.features - {"helpers"}, spare=None)
    return f"{helper.name}({', '.join(_argument(scope, p, depth) for p in helper.parameters)})"


def _length(parameter):
    return parameter.lengths[0].least if parameter.lengths else 1


def _targets(scope, parameter):
    return [
        each
        for each in scope.objects
        if (each.type, each.space) == (parameter.type, parameter.space)
        and each.is_writable >= parameter.is_writable
        and places.is_span(each, _length(parameter))
    ]


def _argument(scope, parameter, depth):
    if parameter.is_aliased:
        return places.address(scope, scope.pick(_targets(scope, parameter)), _length(parameter))
    if parameter.bounds:
        return places.at_most(scope, parameter.bounds[1]).text
    return vectors.of_type(scope, parameter.type, min(depth, 1))


def _define(caller, returns, may_write):
    caller.body.budget -= 3
    body = Body(caller.between(1, 4), call_depth=caller.body.call_depth + 1)
    scope = Scope(caller.random, caller.features, caller.file, body, [], returns=returns)
    parameters, written = [], []
    index = Object(scope.name("j"), t.INT, is_writable=False, bounds=(0, caller.pick((3, 15, 300))))
    for each in (index, Object(scope.name("v"), declarations.any_type(scope)))[
        : caller.between(1, 2)
    ]:
        parameters.append(each)
        written.append(f"{each.type.name} {each.template}")
    for _ in range(caller.between(may_write, 2)):
        target = places.some(caller, lambda o: places.is_span(o) and o.is_writable >= may_write)
        if target:
            target, name = replace(target, is_writable=may_write), scope.name("q")
            lengths = tuple(
                fixed(min(e.least, caller.pick((2, 4, 310)))) for e in target.lengths[-1:]
            )
            parameters.append(places.through(name, target, lengths))
            written.append(places.pointer_type(target) + name)
    scope.objects = [
        *parameters[:1],
        Object("seen", t.UINT),
        *caller.file.constants,
        *parameters[1:],
    ]
    if scope.chance(0.25):
        query = f"(ulong){scope.pick('get_global_id get_global_id get_global_size')}(0)"
        scope.objects.append(Object(query, t.ULONG, is_writable=False))
    scope.jumps = ("return",)
    scope.emit(f"uint seen = {index.template};")
    if scope.has("arrays") and scope.chance(0.6):
        declarations.array(scope)
        declarations.observe(scope, scope.objects[-1])
    statements.sequence(scope, body.budget)
    for each in parameters[1:]:
        if each.is_aliased and each.is_writable:
            text, _ = places.descend(scope, places.element(scope, each), each.type)
            scope.emit(f"{text} = seen;")
    if returns:
        scope.emit(returning(scope), needed=True)
    helper = Helper(f"helper{len(caller.file.helpers)}", returns, tuple(parameters))
    head = (
        f"{caller.pick(['', '', 'static ', 'static inline '])}{returns.name if returns else 'void'}"
    )
    head += f" {helper.name}({', '.join(written)})"
    definition = "\n".join([head + " {", *body.lines, "}"])
    if caller.chance(0.2):
        caller.file.parts.append(head + ";")
        caller.file.last_parts.append(definition)
    else:
        caller.file.parts.append(definition)
    caller.file.helpers.append(helper)
    return helper


def formula(scope):
    """An index from a helper, which an analysis can see through."""
    if _FORMULA not in scope.file.parts:
        scope.file.parts.insert(1, _FORMULA)
    row, column = places.bounded(scope), places.bounded(scope)
    value = t.arithmetic(
        t.arithmetic(t.cast(row, t.INT), "*", t.number(3)), "+", t.cast(column, t.INT)
    )
    is_small = all(abs(end) < 1 << 20 for each in (row, column) for end in (each.low, each.high))
    return replace(value, text=f"index_of({row}, {column})") if is_small else column


def returning(scope):
    """A `return` that does not lose the checksum."""
    type_ = scope.returns
    if type_ is None:
        is_kernel = scope.body.call_depth == 0
        return "{ sums[i] = seen; return; }" if is_kernel and scope.chance(0.5) else "return;"
    result = vectors.of_type(scope, type_, 1)
    if isinstance(type_, t.Scalar):
        result += " + (uchar)seen" if type_.kind == "f" else " ^ seen"
    return f"return {result};"

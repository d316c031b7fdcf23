"""Local memory. Between two barriers, work-items either keep to their own elements or only read."""

from dataclasses import dataclass, replace
from math import prod

from ..case import Argument
from . import buffers, declarations, places, statements
from . import types as t
from .scope import Object, fixed

_MOST_BYTES = 10 << 10  # of one tile, so that two fit any device after padding

_WAIT = "void barrier_in_helper(void) { barrier(CLK_LOCAL_MEM_FENCE); }"


@dataclass(frozen=True)
class Tile:
    own: Object  # the work-items' own parts cover the whole
    views: tuple[Object, ...]  # of the whole


def declare(scope, signature, group, name):
    """Rows are a power of two apart and each has one owner, which makes banks collide."""
    type_, items = buffers.element_type(scope), prod(group)
    type_ = type_ if type_.size * items * 2 <= _MOST_BYTES else t.UINT
    each = scope.pick(
        [n for n in (2, 4, 6, 8, 16, 16, 32, 32) if n * items * type_.size <= _MOST_BYTES]
    )
    forms = {"rows": 3, "flat": 3, "argument": 3, "carved": 1, "layers": 1, "columns": 1}
    form = scope.pick(forms | {"transposed": 4 * (len(group) == 2)})
    shape, own, lengths = {
        "rows": ((items, each), "[lid][{}]", (each,)),
        "columns": ((each, items), "[{}][lid]", (each,)),
        "layers": ((2, items, each // 2), "[{}][lid][{}]", (2, each // 2)),
        "transposed": (group, "[lx][ly]", ()),
    }.get(form, ((items * each,), f"[lid * {each} + {{}}]", (each,)))
    if form in ("flat", "argument") and scope.chance(0.3):
        # A row's length may depend on a macro or on an argument.
        own = own.replace(
            f"* {each}", scope.pick([f"* ({each} + 0 * SMALL)", f"* (w / w * {each})"])
        )
    pointer, size = f"__local {type_.name} *", prod(shape) * type_.size
    if form == "argument":
        signature.add(pointer + name, Argument("local", "", size))
    elif form == "carved":
        signature.add(f"{pointer}{name}_block", Argument("local", "", size + items * type_.size))
        scope.emit(f"{pointer}{name} = {name}_block + {items};")
    else:
        scope.emit(f"__local {type_.name} {name}{''.join(f'[{n}]' for n in shape)};")
    whole = Object(name + "[{}]" * len(shape), type_, tuple(map(fixed, shape)), "local", False)
    views = [whole]
    if len(shape) > 1 and scope.chance(0.25):
        views.append(
            replace(whole, template=f"(({pointer}){name})[{{}}]", lengths=(fixed(prod(shape)),))
        )
    if len(shape) == 2 and min(shape) > 2 and scope.chance(0.25):
        # The last subscript runs into the rows before and after.
        straying = f"{name}[{{}} + 1][(int){{}} - {shape[1]}]"
        reach = fixed(shape[0] - 2), fixed(3 * shape[1])
        views.append(replace(whole, template=straying, lengths=reach))
    if len(shape) == 1:
        rows = f"{name}[{{}} * {each} + {{}}]"
        views.append(replace(whole, template=rows, lengths=(fixed(items), fixed(each))))
    if len(shape) == 1 and scope.chance(0.3):
        scope.emit(f"{pointer}{name}_mine = {name} + lid * {each};")
        name, own = f"{name}_mine", "[{}]"
    mine = Object(
        name + own, type_, tuple(map(fixed, lengths)), "local", is_contiguous=form != "columns"
    )
    return Tile(mine, tuple(views))


def barrier(scope):
    if not (scope.has("helpers") and scope.chance(0.3)):
        scope.emit("barrier(CLK_LOCAL_MEM_FENCE);", needed=True)
        return
    if _WAIT not in scope.file.parts:
        scope.file.parts.insert(1, _WAIT)
    scope.emit("barrier_in_helper();", needed=True)


def phases(scope, tiles):
    """Fills the tiles, and works on them. A barrier comes last."""
    for tile in tiles:
        declarations.fill(scope, tile.own)
    barrier(scope)
    if scope.has("loops") and scope.chance(0.4):
        k = scope.name("k")
        counter = Object(k, t.INT, is_writable=False, bounds=(0, 3))
        with scope.block(f"for (int {k} = 0; {k} < m; {k}++)", counter) as inner:
            _phase(inner, tiles)
    elif scope.has("branches") and scope.chance(0.3):
        with scope.block(f"if ({scope.pick(['m > 1', 'get_group_id(0) != 1'])})") as inner:
            _phase(inner, tiles)
    elif scope.chance(0.7):
        _phase(scope, tiles)


def _phase(scope, tiles):
    with scope.block("", jumps=()) as inner:
        for tile in tiles:
            if tile.own.type in (t.INT, t.UINT) and scope.chance(0.4):
                inner.atomics = ((buffers.atomic(scope), scope.pick(tile.views)),)
                statements.atomic(inner)
            else:
                inner.objects += [tile.own] if scope.chance(0.6) else tile.views
        statements.sequence(inner, scope.between(1, 3))
    barrier(scope)


def read_back(scope, tiles):
    """From here on the tiles are only read, and each is read at least once."""
    for tile in tiles:
        scope.objects += tile.views
        for view in tile.views:
            declarations.observe(scope, Object(places.element(scope, view), view.type))
        if scope.chance(0.6):
            declarations.observe(scope, tile.own)

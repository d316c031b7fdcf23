"""Counted loops along a work-item's own row of a buffer, as first drafts write them.

They keep sums in memory, and load what an earlier trip stored. A work-item reads only its own row
of `feed`, so the original stays well defined where a launch lays `feed` over `row`.
"""

from dataclasses import dataclass, replace

from harness import PART_ALIGNMENT

from ..case import Argument
from . import control, declarations, places, scalars, statements
from . import types as t
from .scope import Object, fixed

USUAL_TRIPS = 33
_MARGIN = 2  # elements on both sides of those that the counter visits


@dataclass(frozen=True)
class Rows:
    type: t.Scalar
    subscript: str  # with {} for the place in the row
    stride: str
    length: int

    def element(self, buffer, at):
        template = f"{buffer}[{self.subscript.format(at)}]"
        return Object(template, self.type, (), "global", is_writable=buffer == "row")


def declare(scope, signature, grid):
    """Adds the arguments. Gives the rows, and the grid with its launches' values for them."""
    type_, length, items = scope.scalar_type(), scope.pick((37, 40, 48)), grid.items
    layouts = [(f"i * {length} + {{}}", "1")] * 3 + [(f"({{}}) * {items} + i", str(items))]
    layouts += [(f"i + w * {items // grid.extents[0]} * ({{}})", f"(int)({items} + w - w)")]
    rows = Rows(type_, *scope.pick(layouts), length)
    dtype, count = f"{type_.kind}{type_.size}", items * length
    skips = scope.chance(0.5)
    scope.body.names.add("row")
    feed = Argument("data", dtype, count + skips * PART_ALIGNMENT // type_.size)
    signature.add(f"__global const {type_.name} *feed", feed)
    signature.add(f"__global {type_.name} *row", Argument("overlay", dtype, count))
    signature.add("int trips", Argument("scalar", "i4"))
    signature.add("int skip", Argument("scalar", "i4"))
    if skips:
        scope.emit("feed += skip;", needed=True)
    first, second, third = grid.launches
    overlap = PART_ALIGNMENT * (skips and scope.chance(0.7))
    launches = [
        replace(first, scalars=[*first.scalars, USUAL_TRIPS, 0]),
        replace(second, scalars=[*second.scalars, scope.pick((0, 0, 1, 2, 4, 9, 16, 17)), 0]),
        replace(third, scalars=[*third.scalars, scope.between(3, 20), 0]),
        replace(
            first, scalars=[*first.scalars, USUAL_TRIPS, overlap // type_.size], overlap=overlap
        ),
    ]
    return rows, replace(grid, launches=launches)


def work(scope, rows):
    """A loop along the row, perhaps within another statement."""
    around = scope.pick({"": 6, "loop": 2, "branch": 1, "case": 1})
    if around == "loop":
        turn = scope.name("k")
        counter = Object(turn, t.INT, is_writable=False, bounds=(0, 3))
        head = f"for (int {turn} = {scope.pick('0 1')}; {turn} < m; {turn}++)"
        with scope.block(head, counter) as inner:
            _sweep(inner, rows)
    elif around == "branch":
        with scope.block(f"if ({scalars.condition(scope, 1)})") as inner:
            _sweep(inner, rows)
    elif around == "case":
        with scope.block(f"switch ({scope.pick('m x')} & 1)") as cases:
            cases.emit("default: ;")
            _sweep(cases, rows)
    else:
        _sweep(scope, rows)


def _sweep(scope, rows):
    k, type_ = scope.name("k"), scope.pick([t.INT] * 4 + [t.UINT, t.ULONG, t.LONG, t.UCHAR])
    start, end, down = _MARGIN, f"trips + {_MARGIN}", scope.chance(0.25)
    step = scope.pick([f"{k}++"] * 4 + [f"{k} = {k} + 1", f"{k} += 2", f"{k} += m"])
    test = scope.pick([f"{k} < {end}", f"{end} > {k}", f"{k} <= {end} - 1"])
    if down:
        start, step = f"{end} - 1", scope.pick([f"{k}--", f"{k} -= 1"])
        test = scope.pick([f"{k} >= {_MARGIN}", f"{k} != {_MARGIN - 1}"])
    elif step.endswith("++") and scope.chance(0.2):
        test = f"{k} != {end}"
    behind = "+" if down else "-"
    places_ = [k, f"{k} {behind} 1", f"{k} {behind} 2", f"{k} {'-' if down else '+'} 1"]
    near = [rows.element("row", each) for each in places_]
    form = scope.pick({"for": 6, "while": 2, "count": 2, "do": 1})
    first, last, tail = [], [], ""
    if form == "for":
        head = f"for ({type_.name} {k} = {start}; {test}; {step})"
    else:
        scope.emit(f"{type_.name} {k} = {start};")
        head, last = f"while ({test})", [step]
        if form == "do":
            head, tail = "do", f"while ({f'{k} >= {_MARGIN}' if down else f'{k} < {end}'});"
        if form == "count":
            left, q = scope.name("left"), scope.name("q")
            scope.emit(f"{scope.pick('int uint')} {left} = trips;")
            scope.emit(f"__global {rows.type.name} *{q} = &{near[1].template};")
            head = f"while ({left}--{scope.pick(['', ' > 0'])})"
            first, last = (
                [f"{q} {'-' if down else '+'}= {rows.stride}"],
                [k + ("--" if down else "++")],
            )
            spelt = f"(*{q})", f"{q}[{behind}{rows.stride}]"
            near[:2] = [replace(near[0], template=each) for each in spelt]
    counter = Object(k, type_, is_writable=False, bounds=(0, rows.length))
    jumps = ("break", *["continue"] * (not last), *(x for x in scope.jumps if x == "return"))
    cell, fed = _cell(scope, rows), rows.element("feed", scope.pick([k, k, k, places_[1]]))
    with scope.block(head, counter, cell, near[0], fed, tail=tail, jumps=jumps) as inner:
        for each in first:
            inner.emit(f"{each};", needed=True)
        for _ in range(scope.pick((1, 1, 2, 2, 3))):
            _statement(inner, rows, cell, fed, near)
        for each in last:
            inner.emit(f"{each};", needed=True)


def _cell(scope, rows):
    """An element that every trip comes back to. One in the row may meet the other accesses."""
    outputs = [x for x in scope.objects if x.space == "global" and x.is_writable]
    if not outputs or scope.chance(0.15):
        return rows.element("row", scope.pick(["0", "m", "5", "trips"]))
    output = scope.pick(outputs)
    text, type_ = places.descend(scope, places.element(scope, output, 0), output.type)
    # Through a component of a vector, nothing may point.
    return Object(text, type_, space="global" if type_ == output.type else "private")


def _statement(scope, rows, cell, fed, near):
    here, last, earlier, following = near
    if scope.chance(0.12):
        scope = scope.inner(
            Object(
                f"row[{rows.subscript}]",
                rows.type,
                (fixed(rows.length),),
                "global",
                is_contiguous=False,
            )
        )
    forms = {
        lambda: _update(scope, cell, [fed]): 6,
        lambda: _update(scope, cell, [here]): 1,
        lambda: _update(scope, here, [fed]): 2,
        lambda: _update(scope, here, [fed, last]): 4,
        lambda: _update(scope, here, [last, earlier]): 2,
        lambda: _update(scope, scope.pick([last, following]), [here, cell]): 1,
        lambda: declarations.observe(scope, scope.pick([fed, fed, cell, *near])): 3,
        lambda: statements.statement(scope): 3,
        lambda: control.jump(scope): 2 * scope.has("jumps"),
    }
    scope.pick(forms)()


def _update(scope, target, sources):
    """Integers are mixed without a sign, where nothing overflows."""
    is_float = target.type.kind == "f"
    values = [t.Value(each.template, each.type) for each in sources]
    if is_float:
        terms = [f"({target.type.name}){each}" for each in values]
    else:
        terms = [f"(ulong){scalars.bits(x) if x.type.kind == 'f' else x}" for x in values]
    value = f" * {'0.5f' if is_float else 3} + ".join(terms)
    place = target.template
    forms = [f"{place} += {value}"] * 2 + [f"{place} = {place} - {value}", f"{place} = {value}"]
    test = f"if ({scalars.condition(scope, 1)}) " if scope.chance(0.2) else ""
    scope.emit(f"{test}{scope.pick(forms)};")

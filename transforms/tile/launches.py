"""The launches for which each shape pays. docs/benchmarks.md has the measurements."""

from collections.abc import Iterable
from functools import partial, reduce
from math import prod

from cltrans import toolkit as tk
from cltrans.toolkit import Value, fold

from .analyse.domain import Domain
from .analyse.operands import Form, Tiling
from .profit import is_cached, no_gain
from .shapes import Shape

_WORKERS_PER_UNIT = 128  # whose groups a GPU holds at once, if each has one row of workers
_COLLIDING_ROW = 512  # elements; rows of a multiple of this compete for the same cache sets


def worthwhile(
    shapes: list[Shape], tiling: Tiling, domain: Domain, target: tk.Target
) -> list[Value]:
    """What a launch needs for the first of the shapes to beat the original and the others."""
    shape, is_last, units = shapes[0], len(shapes) == 1, target.compute_units
    items = _product(domain.box.size(each) for each in range(3))
    groups = _product(shape.groups(tiling, domain))
    covered = fold("*", groups, prod(shape.sides(tiling).values()))
    most = fold("/", fold("*", items, 4 if tiling.form is Form.TURN else 6), 3)
    found = [
        fold("<=", _fewest_trips(tiling, target), _trips(tiling, domain)),
        fold("<=", covered, most),
    ]
    if tiling.form is Form.STREAM:
        if not is_last or is_cached(tiling):
            found.append(fold("<=", items, units * _WORKERS_PER_UNIT * (3 if is_last else 1)))
        return found
    if tiling.form is Form.TURN and target.runs_groups_on_one_thread:
        found.append(_turn_beats_the_cache(tiling, domain))
    found.append(fold("<=", units // 4 if target.resident_items else units, groups))
    if tiling.form is Form.PRODUCT:
        own, *others = (_time(each, tiling, domain, units) for each in shapes)
        return [*found, *(fold("<=", own, each) for each in others)]
    return found if is_last else [*found, fold("<=", 4 * units, groups)]


def _turn_beats_the_cache(tiling: Tiling, domain: Domain) -> Value:
    """For whole words, a CPU's cache does a tile's job, unless it loses each line too soon."""
    if any((each.element.size or 0) < 4 for each in tiling.tiled):
        return 1
    cases: list[Value] = []
    for access in domain.memory.shared:
        stride, size = access.stride(domain.ids[0]), access.size or 1
        if not stride or abs(tk.cost.guess(stride)) <= 4 * size:
            continue
        if access.writes:
            cases.append(fold("==", fold("local_size", 1), 1))
        if tk.is_known_to_host(stride):
            rest = fold("remainder", tk.as_formula(stride), _COLLIDING_ROW * size)
            cases.append(fold("==", rest, 0))
    if not any(cases):
        raise no_gain("a CPU's cache serves rows of this length as well as a tile")
    return fold("max", *cases)


def _fewest_trips(tiling: Tiling, target: tk.Target) -> int:
    return {
        Form.PRODUCT: 32 if is_cached(tiling) else 12,
        Form.WINDOW: 9 if target.runs_groups_on_one_thread else 16,
        Form.STREAM: 256 if is_cached(tiling) else 129,
        Form.TURN: 1,
    }[tiling.form]


def _trips(tiling: Tiling, domain: Domain) -> Value:
    """Of the loops that one tile's axes follow."""
    own = (
        _product(tk.as_formula(domain.trips[axis.loop.trip]) for axis in each.axes if axis.loop)
        for each in tiling.tiled
    )
    return fold("max", *own)


def _time(shape: Shape, tiling: Tiling, domain: Domain, units: int) -> Value:
    """Of the compute unit that gets the most blocks."""
    rounds = fold("ceil_div", _product(shape.groups(tiling, domain)), units)
    return fold("*", rounds, prod(shape.sides(tiling).values()) * 100 // shape.speed)


def _product(values: Iterable[Value]) -> Value:
    one: Value = 1
    return reduce(partial(fold, "*"), values, one)

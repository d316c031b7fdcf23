"""Which tiling pays, and for which launches. docs/benchmarks.md has the measurements."""

from functools import partial, reduce
from math import prod

from cltrans import toolkit as tk
from cltrans.toolkit import Access, Obstacle, Value, cost, fold, polynomials

from .analyse.domain import Domain
from .analyse.operands import Form, Operand, Tiling, distance
from .shapes import Shape

_ADVICE = "; give force=true to tile it anyway"
_LANES = 32
_SHARERS = 16  # of an element of a product's tile, at least
_MARGIN = 1.5  # tiles must touch this many times fewer blocks of memory
_MOST_OPERATIONS = 24  # for each operand; beyond, loads that the cache serves cost next to nothing
_CPU_MOST_OPERATIONS = 9  # less than one costly built-in, which only `widen` puts on vectors
_FEWEST_TRIPS = {Form.PRODUCT: 12, Form.WINDOW: 16, Form.STREAM: 128, Form.TURN: 1}
_WORKERS_PER_UNIT = 128  # whose groups a GPU holds at once, if each has one row of workers


def traffic(tiling: Tiling, domain: Domain, target: tk.Target) -> float:
    """The blocks of memory that neighbouring items touch, as `cost.traffic` counts them."""
    rest = [each for each in domain.values.accesses if each not in tiling.accesses]
    return _traffic(rest, tiling.x, target) + sum(_staged(x, tiling, target) for x in tiling.tiled)


def operations(tiling: Tiling, domain: Domain) -> int:
    """In one trip."""
    trips = sum({x.loops: cost.repeats(x.loops) for x in tiling.tiled}.values())
    return cost.arithmetic(domain.values, in_loops=tiling.form is not Form.TURN) // trips


def require_profit(tiling: Tiling, domain: Domain, target: tk.Target) -> None:
    values, form = domain.values, tiling.form
    if not (target.has_fast_local_memory or target.runs_groups_on_one_thread):
        raise Obstacle("this device's local memory is no faster than its cache" + _ADVICE)
    if other := next((each for each in values.loops if each not in tiling.loops), None):
        raise Obstacle(
            "this loop has nothing to stage, and may take most of the time" + _ADVICE, other.node
        )
    for each in domain.memory.shared:
        is_dense_store = form is Form.STREAM and not each.reads and _is_dense(each, tiling.x)
        if each not in tiling.accesses and each.place.loops and not is_dense_store:
            raise Obstacle("its loop would still wait for this access" + _ADVICE, each.node)
        if each.synchronizes:
            raise Obstacle("its atomics may take most of the time" + _ADVICE, each.node)
    for operand in tiling.tiled:
        if not all(_is_half_plane(each, domain) for each in operand.hidden) or cost.may_be_rare(
            operand.accesses[0]
        ):
            raise Obstacle("few work-items may need this load" + _ADVICE, operand.accesses[0].node)
    is_turned = any(map(_is_across, tiling.tiled, [tiling] * len(tiling.tiled)))
    if form is Form.STREAM and target.runs_groups_on_one_thread:
        raise Obstacle("its work-items share nothing, and a CPU loads ahead by itself" + _ADVICE)
    if form is Form.STREAM and not is_turned:
        return
    if traffic(tiling, domain, target) * _MARGIN > _traffic(values.accesses, 0, target):
        raise Obstacle("tiles would save little memory traffic" + _ADVICE)
    is_cached = not is_turned and all(_is_dense(x, 0) for x in tiling.accesses)
    if target.runs_groups_on_one_thread:
        most = _CPU_MOST_OPERATIONS if form is not Form.TURN else _MOST_OPERATIONS
        is_plain = all(not x.hidden and (x.element.size or 0) >= 4 for x in tiling.tiled)
        if form is Form.PRODUCT and is_cached and is_plain:
            raise Obstacle("its loads run along memory, where vectors serve them better" + _ADVICE)
    else:
        most = _MOST_OPERATIONS * len(tiling.tiled) * (1 if is_cached else 8)
        if (
            form is Form.PRODUCT
            and is_cached
            and len({x.axes[-1] for x in tiling.tiled if x.axes[1:]}) < 2
        ):
            raise Obstacle("its work-items share loads in one dimension only" + _ADVICE)
    if operations(tiling, domain) > most:
        raise Obstacle("its loads are a small part of its work" + _ADVICE)


def launches(
    shapes: list[Shape], tiling: Tiling, domain: Domain, target: tk.Target
) -> list[list[Value]]:
    """For each shape, what a launch needs for it to beat the original and the later shapes."""
    trips = [
        _product(
            [
                tk.as_formula(domain.trips[each.trip])
                for each in operand.loops
                if each.trip in operand.index.leaves()
                and operand.stage in operand.loops[: operand.loops.index(each) + 1]
            ]
        )
        for operand in tiling.tiled
    ]
    is_long = fold("<=", _FEWEST_TRIPS[tiling.form], fold("max", *trips))
    items, units = _product([domain.box.size(each) for each in range(3)]), target.compute_units
    found = []
    for at, shape in enumerate(shapes):
        groups, area = _product(shape.groups(tiling, domain)), prod(shape.sides(tiling).values())
        is_full = fold(
            "<=",
            fold("*", groups, area * 3),
            fold("*", items, 4 if tiling.form is Form.TURN else 6),
        )
        own = [is_long, is_full]
        if tiling.form is Form.STREAM and not target.runs_groups_on_one_thread:
            is_turned = any(_is_across(each, tiling) for each in tiling.tiled)
            if shape is not shapes[-1]:
                own.append(fold("<=", items, units * _WORKERS_PER_UNIT))
            elif not is_turned:
                own.append(fold("<=", items, units * _WORKERS_PER_UNIT * 4))
        else:
            own.append(fold("<=", units // 2 if target.resident_items else units, groups))
            if tiling.form is Form.PRODUCT:
                times = [_time(each, tiling, domain, units) for each in shapes[at:]]
                own += [fold("<=", times[0], each) for each in times[1:]]
            elif shape is not shapes[-1]:
                own.append(fold("<=", 4 * units, groups))
        found.append([each for each in own if each != 1])
    return found


def _time(shape: Shape, tiling: Tiling, domain: Domain, units: int) -> Value:
    """Of the compute unit that gets the most blocks."""
    rounds = fold("ceil_div", _product(shape.groups(tiling, domain)), units)
    return fold("*", rounds, prod(shape.sides(tiling).values()) * 100 // shape.speed)


def _product(values: list[Value]) -> Value:
    one: Value = 1
    return reduce(partial(fold, "*"), values, one)


def _traffic(accesses: list[Access], along: int, target: tk.Target) -> float:
    steps = [(n * (along == 0), n * (along == 1), n * (along == 2)) for n in range(_LANES)]
    return cost.traffic(accesses, steps, target)


def _staged(operand: Operand, tiling: Tiling, target: tk.Target) -> float:
    assert operand.grain
    span = _LANES * distance(operand.accesses[0], operand.grain)
    blocks = sum(min(max(span / size, 1), _LANES) for size in target.transfer_bytes)
    moving = [each for each in operand.loops if each.trip in operand.index.leaves()]
    sharers = {
        Form.PRODUCT: _SHARERS,
        Form.WINDOW: min(
            cost.repeats(each.loop for each in operand.axes if each.loop), 4 * _SHARERS
        ),
    }.get(tiling.form, 1 if operand.axes[1:] else _SHARERS)
    return blocks * cost.repeats(moving) / sharers


def _is_across(operand: Operand, tiling: Tiling) -> bool:
    return operand.spans(tiling.x) and not _is_dense(operand.accesses[0], tiling.x)


def _is_dense(access: Access, along: int) -> bool:
    moved = [int(each == along) for each in range(3)]
    return abs(cost.guess(access.offset, moved) - cost.guess(access.offset)) <= 4 * (
        access.size or 0
    )


def _is_half_plane(test: tk.Polynomial, domain: Domain) -> bool:
    """As in `j >= i`, which whole blocks can skip."""
    bound = polynomials.operation_of(test, "<=")
    return bool(
        bound and domain.can_follow(test) and bound.operands[1].leaves() == bound.operands[1].atoms
    )

"""Whether a tiling pays. docs/benchmarks.md has the measurements."""

from cltrans import toolkit as tk
from cltrans.toolkit import Access, Obstacle, cost, polynomials

from .analyse.domain import Domain
from .analyse.operands import Axis, Form, Operand, Tiling, distance

_LANES = 32
_SHARERS = 16  # of an element of a product's tile, at least
_MARGIN = 1.5  # tiles must touch this many times fewer blocks of memory
_MOST_OPERATIONS = 24  # for each load that a cache serves
_ACROSS = 8  # such loads cost as much as one across the grain
_FEW_OPERATIONS = 9  # less than one costly built-in


def traffic(tiling: Tiling, domain: Domain, target: tk.Target) -> float:
    """The blocks of memory that neighbouring items touch, as `cost.traffic` counts them."""
    rest = [each for each in domain.values.accesses if each not in tiling.accesses]
    return _traffic(rest, tiling.x, target) + sum(_staged(x, tiling, target) for x in tiling.tiled)


def operations(tiling: Tiling, domain: Domain) -> int:
    """In one trip."""
    trips = sum({x.loops: cost.repeats(x.loops) for x in tiling.tiled}.values())
    return cost.arithmetic(domain.values, in_loops=tiling.form is not Form.TURN) // trips


def require_profit(tiling: Tiling, domain: Domain, target: tk.Target) -> None:
    if not (target.has_fast_local_memory or target.runs_groups_on_one_thread):
        raise no_gain("this device's local memory is no faster than its cache")
    _require_all_the_work(tiling, domain)
    is_plain_stream = tiling.form is Form.STREAM and is_cached(tiling)
    saved = _traffic(domain.values.accesses, 0, target) / traffic(tiling, domain, target)
    if saved < _MARGIN and not is_plain_stream:
        raise no_gain("tiles would save little memory traffic")
    if tiling.form is Form.STREAM and target.runs_groups_on_one_thread:
        raise no_gain("its work-items share nothing, and a CPU loads ahead by itself")
    is_narrow = all((each.element.size or 0) < 4 for each in tiling.tiled)
    has_vectors = any(cost.is_vectorized(each, domain.values) for each in tiling.loops)
    if target.has_vector_registers and is_narrow and has_vectors:
        raise no_gain("the driver puts its loop on vectors already")
    if is_cached(tiling) and _suits_vectors(tiling, domain, target):
        raise no_gain("its loads run along memory, where vectors serve them better")
    if operations(tiling, domain) > _most_operations(tiling, target):
        raise no_gain("its loads are a small part of its work")


def is_cached(tiling: Tiling) -> bool:
    """Whether neighbouring work-items load side by side already, so that a cache serves them."""
    return all(_is_dense(each, along) for each in tiling.accesses for along in (0, tiling.x))


def no_gain(reason: str, at: tk.tree.Node | None = None) -> Obstacle:
    return Obstacle(f"{reason}; give force=true to tile it anyway", at)


def _require_all_the_work(tiling: Tiling, domain: Domain) -> None:
    """What tiles do not serve gets slower, since fewer work-items are in flight."""
    for loop in domain.values.loops:
        if loop not in tiling.loops:
            raise no_gain(
                "this loop has nothing to stage, and may take most of the time", loop.node
            )
    for each in domain.memory.shared:
        is_dense_store = tiling.form is Form.STREAM and not each.reads and _is_dense(each, tiling.x)
        if each not in tiling.accesses and each.place.loops and not is_dense_store:
            raise no_gain("its loop would still wait for this access", each.node)
        if each.synchronizes:
            raise no_gain("its atomics may take most of the time", each.node)
    for operand in tiling.tiled:
        if not all(_is_half_plane(each, domain) for each in operand.hidden):
            raise no_gain("few work-items may need this load", operand.accesses[0].node)


def _suits_vectors(tiling: Tiling, domain: Domain, target: tk.Target) -> bool:
    """Then `widen` gains as much or more."""
    if tiling.form is Form.WINDOW:
        return all(
            sum(bool(axis.loop) for axis in each.axes) == 1
            and each.index.stride(domain.ids[tiling.x]) is not None
            and not each.tests
            for each in tiling.tiled
        )
    if tiling.form is Form.PRODUCT and target.has_vector_registers:
        return all(not each.hidden and (each.element.size or 0) >= 4 for each in tiling.tiled)
    shares_both_ways = all(any(x.spans(d) for x in tiling.tiled) for d in (tiling.x, tiling.y))
    return tiling.form is Form.PRODUCT and not shares_both_ways


def _most_operations(tiling: Tiling, target: tk.Target) -> int:
    """In one trip. With more, they take the time, and not the loads."""
    if tiling.form is Form.TURN:
        return _MOST_OPERATIONS * (1 if target.has_vector_registers else _ACROSS)
    if tiling.form is Form.STREAM or target.has_vector_registers:
        return _FEW_OPERATIONS
    return _MOST_OPERATIONS * len(tiling.tiled) * (1 if is_cached(tiling) else _ACROSS)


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


def _is_dense(access: Access, along: int) -> bool:
    return distance(access, Axis(along)) <= 4 * (access.size or 0)


def _is_half_plane(test: tk.Polynomial, domain: Domain) -> bool:
    """As in `j >= i`, which whole blocks can skip."""
    bound = polynomials.operation_of(test, "<=")
    return bool(bound and domain.can_follow(test) and test.leaves() == bound.operands[1].atoms)

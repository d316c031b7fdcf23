"""Whether a tiling pays: what it would save and cost, for `cost.candidates` to price."""

from collections.abc import Iterable

from cltrans import toolkit as tk
from cltrans.toolkit import Access, Obstacle, cost, polynomials

from .analyse.domain import Domain
from .analyse.operands import Axis, Form, Operand, Tiling, distance

_LANES = 32
_SHARERS = 16  # of an element of a product's tile, at least
_MARGIN, _WIDE_MARGIN = 1.25, 2  # about the model's error; the second where nobody measured


def traffic(tiling: Tiling, domain: Domain, target: tk.Target) -> float:
    """The blocks of memory that neighbouring items touch, as `cost.traffic` counts them."""
    rest = [each for each in domain.values.accesses if each not in tiling.accesses]
    return _traffic(rest, tiling.x, target) + sum(_staged(x, tiling, target) for x in tiling.tiled)


def operations(tiling: Tiling, domain: Domain) -> int:
    """In one trip."""
    return cost.arithmetic(domain.values, in_loops=tiling.form is not Form.TURN) // _trips(tiling)


def expected_gain(tiling: Tiling, domain: Domain, target: tk.Target, uses_vectors: bool) -> float:
    """Raises an `Obstacle` unless tiles beat both the original and what other passes make of it."""
    if not (target.has_fast_local_memory or target.runs_groups_on_one_thread):
        raise no_gain("this device's local memory is no faster than its cache")
    _require_known_work(tiling, domain)
    work = _staging(tiling, domain, target, uses_vectors)
    times = cost.candidates(work, target)
    margin = _MARGIN if target.unit_costs else _WIDE_MARGIN
    if times.tiled * margin > times.original:
        raise _loss(work, tiling, domain)
    if times.tiled > times.others:
        waits = _untiled(tiling, domain)
        raise no_gain("vectors or wide loads would serve it better", *(x.node for x in waits[:1]))
    return times.original / times.tiled


def is_cached(tiling: Tiling) -> bool:
    """Whether neighbouring work-items load side by side already, so that a cache serves them."""
    return all(_is_dense(each, along) for each in tiling.accesses for along in (0, tiling.x))


def no_gain(reason: str, at: tk.tree.Node | None = None) -> Obstacle:
    return Obstacle(f"{reason}; give force=true to tile it anyway", at)


def _require_known_work(tiling: Tiling, domain: Domain) -> None:
    """No price bounds what these cost, and all but the tiled loads get slower."""
    for loop in domain.values.loops:
        if loop not in tiling.loops and not cost.known_trips(loop):
            why = "this loop has nothing to stage, and may take most of the time"
            raise no_gain(why, loop.node)
    for each in (each for each in domain.memory.shared if each.synchronizes):
        raise no_gain("its atomics may take most of the time", each.node)
    for operand in tiling.tiled:
        if not all(_is_half_plane(each, domain) for each in operand.hidden):
            raise no_gain("few work-items may need this load", operand.accesses[0].node)


def _loss(work: cost.Staging, tiling: Tiling, domain: Domain) -> Obstacle:
    if waits := _untiled(tiling, domain):
        return no_gain("its loop would still wait for this access", waits[0].node)
    if work.operations > work.blocks:
        return no_gain("its loads are a small part of its work")
    return no_gain("tiles would save little memory traffic")


def _staging(tiling: Tiling, domain: Domain, target: tk.Target, uses_vectors: bool) -> cost.Staging:
    def others(along: int) -> cost.Untiled:
        rest = [each for each in domain.values.accesses if each not in tiling.accesses]
        looped = _traffic((each for each in rest if each.place.loops), along, target)
        return cost.Untiled(looped, _traffic(rest, along, target) - looped)

    tiled, is_stream = tiling.tiled, tiling.form is Form.STREAM
    is_narrow = all((each.element.size or 0) < 4 for each in tiled)
    waits = (each for each in _untiled(tiling, domain) if each.reads)
    return cost.Staging(
        loads=sum(cost.repeats(each.loops) for each in tiled),
        scattered=sum(cost.repeats(x.loops) for x in tiled if not _is_dense(x.accesses[0], 0)),
        blocks=_traffic(tiling.accesses, 0, target),
        edge_tests=sum(cost.repeats(x.loops) * _edge_tests(x, tiling, domain) for x in tiled),
        operations=cost.arithmetic(domain.values),
        copies=sum(_copies(each, tiling) for each in tiled),
        copied_blocks=sum(_staged(each, tiling, target) for each in tiled),
        others_before=others(0),
        others_after=others(tiling.x),
        waits=_trips(tiling) * is_stream,
        untiled_waits=sum(cost.repeats(each.place.loops) for each in waits) * is_stream,
        reuses_reads=tiling.form is Form.PRODUCT,
        rows_share_loads=is_cached(tiling) and _rows_share_loads(tiling, domain),
        has_loops=bool(tiling.loops),
        is_narrow=is_narrow,
        is_vectorized_already=is_narrow
        and any(cost.is_vectorized(each, domain.values) for each in tiling.loops),
        tiles_use_vectors=uses_vectors,
    )


def _untiled(tiling: Tiling, domain: Domain) -> list[Access]:
    """The accesses that its loops still make."""
    return [x for x in domain.memory.shared if x not in tiling.accesses and x.place.loops]


def _trips(tiling: Tiling) -> int:
    return sum({each.loops: cost.repeats(each.loops) for each in tiling.tiled}.values())


def _edge_tests(operand: Operand, tiling: Tiling, domain: Domain) -> int:
    """Those on each trip that differ between lanes. Compilers merge all but one for each side."""
    if tiling.form is not Form.WINDOW:
        return min(len(operand.hidden), 1)
    own = [x.value for x in operand.index.nested_atoms() if isinstance(x, polynomials.Operation)]
    lane, trips = domain.ids[tiling.x], {each.trip for each in operand.loops}
    leaves = (each.leaves() for each in (*own, *operand.tests))
    return min(sum(lane in each and bool(trips & each) for each in leaves), 2)


def _rows_share_loads(tiling: Tiling, domain: Domain) -> bool:
    """In a product, and in a plain window along one dimension."""
    if tiling.form is not Form.WINDOW:
        return tiling.form is Form.PRODUCT
    return all(
        sum(bool(axis.loop) for axis in each.axes) == 1
        and each.index.stride(domain.ids[tiling.x]) is not None
        and not each.tests
        for each in tiling.tiled
    )


def _traffic(accesses: Iterable[Access], along: int, target: tk.Target) -> float:
    steps = [(n * (along == 0), n * (along == 1), n * (along == 2)) for n in range(_LANES)]
    return cost.traffic(accesses, steps, target)


def _staged(operand: Operand, tiling: Tiling, target: tk.Target) -> float:
    assert operand.grain
    span = _LANES * distance(operand.accesses[0], operand.grain)
    blocks = sum(min(max(span / size, 1), _LANES) for size in target.transfer_bytes)
    return blocks * _copies(operand, tiling)


def _copies(operand: Operand, tiling: Tiling) -> float:
    """One work-item's share of the elements that fill its tile."""
    moving = [each for each in operand.loops if each.trip in operand.index.leaves()]
    window = cost.repeats(each.loop for each in operand.axes if each.loop)
    sharers = {Form.PRODUCT: _SHARERS, Form.WINDOW: min(window, 4 * _SHARERS)}
    return cost.repeats(moving) / sharers.get(tiling.form, 1 if operand.axes[1:] else _SHARERS)


def _is_dense(access: Access, along: int) -> bool:
    return distance(access, Axis(along)) <= 4 * (access.size or 0)


def _is_half_plane(test: tk.Polynomial, domain: Domain) -> bool:
    """As in `j >= i`, which whole blocks can skip."""
    bound = polynomials.operation_of(test, "<=")
    return bool(bound and domain.can_follow(test) and test.leaves() == bound.operands[1].atoms)

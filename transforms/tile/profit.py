"""Whether a tiling pays: what it would save and cost, for `cost.staging_times` to price."""

from collections.abc import Iterable
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Access, Obstacle, cost, polynomials

from .analyse.domain import Domain
from .analyse.operands import Axis, Form, Operand, Tiling, distance

_LANES = 32
_SHARERS = 16  # of an element of a product's tile, at least
_MODEL_ERROR = 1.25


def traffic(tiling: Tiling, domain: Domain, target: tk.Target) -> float:
    """The blocks of memory that neighbouring items touch, as `cost.traffic` counts them."""
    rest = [each for each in domain.values.accesses if each not in tiling.accesses]
    return _traffic(rest, tiling.x, target) + sum(_staged(x, tiling, target) for x in tiling.tiled)


def operations(tiling: Tiling, domain: Domain) -> int:
    """In one trip."""
    return cost.arithmetic(domain.values, in_loops=tiling.form is not Form.TURN) // _trips(tiling)


def promising_work(tiling: Tiling, domain: Domain, target: tk.Target) -> cost.Staging:
    """Raises an `Obstacle` unless tiles win at their best. That spares most kernels the rewrite."""
    if not (target.has_fast_local_memory or target.runs_groups_on_one_thread):
        raise no_gain("this device's local memory is no faster than its cache")
    _require_known_work(tiling, domain)
    work = _staging(tiling, domain, target)
    winning_gain(work, tiling, domain, target)
    return work


def winning_gain(work: cost.Staging, tiling: Tiling, domain: Domain, target: tk.Target) -> float:
    """Raises an `Obstacle` unless tiles beat both the original and what other passes make of it."""
    times = cost.staging_times(work, target)
    gain, margin = times.original / times.tiled, cost.margin(target, _MODEL_ERROR)
    if gain >= margin and times.tiled <= times.without_tiles:
        return gain
    if untiled := _untiled(tiling, domain):
        raise no_gain("its loop would still wait for this access", untiled[0].node)
    if gain >= margin:
        raise no_gain("vectors or wide loads would serve it better")
    idle = replace(work, operations=0, sure_operations=0, library_calls=0)
    if (bare := cost.staging_times(idle, target)).original >= margin * bare.tiled:
        raise no_gain("its loads are a small part of its work")
    if not tiling.loops:
        raise tk.NothingToDo("tiles would save little memory traffic")
    raise no_gain("tiles would save little memory traffic")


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
        if cost.may_be_skipped(loop, domain.values):
            raise no_gain("few work-items may need this loop", loop.node)
    if atomic := next((each for each in domain.memory.shared if each.synchronizes), None):
        raise no_gain("its atomics may take most of the time", atomic.node)
    for operand in tiling.tiled:
        is_put_off = cost.may_be_put_off(operand.accesses[0], domain.values)
        if is_put_off or not all(_is_half_plane(each, domain) for each in operand.hidden):
            raise no_gain("few work-items may need this load", operand.accesses[0].node)
        if tiling.form is Form.STREAM and operand.index.stride(domain.ids[tiling.x]) is None:
            raise no_gain("its neighbours may load one element", operand.accesses[0].node)


def _staging(tiling: Tiling, domain: Domain, target: tk.Target) -> cost.Staging:
    def untiled_blocks(along: int) -> cost.Blocks:
        rest = [each for each in values.accesses if each not in tiling.accesses]
        looped = _traffic((each for each in rest if each.place.loops), along, target)
        return cost.Blocks(looped, _traffic(rest, along, target) - looped)

    tiled, values = tiling.tiled, domain.values
    is_narrow = all((each.element.size or 0) < 4 for each in tiled)
    untiled_loads = (each for each in _untiled(tiling, domain) if each.reads)
    in_arrays = sum(cost.repeats(x.place.loops) for x in values.accesses if x.space == "private")
    # A subscript from data may cost the original less than was guessed, so it counts as no saving.
    before, after = untiled_blocks(0), untiled_blocks(tiling.x)
    return cost.Staging(
        loads=sum(cost.repeats(each.loops) for each in tiled),
        scattered=sum(cost.repeats(x.loops) for x in tiled if not _is_dense(x.accesses[0], 0)),
        blocks=_traffic(tiling.accesses, 0, target),
        edge_tests=sum(cost.repeats(x.loops) * _edge_tests(x, tiling, domain) for x in tiled),
        copies=sum(_copies(each, tiling) for each in tiled),
        copied_blocks=sum(_staged(each, tiling, target) for each in tiled),
        untiled_loads=sum(cost.repeats(each.place.loops) for each in untiled_loads),
        untiled_before=before._replace(in_loops=min(before.in_loops, after.in_loops)),
        untiled_after=after,
        operations=cost.arithmetic(values) + in_arrays,
        sure_operations=cost.arithmetic(values, is_sure=True) + in_arrays,
        # Strips are for long loops, beside which a call before or after them is nothing.
        library_calls=0 if tiling.form.has_strips else cost.library_calls(values),
        trips=_trips(tiling) if tiling.loops else 0,
        is_stream=tiling.form is Form.STREAM,
        is_product=tiling.form is Form.PRODUCT,
        rows_share_loads=is_cached(tiling) and _rows_share_loads(tiling, domain),
        is_narrow=is_narrow,
        is_vectorized_already=is_narrow
        and any(cost.is_vectorized(x, values, target) for x in tiling.loops),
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

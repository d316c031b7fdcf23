"""The shape of work-group that suits a kernel, as formulas of the launch."""

from collections.abc import Sequence
from typing import NamedTuple

from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.values import Values
from cltrans.cost.memory import Steps, comes_from_data, traffic
from cltrans.plan.formula import Formula, Value, apply, fold, labelled
from cltrans.plan.requirements import WORK_ITEMS
from cltrans.plan.variants import Grid
from cltrans.target.properties import CPU_GROUP_STACK_BYTES, Target

_ITEMS = 256  # in a group, where the grid is large
_GROUPS_PER_UNIT = 2  # on a GPU; with fewer, some compute units have nothing to do
_CPU_GROUPS_PER_UNIT = 16
_DEEPEST = 64  # NVIDIA's limit in dimension 2
_NARROWEST = 8
_MARGIN = 1.3  # a narrower group must save this much


def is_small_grid(target: Target) -> Formula:
    """Whether the launch has too few work-items to hide the wait for a load."""
    return apply("<=", WORK_ITEMS, target.resident_items)


def best_width(accesses: Sequence[Access], along: Steps, target: Target) -> int:
    """How many of the work-items that run together should be neighbours in dimension 0.

    `along` is the step of the ids in each dimension that the kernel uses. A row is best read by
    all side by side, and a transposition is best done by a few from each of several rows.
    """
    if len(along) < 2:
        return target.simd_width
    lanes, (across, down) = target.simd_width, along[:2]

    def cost(width: int) -> float:
        places = (divmod(lane, width) for lane in range(lanes))
        steps = [tuple(x * a + y * d for a, d in zip(across, down, strict=True)) for y, x in places]
        return traffic(accesses, steps, target)  # type: ignore[arg-type]

    best = lanes
    for width in (w for w in (32, 16, _NARROWEST) if w < lanes):
        best = width if cost(width) * _MARGIN < cost(best) else best
    return best


def rows_branch_as_one(values: Values) -> bool:
    """Whether a loop tests data that a whole row shares. In narrower groups, several rows would
    run together, and each would wait for the others' branches."""
    places = {place for each in values.evaluations.values() for _, place in each if place.loops}
    tests = {x for each in places for x in each.guard.tests(each.loops[0].inside)}
    return any(comes_from_data(each) and each.dimensions == {1} for each in tests)


def group_shape(target: Target, sizes: Grid, width: int, private_bytes: int = 0) -> Grid:
    items = fold("*", fold("*", sizes[0], sizes[1]), sizes[2])
    if target.resident_items:
        share, narrowest, row = _gpu_limits(target, items, sizes[0], width)
    else:
        share, narrowest, row = _cpu_limits(target, items, sizes[0], private_bytes)
    total = fold("floor_pow2", fold("min", apply("group_limit"), _ITEMS, share))
    total = labelled("group_items", total)
    rest = fold("floor_pow2", fold("/", total, fold("min", total, narrowest)))
    down = labelled("down", fold("min", rest, _room(sizes[1])))
    deep = labelled("deep", fold("min", fold("/", rest, down), _room(sizes[2]), _DEEPEST))
    across = fold("min", fold("/", total, fold("*", down, deep)), row)
    return labelled("across", across), down, deep


class _Limits(NamedTuple):
    items: Value  # the most in a group
    narrowest: Value
    widest: Value


def _gpu_limits(target: Target, items: Value, row: Value, width: int) -> _Limits:
    """A row that cannot be cut into pieces of this width without waste stays whole."""
    share = fold("/", items, target.compute_units * _GROUPS_PER_UNIT)
    is_short = fold("<", _room(row), width)
    widest = labelled("row", fold("select", is_short, fold("max", row, 1), _room(row)))
    narrowest = fold("select", is_short, widest, width)
    return _Limits(fold("max", share, target.simd_width), narrowest, widest)


def _cpu_limits(target: Target, items: Value, row: Value, private_bytes: int) -> _Limits:
    """Powers of two, since its driver compiles a kernel again for every shape."""
    share = fold("/", items, target.compute_units * _CPU_GROUPS_PER_UNIT)
    # An idle work-item costs next to nothing, and a short row costs cache lines.
    whole = fold("floor_pow2", fold("-", fold("*", row, 2), 1))
    return _Limits(fold("min", share, CPU_GROUP_STACK_BYTES // max(private_bytes, 1)), whole, whole)


def _room(size: Value) -> Value:
    """The longest side that wastes at most an eighth of the work-items when it rounds up."""
    return fold("max", fold("gcd", size, _ITEMS), fold("floor_pow2", fold("/", size, 8)))

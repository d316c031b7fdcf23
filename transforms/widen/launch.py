"""How the original launch becomes that of the widened kernel."""

from cltrans.plan.formula import Formula, Value, apply
from cltrans.plan.variants import HiddenArgument, Stage
from cltrans.target.properties import CPU_GROUP_STACK_BYTES, Target

from .assembly import Widened
from .decision import Decision

_INT_MAX = 2**31 - 1
_FEWEST_IN_A_ROW = 4  # wide items; in shorter rows, too much is left to the scalar remainder
_GPU_GROUP, _GPU_ROWS = 256, 8
_CPU_GROUP, _CPU_GROUPS_PER_UNIT = 256, 16


def conditions(decision: Decision, made: Widened) -> list[tuple[str, Formula]]:
    """What a launch must have for the widened kernel to run, in words and as a formula."""
    width, sizes = decision.width, [apply("global_size", dimension) for dimension in range(3)]
    found: list[tuple[str, Formula]] = []
    if made.tile.keeps_groups:
        group = apply("local_size", 0)
        found += [
            ("a given local size", apply("<", 0, group)),
            (
                f"groups a multiple of {width} wide",
                apply("==", apply("remainder", group, width), 0),
            ),
        ]
    else:
        if fewest := decision.min_items:
            row = width * _FEWEST_IN_A_ROW
            found += [
                (f"{fewest:,}+ work-items", apply("<=", fewest, sizes[0] * sizes[1] * sizes[2])),
                (f"{row}+ in dimension 0", apply("<=", row, sizes[0])),
            ]
        if decision.whole_rows:
            padded = apply("ceil_div", sizes[0], width) * width
            found.append((f"a multiple of {width} in dimension 0", apply("<=", padded, sizes[0])))
    # The lanes' ids are taken to stay in order when the kernel narrows them to an int.
    end = apply("global_offset", 0) + sizes[0]
    found.append(("ids below INT_MAX", apply("<=", end, _INT_MAX)))
    if made.tally.wrapping_bytes:
        # A 32-bit index can only wrap between two valid elements of a buffer that has 2**32.
        limit = min(made.tally.wrapping_bytes) * 2**32
        is_small = apply("<=", apply("largest_buffer"), limit - 1)
        found.append((f"buffers under {limit >> 30} GiB", is_small))
    return found


def stage(decision: Decision, made: Widened, target: Target) -> Stage:
    sizes = [apply("global_size", dimension) for dimension in range(3)]
    offsets = [apply("global_offset", dimension) for dimension in range(3)]
    requires = tuple(formula for _, formula in conditions(decision, made))
    hidden = [HiddenArgument("begin", offsets[0]), HiddenArgument("end", offsets[0] + sizes[0])]
    if made.tile.keeps_groups:
        group = [apply("local_size", dimension) for dimension in range(3)]
        return Stage(
            requires=requires,
            arguments=tuple(hidden),
            global_size=(sizes[0] // decision.width, sizes[1], sizes[2]),
            local_size=(group[0] // decision.width, group[1], group[2]),
            global_offset=(0, offsets[1], offsets[2]),
        )
    items = apply("ceil_div", sizes[0], decision.width)
    rows = sizes[1]
    row_offset: Value = offsets[1]
    if made.tile.rows > 1:
        hidden += [
            HiddenArgument("begin_y", offsets[1]),
            HiddenArgument("end_y", offsets[1] + rows),
        ]
        rows, row_offset = apply("ceil_div", rows, made.tile.rows), 0
    across, down = _group(items, rows, sizes[2], target, made.private_bytes)
    return Stage(
        requires=requires,
        arguments=tuple(hidden),
        # Whole groups: for a size with no small divisors, drivers would pick groups of one.
        global_size=(apply("ceil_div", items, across) * across, rows, sizes[2]),
        local_size=(across, down, 1),
        global_offset=(0, row_offset, offsets[2]),
    )


def _group(
    items: Formula, rows: Formula, layers: Formula, target: Target, private_bytes: int
) -> tuple[Formula, Formula]:
    """Powers of two, since some drivers compile a kernel again for every group size."""
    fits = CPU_GROUP_STACK_BYTES // max(private_bytes, 1)
    if target.is_gpu:
        size = apply("floor_pow2", apply("min", apply("group_limit"), min(_GPU_GROUP, fits)))
        # Rows that share a group share its cache: 32 x 8 beats 256 x 1 by half on matmul.
        widest = apply("max", size // apply("gcd", rows, _GPU_ROWS), 1)
    else:
        share = items * rows * layers // (target.compute_units * _CPU_GROUPS_PER_UNIT)
        widest = size = apply(
            "floor_pow2", apply("min", apply("group_limit"), min(_CPU_GROUP, fits), share)
        )
    across = Formula("min", (widest, apply("floor_pow2", items)), "across")
    return across, apply("gcd", rows, size // across)

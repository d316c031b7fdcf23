"""How the original launch becomes that of the widened kernel."""

from cltrans import toolkit as tk

from .assembly import Widened
from .decision import Decision
from .facts import KernelFacts
from .lower.addresses import SHUFFLED_STRIDES

_INT_MAX = 2**31 - 1
_UNWRAPPED_ELEMENTS = 2**32 - max(SHUFFLED_STRIDES)  # the least gap that a wrap leaves
_FEWEST_IN_A_ROW = 4  # wide items; in shorter rows, too much is left to the scalar remainder
_TO_PAY_FOR_EDGES = 4  # more of them, where a guard sends both ends of each row there
_IDLE_SHARE = 4  # work-items for each busy one
_GPU_GROUP, _GPU_ROWS = 256, 8
_CPU_GROUP, _CPU_GROUPS_PER_UNIT = 256, 16


def conditions(
    decision: Decision, made: Widened, facts: KernelFacts
) -> list[tuple[str, tk.Formula]]:
    """What a launch must have for the widened kernel to run, in words and as a formula."""
    width, sizes = decision.width, tk.requirements.SIZES
    found: list[tuple[str, tk.Formula]] = []
    if fewest := decision.min_items:
        x, y, z = facts.busy_sizes
        busy = tk.fold("*", tk.fold("*", x, y), z)
        found.append((f"{fewest:,}+ work-items", tk.formula("<=", fewest, busy)))
        if (x, y, z) != sizes:  # the scalar code starts again where a guard fails
            is_busy = tk.formula("<=", tk.requirements.WORK_ITEMS, tk.fold("*", busy, _IDLE_SHARE))
            found.append(("at least a quarter of them inside its guards", is_busy))
    if made.tile.keeps_groups:
        group = tk.formula("local_size", 0)
        found += [
            ("a given local size", tk.formula("<", 0, group)),
            (
                f"groups a multiple of {width} wide",
                tk.formula("==", tk.formula("remainder", group, width), 0),
            ),
        ]
    else:
        if decision.min_items:
            row = width * (_FEWEST_IN_A_ROW + _TO_PAY_FOR_EDGES * bool(made.tally.edges))
            found.append((f"{row}+ in dimension 0", tk.formula("<=", row, sizes[0])))
        if decision.min_items and made.tally.row_lengths:
            shortest, least = (
                tk.fold("min", *made.tally.row_lengths),
                _FEWEST_IN_A_ROW * decision.lanes,
            )
            found += [(f"{least}+ trips along each row", tk.formula("<=", least, shortest))] * (
                not isinstance(shortest, int)
            )
        if decision.needs_short_groups:
            words = "groups too short or uneven for the driver's own vectors"
            found.append((words, tk.cost.has_short_groups()))
        if decision.whole_rows:
            padded = tk.formula("ceil_div", sizes[0], width) * width
            found.append(
                (f"a multiple of {width} in dimension 0", tk.formula("<=", padded, sizes[0]))
            )
    # The lanes' ids are taken to stay in order when the kernel narrows them to an int.
    end, row_end = (tk.formula("global_offset", along) + sizes[along] for along in range(2))
    end = tk.formula("max", end, row_end) if made.tile.rows > 1 else end
    found.append(("ids below INT_MAX", tk.formula("<=", end, _INT_MAX)))
    if facts.divisors:
        tests = (tk.fold("!=", tk.as_formula(each), 0) for each in facts.divisors)
        found.append(("no division by zero or with overflow", tk.formula("min", 1, *tests)))
    if made.tally.wrapping_bytes:
        # A 32-bit index can only wrap between two valid elements of a buffer that has about 2**32.
        size = min(made.tally.wrapping_bytes)
        is_small = tk.formula("<=", tk.formula("largest_buffer"), size * _UNWRAPPED_ELEMENTS)
        found.append((f"buffers under {size * 4} GiB", is_small))
    return found


def stage(decision: Decision, made: Widened, facts: KernelFacts) -> tk.Stage:
    sizes = tk.requirements.SIZES
    offsets = tk.requirements.OFFSETS
    requires = tuple(formula for _, formula in conditions(decision, made, facts))
    hidden = [
        tk.HiddenArgument("begin", offsets[0]),
        tk.HiddenArgument("end", offsets[0] + sizes[0]),
    ]
    if made.tile.keeps_groups:
        group = tk.requirements.LOCAL_SIZES
        return tk.Stage(
            requires=requires,
            arguments=tuple(hidden),
            global_size=(sizes[0] // decision.width, sizes[1], sizes[2]),
            local_size=(group[0] // decision.width, group[1], group[2]),
            global_offset=(0, offsets[1], offsets[2]),
        )
    items = tk.formula("ceil_div", sizes[0], decision.width)
    rows = sizes[1]
    row_offset: tk.Value = offsets[1]
    if made.tile.rows > 1:
        hidden += [
            tk.HiddenArgument("begin_y", offsets[1]),
            tk.HiddenArgument("end_y", offsets[1] + rows),
        ]
        rows, row_offset = tk.formula("ceil_div", rows, made.tile.rows), 0
    across, down = _group(items, rows, sizes[2], facts.target, made.private_bytes)
    return tk.Stage(
        requires=requires,
        arguments=tuple(hidden),
        # Whole groups: for a size with no small divisors, drivers would pick groups of one.
        global_size=(tk.formula("ceil_div", items, across) * across, rows, sizes[2]),
        local_size=(across, down, 1),
        global_offset=(0, row_offset, offsets[2]),
    )


def _group(
    items: tk.Formula, rows: tk.Formula, layers: tk.Formula, target: tk.Target, private_bytes: int
) -> tuple[tk.Formula, tk.Formula]:
    """Powers of two, since some drivers compile a kernel again for every group size."""
    fits = tk.CPU_GROUP_STACK_BYTES // max(private_bytes, 1)
    if not target.runs_groups_on_one_thread:
        size = tk.formula(
            "floor_pow2", tk.formula("min", tk.formula("group_limit"), min(_GPU_GROUP, fits))
        )
        # Rows that share a group share its cache: 32 x 8 beats 256 x 1 by half on matmul.
        widest = tk.formula("max", size // tk.formula("gcd", rows, _GPU_ROWS), 1)
    else:
        share = items * rows * layers // (target.compute_units * _CPU_GROUPS_PER_UNIT)
        widest = size = tk.formula(
            "floor_pow2", tk.formula("min", tk.formula("group_limit"), min(_CPU_GROUP, fits), share)
        )
    across = tk.Formula("min", (widest, tk.formula("floor_pow2", items)), "across")
    return across, tk.formula("gcd", rows, size // across)

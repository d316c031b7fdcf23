"""The pass. It changes the launch, and the kernel only to send away extra work-items."""

from dataclasses import dataclass, replace
from functools import partial
from math import prod

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, cost, formula, requirements, tree

_LARGEST = 1 << 16
# For one dimension, and for more.
_GPU_SHAPES = (
    "128 512 64 256 1024 32",
    "32x4 64x4 16x16 32x16 128x1 32x8 16x8 8x8 256x1 32x32 64x2 8x32",
)
_CPU_SHAPES = ("64 256 16 1024 4 1", "64x1 16x1 4x16 16x16 1x16 1x1")
_DIMENSIONS = (1, 0, 0), (0, 1, 0), (0, 0, 1)
_BUSY = 8  # operations for each access
_USUAL_GROUP = 256  # what a driver takes where the host gives none
_ROUND_DIVISORS = 200, 250  # of sizes such as 1,000; no formula can try every divisor


@dataclass(frozen=True)
class GroupSize(tk.Transformation):
    """Launch in work-groups of `size`, such as 32x8, or in ones that suit the grid."""

    name = "group"
    search_rank = 100
    size: tuple[int, ...] | str | None = None
    force: bool = False

    def __post_init__(self) -> None:
        if self.size is not None:
            object.__setattr__(self, "size", tk.shape_option("group:size", self.size, _LARGEST))

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace:
        shapes = _GPU_SHAPES if target.resident_items else _CPU_SHAPES
        return {"size": shapes[prod(launch.global_size[1:2]) > 1].split()}

    def apply(self, module: tree.Module, context: tk.PassContext) -> tree.Module:
        entries = [
            each if self.size else _with_open_groups(each, context) for each in context.kernels
        ]
        step = partial(self._given if self.size else self._chosen, context)
        return tk.kernel_by_kernel(
            module, context, lambda: partial(step, tk.Names.of(module)), entries=entries
        )

    def _given(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        sides = tk.sides_of(self.size)
        free, requires = tk.without_groups(kernel, context.analyses, names.fork())
        room = tk.CPU_GROUP_STACK_BYTES // prod(sides)
        if not context.target.resident_items and tk.array_bytes(kernel, context.analyses) > room:
            message = f"the private memory of {prod(sides)} work-items could overflow a CPU's stack"
            raise Obstacle(message)
        requires += [
            requirements.divides(n, s)
            for n, s in zip(sides, requirements.SIZES, strict=True)
            if n > 1
        ]
        entry = tk.copy_of(free, names.fresh(f"{kernel.name}_grouped"))
        stage = tk.Stage(tuple(requires), local_size=sides)
        message = f"groups of {self.size}, where they divide the grid"
        return _rewrite(context, module, kernel, [entry], stage, message, free is not kernel)

    def _chosen(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        target, analyses = context.target, context.analyses
        if not self.force and not target.resident_items:
            raise Obstacle("on a CPU, only a measurement can choose; give a size, or run tune")
        if _chooses_groups(kernel, context):
            raise tk.NothingToDo("an earlier pass has chosen its groups")
        self.require_modest_size(kernel, context)
        free, requires = tk.without_groups(kernel, analyses, names.fork())
        values = tk.Values(free, analyses, small_grid=True)
        may_narrow = 1 in values.used_dimensions and not cost.rows_branch_as_one(values)
        width = cost.best_width(values.accesses, _DIMENSIONS[: 1 + may_narrow], target)
        shape = cost.group_shape(
            target, requirements.SIZES, width, tk.array_bytes(kernel, analyses)
        )
        comment = f"{kernel.name}, in work-groups that suit its grid."
        regridding = tk.regrid.Regridding(free, analyses, names)
        functions, stage = regridding.finish(tk.regrid.axes_of(values), shape, "grouped", comment)
        message = f"groups {width} wide" if target.resident_items else "groups along the rows"
        if not self.force:
            poor = _poor_launches(target, width, cost.loop_work(values, target))
            requires.append(requirements.any_of(poor.values()))
            message += f", for launches with {', or '.join(poor)}"
        stage = replace(stage, requires=(*requires, *stage.requires))
        is_changed = free is not kernel or bool(stage.arguments)
        return _rewrite(context, module, kernel, functions, stage, message, is_changed)


def _rewrite(
    context: tk.PassContext,
    module: tree.Module,
    kernel: tree.Function,
    functions: list[tree.Function],
    stage: tk.Stage,
    message: str,
    is_changed: bool,
) -> tk.Rewrite:
    """The user's own kernel is copied even if unchanged: under other macros it might see groups."""
    if not is_changed and not context.is_original(kernel):
        return tk.Rewrite(module, message, (tk.Variant(kernel.name, (stage,)),), keep_general=False)
    module = tk.placed(module, context.analyses.call_graph.reachable(kernel), functions)
    variant = tk.Variant(functions[-1].name, (stage,))
    return tk.Rewrite(module, message, (variant,), keep_general=False)


def _poor_launches(target: tk.Target, width: int, work: cost.LoopWork) -> dict[str, tk.Value]:
    """Where the host's groups, or the driver's, are worth replacing."""
    given, sizes, lanes = requirements.LOCAL_SIZES, requirements.SIZES, target.simd_width
    items = given[0] * given[1] * given[2]
    is_given, is_open = formula("<", 0, items), formula("==", items, 0)
    is_tiny = formula("<", items, formula("min", lanes, requirements.WORK_ITEMS))
    is_narrow = formula("<=", given[0] * 4, formula("min", width, sizes[0]))
    is_awkward = formula("==", _has_a_long_divisor(sizes[0], lanes), 0)
    is_crowded = formula(
        "<", items * target.compute_units, requirements.WORK_ITEMS
    )  # or no group waits
    poor: dict[str, tk.Value] = {
        "tiny or narrow groups": is_given * formula("max", is_tiny, is_narrow) * is_crowded,
        "no local size and rows of an awkward length": is_open * is_awkward,
    }
    if width < lanes:
        is_wide = formula("max", is_open, formula("<", width, given[0]))
        poor["wider groups"] = is_wide * formula("<=", lanes, sizes[1])
    # Work-items that only stream through memory side by side do not compete within a unit.
    if work.scattered_loads or work.scattered_stores or work.arithmetic > _BUSY * work.accesses:
        usual = formula("select", is_given, items, _USUAL_GROUP)
        few = formula("<", requirements.WORK_ITEMS, usual * (target.compute_units * 3 // 4))
        poor["too few groups to fill the device"] = few
    return poor


def _has_a_long_divisor(row: tk.Value, lanes: int) -> tk.Value:
    """A driver's group is the longest divisor of the row, up to its usual size."""
    is_whole = formula("<", _USUAL_GROUP // 2, row) * formula("<=", row, _USUAL_GROUP)
    return requirements.any_of(
        [*(requirements.divides(n, row) for n in (lanes, *_ROUND_DIVISORS)), is_whole]
    )


def _chooses_groups(entry: tree.Function, context: tk.PassContext) -> bool:
    return any(stage.local_size for stage in context.stages(entry))


def _with_open_groups(entry: tree.Function, context: tk.PassContext) -> tree.Function:
    """An entry that `widen` made has its groups, but leaves small grids to the one behind it."""
    requires = (each for stage in context.stages(entry)[-1:] for each in stage.requires)
    needs_a_large_grid = any(
        requirements.WORK_ITEMS in getattr(r, "operands", ()) for r in requires
    )
    if _chooses_groups(entry, context) and needs_a_large_grid:
        return next(iter(context.fallbacks(entry)), entry)
    return entry

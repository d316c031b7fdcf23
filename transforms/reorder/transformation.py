"""The pass: find the grid, price each order of its dimensions, and launch the cheapest."""

from dataclasses import dataclass, replace
from functools import partial, reduce

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, cost, requirements, tree

from .digits import digits_of
from .grids import GivenGrid, SplitGrid

_MARGIN = 1.5  # another order must touch this many times fewer blocks of memory
_NEIGHBOURS = 16  # the work-items that share a cache line where they run one after another
_LONG_LOOP = 32
_SHORTEST_ROW = 16
_LONG_ROW = 512  # its last, partly filled group wastes little


@dataclass(frozen=True)
class Reorder(tk.KernelPass):
    """Give dimension 0 to the id that walks along memory."""

    name = "reorder"
    search_rank = 5
    force: bool = False

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace:
        return {"force": (False, True)}

    def rewrite_kernel(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        analyses, target, own_names = context.analyses, context.target, names.fork()
        free, requires = tk.without_groups(kernel, analyses, own_names)
        free, values, grid = _grid_of(free, analyses, own_names)
        if grid.rank == 1:
            raise tk.NothingToDo("its grid has one dimension, which it does not take apart")
        order, gain, worst = self._order(grid, values, target)
        if order[0] == 0 and isinstance(grid, GivenGrid):
            raise tk.NothingToDo("dimension 0 already walks along memory as well as any other")
        if order[0] == 0 and not self.force and _divides_by_shifts(grid):
            raise Obstacle(
                "it takes its id apart with shifts and masks, which cost next to nothing"
            )
        axes = [grid.axes[each] for each in order]
        width = cost.best_width(
            values.accesses, [grid.steps[x] for x in order if x in grid.used], target
        )
        sizes = axes[0].size, axes[1].size, axes[2].size
        shape = cost.group_shape(target, sizes, width, tk.array_bytes(kernel, analyses))
        regridding = tk.regrid.Regridding(free, analyses, names)
        grid.map(regridding, order)
        message = grid.describe(order)
        functions, stage = regridding.finish(
            axes, shape, "reordered", f"{kernel.name}, with {message}."
        )
        requires += grid.requires
        if gain > 1:
            message += f", which touches {gain:.1f} times less memory"
        if not self.force:
            words, is_long = _long_rows(sizes[0], order[0] != 0, target)
            requires.append(is_long)
            message += f", for launches with rows of {words}"
            if worst and not _is_harmless(grid, order[0], values, target):
                requires.append(_long_loops(worst))
                message += f" and loops of {_LONG_LOOP}+ trips"
        stage = replace(stage, requires=(*requires, *stage.requires))
        module = tk.placed(module, analyses.call_graph.reachable(kernel), functions)
        variant = tk.Variant(functions[-1].name, (stage,))
        return tk.Rewrite(
            module, message, (variant,), at=worst.node if worst else None, keep_general=False
        )

    def _order(
        self, grid: GivenGrid | SplitGrid, values: tk.Values, target: tk.Target
    ) -> tuple[list[int], float, tk.Access | None]:
        """The old dimensions in their new order, the gain, and the access that gains most."""

        def traffic(axis: int, accesses: list[tk.Access] = values.accesses) -> float:
            return _traffic(grid, axis, accesses, target)

        def distance(axis: int) -> int:
            offsets = (each.offset for each in values.accesses)
            return sum(abs(cost.guess(x, grid.steps[axis]) - cost.guess(x)) for x in offsets)

        best = min(grid.used, key=traffic)
        if traffic(best) * cost.margin(target, _MARGIN) >= traffic(0):
            if not self.force or isinstance(grid, SplitGrid):
                return [0, 1, 2], 1, None
            best = min(filter(None, grid.used), key=traffic)
        order = dict.fromkeys([best, *sorted(grid.used, key=distance), 0, 1, 2])
        worst = max(
            values.accesses, key=lambda x: traffic(0, [x]) - traffic(best, [x]), default=None
        )
        return list(order), traffic(0) / (traffic(best) or 1), worst


def _grid_of(
    kernel: tree.Function, analyses: tk.Analyses, names: tk.Names
) -> tuple[tree.Function, tk.Values, GivenGrid | SplitGrid]:
    """With the helpers written in that take the id apart."""
    values = tk.Values(kernel, analyses, small_grid=True)
    if not (digits := digits_of(values)):
        return kernel, values, GivenGrid(values)

    def divides(_: tree.Call, helper: tree.Function) -> bool:
        reached = analyses.call_graph.reachable(helper)
        return any(node in digits.places for each in reached for node in tk.walk(each))

    kernel = tk.copied(tk.normalised(kernel, analyses.effects, names, divides), {})
    values = tk.Values(kernel, analyses, small_grid=True)
    found = digits_of(values)
    return kernel, values, SplitGrid(found) if found else GivenGrid(values)


def _traffic(
    grid: GivenGrid | SplitGrid, axis: int, accesses: list[tk.Access], target: tk.Target
) -> float:
    """If neighbouring work-items lay along this axis."""
    x, y, z = grid.steps[axis]
    lanes = range(max(target.simd_width, _NEIGHBOURS))
    return cost.traffic(accesses, [(n * x, n * y, n * z) for n in lanes], target)


def _is_harmless(
    grid: GivenGrid | SplitGrid, axis: int, values: tk.Values, target: tk.Target
) -> bool:
    """Whether the new order suits what surely streams through memory, whatever else was guessed."""

    def streams(access: tk.Access) -> bool:
        first = cost.guess(access.offset)
        moves = all(cost.guess(access.offset, grid.steps[each]) != first for each in (0, axis))
        return moves and not cost.may_be_rare(access) and not cost.fits_a_cache(access)

    # Each counts once, since a loop may have few trips.
    sure = [replace(x, place=replace(x.place, loops=())) for x in values.accesses if streams(x)]
    return _traffic(grid, axis, sure, target) <= _traffic(grid, 0, sure, target)


def _long_loops(access: tk.Access) -> tk.Value:
    """The launches in which this access outweighs those that the new order scatters."""
    ways = [cost.likely_trips(loop) for loop in access.place.loops]
    known = [way for way in ways if way and all(map(tk.is_known_to_host, way))]
    if not known or cost.may_be_rare(access) or cost.fits_a_cache(access):
        raise Obstacle("another order would scatter accesses that surely count", access.node)
    trips = (tk.fold("ceil_div", *map(tk.as_formula, way)) for way in known)
    return tk.fold("<=", _LONG_LOOP, reduce(partial(tk.fold, "*"), trips))


def _divides_by_shifts(grid: GivenGrid | SplitGrid) -> bool:
    steps = grid.digits.steps if isinstance(grid, SplitGrid) else []
    return all((each.constant or 0).bit_count() == 1 for each in steps)


def _long_rows(row: tk.Value, is_turned: bool, target: tk.Target) -> tuple[str, tk.Value]:
    """A grid that is only split had full SIMD groups before, and must keep them."""
    lanes = target.simd_width
    if is_turned or lanes == 1:
        return f"{_SHORTEST_ROW}+", tk.fold("<=", _SHORTEST_ROW, row)
    conditions = requirements.divides(lanes, row), tk.fold("<=", _LONG_ROW, row)
    return f"{_LONG_ROW}+ or a multiple of {lanes}", requirements.any_of(conditions)

"""How many totals a group keeps, and how many groups loop over the original grid."""

from cltrans import toolkit as tk
from cltrans.toolkit import Value, cost, fold, formula, formulas, requirements, tree

from .counters import CELL_BYTES
from .entry import Entry

_MOST_BYTES = 32 << 10  # of totals in a group; more would leave a GPU few groups in flight
_FEWEST_GROUPS, _MOST_GROUPS = 2, 32  # for each compute unit
_SURE_UPDATES = 8  # for a work-item, since the trips of its loops are a guess
_UPDATES_PER_TOTAL = 8  # in each group, to pay for clearing and applying it


def stage(
    kernel: tree.Function,
    entry: Entry,
    box: tk.boxes.Box,
    requires: list[Value],
    target: tk.Target,
    force: bool,
) -> tk.Stage:
    positions: dict[tk.symbols.Symbol, int] = {
        each.symbol: at for at, each in enumerate(kernel.parameters)
    }
    free = requirements.local_memory_for(len(entry.totals))
    room = fold("/", fold("min", free, _MOST_BYTES), CELL_BYTES * len(entry.totals))
    arguments, requires = [], [*requires, requirements.IDS_FIT_AN_INT, fold("<", 0, room)]
    counts: list[Value] = []
    for totals in entry.totals:
        at = positions[totals.counter.buffer]
        cells = fold("min", formula("buffer_size", at) // CELL_BYTES, totals.counter.most_cells)
        count = formulas.labelled(totals.count.name, fold("max", fold("min", cells, room), 1))
        held = totals.counter.most_cells if totals.counter.is_bounded else count
        requires += [fold("<=", held, room)] * totals.counter.is_bounded
        arguments += [
            tk.HiddenArgument(totals.memory.name, fold("*", held, CELL_BYTES), "local"),
            tk.HiddenArgument(totals.count.name, count),
        ]
        others = (n for each, n in positions.items() if n != at and requirements.is_memory(each))
        requires += [formula("apart", *sorted((at, other))) for other in others]
        requires += [] if force else [fold("<=", cells, room)]
        counts.append(count)
    each = min(sum(totals.counter.updates for totals in entry.totals), _SURE_UPDATES)
    updates = fold("*", requirements.WORK_ITEMS, each)
    affordable = fold("/", updates, fold("*", fold("+", 0, *counts), _UPDATES_PER_TOTAL))
    requires += [] if force else [fold("<=", _FEWEST_GROUPS * target.compute_units, affordable)]
    groups = fold("max", fold("min", affordable, _MOST_GROUPS * target.compute_units), 2)
    sizes, busy = requirements.SIZES, (box.size(0), box.size(1), box.size(2))
    arguments += [tk.HiddenArgument(each.name, sizes[d]) for d, each in entry.sizes.items()]
    arguments += [tk.HiddenArgument(each.name, busy[d]) for d, each in entry.items.items()]
    requires += [formula("==", sizes[d], 1) for d in range(3) if d not in entry.sizes]
    requires += [fold("<", 0, each) for each in busy if each not in sizes]
    grid, group = _grid(list(entry.sizes), busy, groups, target)
    return tk.Stage(tuple(dict.fromkeys(requires)), tuple(arguments), grid, group)


def _grid(
    dimensions: list[int], sizes: tk.Grid, groups: Value, target: tk.Target
) -> tuple[tk.Grid, tk.Grid]:
    """A CPU's threads take whole rows, and a GPU's groups work side by side along one."""
    in_turn = target.runs_groups_on_one_thread
    shape = (1, 1, 1) if in_turn else cost.group_shape(target, sizes, target.simd_width)
    x, y, z = group = [shape[d] if d in dimensions else 1 for d in range(3)]
    grid: list[Value] = [1, 1, 1]
    left = groups
    for d in reversed(dimensions) if in_turn else dimensions:
        wanted = fold("ceil_div", sizes[d], group[d])
        count = fold("min", wanted, left) if in_turn else _even(wanted, left)
        grid[d], left = fold("*", count, group[d]), fold("max", fold("/", left, count), 1)
    return (grid[0], grid[1], grid[2]), (x, y, z)


def _even(wanted: Value, most: Value) -> Value:
    """As many groups as take the same number of rounds each."""
    return fold("max", fold("ceil_div", wanted, fold("ceil_div", wanted, most)), 1)

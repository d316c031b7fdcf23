"""The new kernel: the widened code where it applies, and the scalar code for the rest."""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Variable, expression, find, statement, tree
from cltrans.toolkit import types as t

from .fast_path import Region, for_all_lanes, peel
from .lower.codegen import Codegen
from .lower.control import ControlFlow
from .lower.helpers import call_clone, prepared, spread_parameter
from .lower.lanes import Lanes
from .scalar_kernel import ScalarKernel
from .tally import Tally

_EACH_LANE = "for (int $lane = 0; $lane < $W; $lane++) $run;"
_EACH_LANE_LEFT = "for (int $lane = 0; $lane < $W && $first + $lane < $end; $lane++) $run;"
_EACH_ROW = "for (size_t $y = $row; $y < $row + $R && $y < $row_end; $y++) $run;"
# What the first lane would be told of its group, which has W times fewer work-items now.
_OF_THE_GROUP = {
    "local_id": "get_local_id(0) * $W",
    "local_size": "get_local_size(0) * $W",
    "group": "get_group_id(0)",
    "groups": "get_num_groups(0)",
}


@dataclass(frozen=True)
class Tile:
    """The original work-items that a new one does."""

    width: int
    lanes: int  # in one vector; the rest of the width takes further vectors
    rows: int = 1
    keeps_groups: bool = False  # each group stays one, so the width divides it


def build_entry(
    item: ScalarKernel, grid: dict[str, Variable], codegen: Codegen, tile: Tile
) -> tuple[tree.Function, tree.Function, Tally]:
    """The new kernel, the same with only what runs where all guards hold, and the work in it."""
    names = codegen.local_names.fork()
    first = Variable(names.fresh("first"), tk.builtins.SIZE_T)
    ids = grid["id"], grid["local_id"]
    given = tuple(
        tk.shapes.GLOBAL_ID if p.symbol in ids else tk.shapes.UNIFORM
        for p in item.clone.function.parameters
    )
    flat = prepared(item.clone.function, given, codegen, names)
    pragmas, statements = tk.blocks.split_pragmas(flat)
    parameters = [parameter.symbol for parameter in item.kernel.parameters]
    shapes = tk.uniformity.Uniformity(flat, given, codegen.effects)
    # Lanes that went one by one could not meet at a barrier, nor declare local memory.
    stays_together = bool(item.outermost or codegen.effects.of(flat) & Effect.COLLECTIVE)
    regions = [Region([], statements)]
    if not stays_together:
        regions = peel(statements, set(parameters), shapes, codegen.effects)
    shares_loads = False
    if tile.rows > 1:
        regions, loads = _in_rows(flat, regions, grid["row"], tile.rows, shapes, codegen, names)
        shares_loads = any(shapes.of(each.index).is_affine for each in loads)

    # Behind its guards the body diverges less, so more of it stays scalar.
    flat = _with_body(flat, regions)
    shapes = tk.uniformity.Uniformity(flat, given, codegen.effects)
    lanes = Lanes(flat, shapes, codegen, names, tile.width // codegen.lanes)
    lanes.tally.shares_loads = shares_loads
    # One guard of the id only keeps it in the grid.
    lanes.tally.edges = (
        max(sum(not shapes.of(x).is_uniform for r in regions for x in r.guards) - 1, 0) * 2
    )
    control = ControlFlow(lanes, call_clone, t.VOID)
    with lanes.collecting() as copies:
        for parameter in item.kernel.parameters:
            spread_parameter(parameter, tk.shapes.UNIFORM, lanes, control)
    lowered = [control.body(region.statements) for region in regions]
    lowered[0][:0] = copies

    holes: dict[str, tk.Hole] = {**grid, "first": first, "lane": lanes.counter, "W": tile.width}
    holes |= {"R": tile.rows, "y": Variable(names.fresh("y"), tk.builtins.SIZE_T)}
    start = [tk.declare(first, expression("$begin + get_global_id(0) * $W", **holes))]
    start += [
        tk.declare(grid[k], expression(v, **holes))
        for k, v in _OF_THE_GROUP.items()
        if grid[k] in item.clone.extra
    ]
    whole = [] if tile.keeps_groups else [expression("$first + $W <= $end", **holes)]
    if tile.rows > 1:
        start.append(
            tk.declare(grid["row"], expression("$row_begin + get_global_id(1) * $R", **holes))
        )
        whole.append(expression("$row + $R <= $row_end", **holes))
    groups = [
        (
            [tk.visit.rebound(e, {grid["id"]: first}) for e in tests],
            [tk.visit.rebound(s, {grid["id"]: first}) for s in code],
        )
        for tests, code in _groups(regions, lowered, lanes, tile.width)
    ]
    code = _dispatch(
        groups, whole, _scalar_fallback(item, tile, codegen.target, holes), codegen.effects
    )
    body = tree.Block((*pragmas, *item.outermost, *start, *code))
    entry = _kernel(item.kernel, body, grid, codegen, tile)
    return entry, _with_body(entry, [Region(*each) for each in groups]), lanes.tally


def _with_body(function: tree.Function, regions: list[Region]) -> tree.Function:
    """As straight code, for the analyses: each guard, and then what follows it."""
    parts = ([*map(tree.ExprStmt, x.guards), *x.statements] for x in regions)
    return replace(function, body=tree.Block(tuple(each for part in parts for each in part)))


def _in_rows(
    flat: tree.Function,
    regions: list[Region],
    row: Variable,
    count: int,
    shapes: tk.uniformity.Uniformity,
    codegen: Codegen,
    names: tk.Names,
) -> tuple[list[Region], list[tree.Index]]:
    """The code for several rows, and the loads that they share."""
    *regions, last = regions
    loops = find(tree.Block(tuple(last.statements)), tree.Loop)
    in_loops = {each for loop in loops for each in find(loop, tree.Return)}
    rest = tk.without_returns(last.statements, names, keep=in_loops)
    regions.append(replace(last, statements=rest))
    flat = _with_body(flat, regions)
    rows = tk.Rows(flat, row, count, codegen.effects, names)
    given = tuple(
        tk.shapes.GLOBAL_ID if each.symbol is row else tk.shapes.UNIFORM for each in flat.parameters
    )
    by_row = tk.uniformity.Uniformity(flat, given, codegen.effects)

    def for_all_rows(guard: tree.Expr) -> list[tree.Expr]:
        test = for_all_lanes(guard, by_row, count) if shapes.of(guard).is_uniform else None
        return rows.for_each_row(test)[:1] if test else rows.for_each_row(guard)

    jammed = [
        Region([new for each in x.guards for new in for_all_rows(each)], rows.jammed(x.statements))
        for x in regions
    ]
    jammed[0].statements[:0] = rows.declarations
    return jammed, rows.shared_loads()


def _scalar_fallback(
    item: ScalarKernel, tile: Tile, target: tk.Target, holes: dict[str, tk.Hole]
) -> tree.Stmt:
    own = {"id": "$first + $lane", "local_id": "$local_id + $lane", "row": "$y"}
    arguments = [expression("$v", v=parameter.symbol) for parameter in item.kernel.parameters]
    keys = [key for variable in item.clone.extra for key in holes if holes[key] is variable]
    arguments += [expression(own.get(key, f"${key}"), **holes) for key in keys]
    run: tree.Stmt = tree.ExprStmt(tk.call(item.clone.function, *arguments))
    lanes = _EACH_LANE
    # A CPU's idle work-items must leave at once. On a GPU, such a loop slows the common path.
    if not tile.keeps_groups and target.runs_groups_on_one_thread:
        lanes = _EACH_LANE_LEFT
    elif not tile.keeps_groups:
        run = statement("if ($first + $lane < $end) $run;", run=run, **holes)
    for template in (lanes, _EACH_ROW)[: 1 + (tile.rows > 1)]:
        loop = statement(template, run=run, **holes)
        assert isinstance(loop, tree.For)
        # Unrolled, this rare path would take registers from the common one.
        run = replace(loop, hints=("#pragma unroll 1",))
    return run


def _kernel(
    original: tree.Function,
    body: tree.Block,
    grid: dict[str, Variable],
    codegen: Codegen,
    tile: Tile,
) -> tree.Function:
    has_rows = tile.rows > 1
    name = codegen.names.fresh(f"{original.name}_x{tile.width}" + f"x{tile.rows}" * has_rows)
    hidden = [grid[key] for key in ("begin", "end", "row_begin", "row_end") if key in grid]
    lines = [
        f"{original.name}, with each work-item doing {tile.width} neighbours in dimension 0.",
        f"Launch it at offset 0 there; it covers the original ids from {hidden[0].name} "
        f"up to {hidden[1].name}.",
    ]
    if has_rows:
        lines.append(f"It does {tile.rows} rows of dimension 1 likewise.")
    if tile.keeps_groups:
        lines.append(f"Divide the local size there by {tile.width} too.")
    kernel, comment = replace(original, body=body), "\n".join(lines)
    return tk.new_entry(kernel, name, comment, hidden=hidden, dimensions=None, vec_type_hint=False)


_Group = tuple[list[tree.Expr], list[tree.Stmt]]


def _groups(
    regions: list[Region], lowered: list[list[tree.Stmt]], lanes: Lanes, width: int
) -> list[_Group]:
    """The tests and statements of each nested `if`. Tests with nothing between them merge."""
    groups: list[_Group] = [([], [])]
    for region, statements in zip(regions, lowered, strict=True):
        if groups[-1][1]:
            groups.append(([], []))
        for guard in region.guards:
            if not (test := for_all_lanes(guard, lanes.shapes, width)):
                raise tk.Obstacle("the variables of this test are changed under later tests", guard)
            groups[-1][0].append(test)
        groups[-1][1].extend(statements)
    return groups


def _dispatch(
    groups: list[_Group], whole: list[tree.Expr], fallback: tree.Stmt, effects: tk.effects.Effects
) -> list[tree.Stmt]:
    """The wide code behind its tests, the first being that all its lanes exist."""
    outside: list[tree.Stmt] = []
    (tests, statements), *inner = groups
    is_harmless = all(isinstance(s, tree.Declaration) and effects.is_safe(s) for s in statements)
    if inner and not tests and is_harmless:
        outside = statements
        (tests, statements), *inner = inner
    if not (whole or tests or inner):
        return [*outside, *statements]
    condition = tk.blocks.conjunction([*whole, *tests] or [expression("true")])
    if not inner:
        return [
            *outside,
            tree.If(condition, tree.Block(tuple(statements)), tree.Block((fallback,))),
        ]
    nested: tree.Stmt = tree.Return()
    for own, behind in reversed(inner):
        nested = tree.If(tk.blocks.conjunction(own), tree.Block((*behind, nested)))
    return [*outside, tree.If(condition, tree.Block((*statements, nested))), fallback]

"""The new kernel: the widened code where it applies, and the scalar code for the rest."""

from dataclasses import dataclass, replace

from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.shapes import GLOBAL_ID, UNIFORM
from cltrans.analysis.uniformity import Uniformity
from cltrans.rewrite.entry import new_entry
from cltrans.rewrite.statements import split_pragmas
from cltrans.rewrite.templates import Hole, call, declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import SIZE_T
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import rebound

from .barriers import closed_if_skipped
from .fast_path import Level, for_all_lanes, peel
from .lower.control import Control
from .lower.helpers import call_clone, prepared, spread_parameter
from .lower.lanes import Lanes, conjunction
from .lower.workshop import Workshop
from .prepare.items import Item
from .prepare.rows import Rows
from .tally import Tally

_EACH_LANE = "for (int $lane = 0; $lane < $W; $lane++) $run;"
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


@dataclass(frozen=True)
class Entry:
    function: tree.Function
    tally: Tally


def build_entry(item: Item, grid: dict[str, Variable], shop: Workshop, tile: Tile) -> Entry:
    names = shop.local_names.fork()
    first = Variable(names.fresh("first"), SIZE_T)
    ids = grid["id"], grid["local_id"]
    given = tuple(GLOBAL_ID if p.symbol in ids else UNIFORM for p in item.clone.function.parameters)
    flat = prepared(item.clone.function, given, shop, names)
    pragmas, statements = split_pragmas(flat)
    parameters = [parameter.symbol for parameter in item.kernel.parameters]
    shapes = Uniformity(flat, given, shop.effects)
    # Lanes that went one by one could not meet at a barrier, nor declare local memory.
    stays_together = bool(item.outermost or shop.effects.of(flat) & Effect.COLLECTIVE)
    levels = [Level([], statements)]
    if not stays_together:
        levels = peel(statements, set(parameters), shapes, shop.effects)
    shares_loads = False
    if tile.rows > 1:
        rows = Rows(flat, levels, grid["row"], shop.effects)
        levels, shares_loads = rows.jammed(tile.rows, names), rows.shares_loads(shapes)

    # Behind its guards the body diverges less, so more of it stays scalar.
    steps = [
        part
        for level in levels
        for part in (*(tree.ExprStmt(d.condition) for d in level.demands), *level.statements)
    ]
    flat = replace(flat, body=tree.Block(tuple(steps)))
    shapes = Uniformity(flat, given, shop.effects)
    lanes = Lanes(flat, shapes, shop, names, tile.width // shop.lanes)
    lanes.tally.shares_loads = shares_loads
    control = Control(lanes, call_clone, t.VOID)
    with lanes.collecting() as copies:
        for parameter in item.kernel.parameters:
            spread_parameter(parameter, UNIFORM, lanes, control)
    lowered = [control.body(level.statements) for level in levels]
    lowered[0][:0] = copies

    holes: dict[str, Hole] = {**grid, "first": first, "lane": lanes.counter, "W": tile.width}
    holes |= {"R": tile.rows, "y": Variable(names.fresh("y"), SIZE_T)}
    start = [declare(first, expression("$begin + get_global_id(0) * $W", **holes))]
    start += [
        declare(grid[k], expression(v, **holes))
        for k, v in _OF_THE_GROUP.items()
        if grid[k] in item.clone.extra
    ]
    whole = [] if tile.keeps_groups else [expression("$first + $W <= $end", **holes)]
    if tile.rows > 1:
        start.append(
            declare(grid["row"], expression("$row_begin + get_global_id(1) * $R", **holes))
        )
        whole.append(expression("$row + $R <= $row_end", **holes))
    groups = [
        (
            [rebound(e, {grid["id"]: first}) for e in tests],
            [rebound(s, {grid["id"]: first}) for s in code],
        )
        for tests, code in _groups(levels, lowered, lanes, tile.width)
    ]
    code = _dispatch(groups, whole, _one_by_one(item, tile, holes), shop.effects)
    code = closed_if_skipped(code, shop.effects, names) if stays_together else code
    body = tree.Block((*pragmas, *item.outermost, *start, *code))
    return Entry(_kernel(item.kernel, body, grid, shop, tile), lanes.tally)


def _one_by_one(item: Item, tile: Tile, holes: dict[str, Hole]) -> tree.Stmt:
    own = {"id": "$first + $lane", "local_id": "$local_id + $lane", "row": "$y"}
    arguments = [expression("$v", v=parameter.symbol) for parameter in item.kernel.parameters]
    keys = [key for variable in item.clone.extra for key in holes if holes[key] is variable]
    arguments += [expression(own.get(key, f"${key}"), **holes) for key in keys]
    run: tree.Stmt = tree.ExprStmt(call(item.clone.function, *arguments))
    if not tile.keeps_groups:
        run = statement("if ($first + $lane < $end) $run;", run=run, **holes)
    for template in (_EACH_LANE, _EACH_ROW)[: 1 + (tile.rows > 1)]:
        loop = statement(template, run=run, **holes)
        assert isinstance(loop, tree.For)
        # Unrolled, this rare path would take registers from the common one.
        run = replace(loop, hints=("#pragma unroll 1",))
    return run


def _kernel(
    original: tree.Function, body: tree.Block, grid: dict[str, Variable], shop: Workshop, tile: Tile
) -> tree.Function:
    has_rows = tile.rows > 1
    name = shop.names.fresh(f"{original.name}_x{tile.width}" + f"x{tile.rows}" * has_rows)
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
    return new_entry(kernel, name, comment, hidden=hidden, dimensions=None, vec_type_hint=False)


_Group = tuple[list[tree.Expr], list[tree.Stmt]]


def _groups(
    levels: list[Level], lowered: list[list[tree.Stmt]], lanes: Lanes, width: int
) -> list[_Group]:
    """The tests and statements of each nested `if`. Tests with nothing between them merge."""
    groups: list[_Group] = [([], [])]
    for level, statements in zip(levels, lowered, strict=True):
        if groups[-1][1]:
            groups.append(([], []))
        for demand in level.demands:
            test = for_all_lanes(demand, lanes.shapes, width)
            assert test
            groups[-1][0].append(test)
        groups[-1][1].extend(statements)
    return groups


def _dispatch(
    groups: list[_Group], whole: list[tree.Expr], fallback: tree.Stmt, effects: Effects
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
    condition = conjunction([*whole, *tests] or [expression("true")])
    if not inner:
        return [
            *outside,
            tree.If(condition, tree.Block(tuple(statements)), tree.Block((fallback,))),
        ]
    nested: tree.Stmt = tree.Return()
    for own, behind in reversed(inner):
        nested = tree.If(conjunction(own), tree.Block((*behind, nested)))
    return [*outside, tree.If(condition, tree.Block((*statements, nested))), fallback]

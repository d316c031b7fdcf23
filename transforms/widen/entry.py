"""The new kernel: the widened code where it applies, and the scalar code for the rest."""

from dataclasses import dataclass, replace

from cltrans.analysis.effects import Effects
from cltrans.analysis.shapes import GLOBAL_ID, UNIFORM
from cltrans.analysis.uniformity import Uniformity
from cltrans.frontend.templates import Hole, call, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import SIZE_T
from cltrans.syntax.check import checked
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import rebound

from .fast_path import Level, for_all_lanes, peel
from .lower.control import Control
from .lower.helpers import call_clone, split_pragmas, spread_parameter
from .lower.lanes import Lanes, conjunction
from .lower.workshop import Tally, Workshop
from .prepare.flatten import flattened
from .prepare.items import ItemFunction, helper_function

_ONE_BY_ONE = """
    for (int $lane = 0; $lane < $W; $lane++)
        if ($first + $lane < $end) $run;"""


@dataclass(frozen=True)
class Entry:
    function: tree.Function
    tally: Tally


def build_entry(item: ItemFunction, grid: dict[str, Variable], shop: Workshop, width: int) -> Entry:
    names = shop.local_names.fork()
    first = Variable(names.fresh("first"), SIZE_T)
    flat = flattened(item.function, shop.effects, names)
    given = tuple(GLOBAL_ID if p.symbol is grid["id"] else UNIFORM for p in flat.parameters)
    pragmas, statements = split_pragmas(flat)
    parameters = [parameter.symbol for parameter in item.original.parameters]
    shapes = Uniformity(flat, given, shop.effects)
    levels = peel(statements, set(parameters), shapes, shop.effects)

    # Behind its guards the body diverges less, so more of it stays scalar.
    steps = [
        part
        for level in levels
        for part in (*(tree.ExprStmt(d.condition) for d in level.demands), *level.statements)
    ]
    flat = replace(flat, body=tree.Block(tuple(steps)))
    lanes = Lanes(flat, Uniformity(flat, given, shop.effects), shop, names, width // shop.lanes)
    control = Control(lanes, call_clone, t.VOID)
    with lanes.collecting() as copies:
        for parameter in item.original.parameters:
            spread_parameter(parameter, UNIFORM, lanes, control)
    lowered = [control.body(level.statements) for level in levels]
    lowered[0][:0] = copies

    lane = lanes.counter
    holes: dict[str, Hole] = {**grid, "first": first, "lane": lane, "W": width}
    given_ids = {"id": "$first + $lane", "begin": "$begin", "end": "$end"}
    arguments = [expression("$v", v=parameter) for parameter in parameters]
    arguments += [expression(given_ids[key], **holes) for key in item.needs]
    one_by_one = statement(_ONE_BY_ONE, run=call(item.function, *arguments), **holes)
    assert isinstance(one_by_one, tree.For)
    # Unrolled, this rare path would take registers from the common one.
    one_by_one = replace(one_by_one, hints=("#pragma unroll 1",))
    whole = expression("$first + $W <= $end", **holes)
    groups = [
        (
            [rebound(e, {grid["id"]: first}) for e in tests],
            [rebound(s, {grid["id"]: first}) for s in code],
        )
        for tests, code in _groups(levels, lowered, lanes, width)
    ]
    body = [
        *pragmas,
        statement("size_t $first = $begin + get_global_id(0) * $W;", **holes),
        *_dispatch(groups, whole, one_by_one, shop.effects),
    ]
    kernel = item.original
    name = shop.names.fresh(f"{kernel.name}_x{width}")
    hidden = [grid["begin"], grid["end"]]
    function = helper_function(kernel, name, t.VOID, parameters + hidden, tree.Block(tuple(body)))
    comment = (
        f"{kernel.name}, with each work-item doing {width} neighbours in dimension 0.\n"
        f"Launch it at offset 0 there; it covers the original ids from {hidden[0].name} "
        f"up to {hidden[1].name}."
    )
    function = replace(function, specifiers=("__kernel",), comment=comment)
    return Entry(checked(function), lanes.tally)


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
    groups: list[_Group], whole: tree.Expr, fallback: tree.Stmt, effects: Effects
) -> list[tree.Stmt]:
    """The wide code behind its tests, the first being that all its lanes exist."""
    outside: list[tree.Stmt] = []
    (tests, statements), *inner = groups
    is_harmless = all(isinstance(s, tree.Declaration) and effects.is_safe(s) for s in statements)
    if inner and not tests and is_harmless:
        outside = statements
        (tests, statements), *inner = inner
    condition = conjunction([whole, *tests])
    if not inner:
        return [
            *outside,
            tree.If(condition, tree.Block(tuple(statements)), tree.Block((fallback,))),
        ]
    nested: tree.Stmt = tree.Return()
    for own, behind in reversed(inner):
        nested = tree.If(conjunction(own), tree.Block((*behind, nested)))
    return [*outside, tree.If(condition, tree.Block((*statements, nested))), fallback]

"""Freeing a kernel from the work-groups that its host chose.

Many kernels ask about their group only to work out a global id, as CUDA programs must:

    get_group_id(0) * get_local_size(0) + get_local_id(0)      becomes      get_global_id(0)
"""

from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effect
from cltrans.analysis.groups import requires_a_size, sees_groups, uses_local_memory
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_readable
from cltrans.analysis.symbolic.grid import Grid
from cltrans.analysis.symbolic.polynomials import Polynomial
from cltrans.analysis.values import Values
from cltrans.analysis.waiting import scheduling_hazard
from cltrans.plan.formula import Value, apply
from cltrans.plan.requirements import IDS_FIT_AN_INT, LOCAL_SIZES, OFFSETS, SIZES, divides
from cltrans.rewrite.normalise import normalised
from cltrans.rewrite.templates import expression
from cltrans.rewrite.tidy.dead_code import without_dead_variables
from cltrans.rewrite.tidy.facts import Facts
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.visit import copied, find, replaced


def without_groups(
    kernel: tree.Function, analyses: Analyses, names: Names
) -> tuple[tree.Function, list[Value]]:
    """A kernel that any work-groups suit, and what the launch must meet for it to be the same.

    Raises an `Obstacle` if there is none.
    """
    _require_independent_items(kernel, analyses)
    reached = analyses.call_graph.reachable
    if not sees_groups(reached(kernel)):
        return kernel, []
    if uses_local_memory(reached(kernel)) or analyses.effects.of(kernel) & Effect.COLLECTIVE:
        raise Obstacle("it depends on its work-groups")
    kernel = normalised(kernel, analyses.effects, names, lambda _, f: sees_groups(reached(f)))
    kernel = copied(kernel, {})
    values, requires = Values(kernel, analyses, small_grid=True), list[Value]([IDS_FIT_AN_INT])
    answers: dict[tree.Node, tree.Expr] = {}
    for node in find(kernel, tree.Binary):
        value = values.of(node) if t.is_integer(node.type) else None
        is_known_earlier = value in (values.of(node.left), values.of(node.right))  # as in `i + 0`
        if value and not is_known_earlier and (found := _global_question(value, values.grid)):
            question, conditions = found
            answers[node] = expression(question if node.type == t.ULONG else f"($T){question}",
                                       T=node.type.plain)  # fmt: skip
            requires += conditions
    kernel = checked(replaced(kernel, answers))
    kernel = without_dead_variables(kernel, Facts(analyses.effects))
    called = filter(None, map(analyses.effects.definition, find(kernel, tree.Call)))
    if sees_groups([kernel, *reached(*called)]):
        raise Obstacle("it depends on its work-groups")
    return kernel, list(dict.fromkeys(requires))


def _global_question(value: Polynomial, grid: Grid) -> tuple[str, list[Value]] | None:
    for along in range(3):
        in_group, of_group, side, groups = (
            grid.value(f"get_{name}", along) or value
            for name in ("local_id", "group_id", "local_size", "num_groups")
        )
        is_whole = divides(LOCAL_SIZES[along], SIZES[along])
        if value == groups * side:
            return f"get_global_size({along})", [is_whole]
        factor, rest = value.split(*of_group.atoms)
        if rest == in_group and (factor == side or (factor.constant or 0) > 0):
            is_as_written = [apply("==", LOCAL_SIZES[along], n) for n in [factor.constant] if n]
            starts_at_0 = apply("==", OFFSETS[along], 0)
            return f"get_global_id({along})", [is_whole, starts_at_0, *is_as_written]
    return None


def _require_independent_items(kernel: tree.Function, analyses: Analyses) -> None:
    require_readable(kernel, analyses)
    if requires_a_size(kernel):
        raise Obstacle("it requires a work-group size of its own")
    for function in analyses.call_graph.reachable(kernel):
        if hazard := scheduling_hazard(function, analyses.effects):
            raise Obstacle(*hazard)
        for each in find(function, tree.Declarator):
            if t.open_bounds(each.symbol.type):
                message = f"the length of '{each.symbol.name}' names a variable"
                raise Obstacle(f"{message}; use a macro, or run pool first", each)

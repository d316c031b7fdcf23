"""Running a kernel's code on another grid, by changing what the work-item functions answer.

The answers are keyed by the question as it is written. This exchanges two dimensions' ids:

    answers = {"get_global_id(0)": expression("get_global_id(1)"),
               "get_global_id(1)": expression("get_global_id(0)")}
    *helpers, mapped = map_grid(kernel, answers, analyses, names, "swapped")

The questions are those of `GRID_FUNCTIONS` in dimensions 0 to 2, and `get_work_dim()`. What is not
listed keeps its answer. In an answer, a work-item function speaks of the new grid. An answer may
use variables of the new kernel that never change, and helpers get those as further arguments.
"""

from collections.abc import Mapping

from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effect, Effects, dimension
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_readable
from cltrans.rewrite.clone import Clone, clone_helper
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import as_written, copied, find, rewrite, walk_with_bounds

Answers = Mapping[str, tree.Expr]

GRID_FUNCTIONS = (
    "get_global_id", "get_global_size", "get_global_offset", "get_local_id", "get_local_size",
    "get_group_id", "get_num_groups",
)  # fmt: skip
_QUESTIONS = {"get_work_dim()", *(f"{name}({d})" for name in GRID_FUNCTIONS for d in range(3))}
_LINEAR_IDS = {
    "get_local_linear_id": """
        (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0)
        + get_local_id(0)""",
    "get_global_linear_id": """
        ((get_global_id(2) - get_global_offset(2)) * get_global_size(1)
         + (get_global_id(1) - get_global_offset(1))) * get_global_size(0)
        + (get_global_id(0) - get_global_offset(0))""",
}
_BY_COMPARING = "$d == 0 ? $x : $d == 1 ? $y : $d == 2 ? $z : (size_t)$beyond"
_BY_SUBSCRIPT = "((size_t[4]){$x, $y, $z, $beyond})[min((uint)$d, 3u)]"  # evaluates `$d` once


def map_grid(
    kernel: tree.Function, answers: Answers, analyses: Analyses, names: Names, suffix: str
) -> list[tree.Function]:
    """Copies of the helpers that ask, callees first, and then the kernel with its new body.

    `kernel` may be one that the pass has changed already. It keeps its name: see `new_entry`.
    """
    if strays := answers.keys() - _QUESTIONS:
        raise ValueError(f"'{min(strays)}' is no question like 'get_global_id(0)'")
    items = (item for item in analyses.module.items if isinstance(item, tree.Declaration))
    file_scope = {each.symbol for item in items for each in item.declarators}
    named = dict.fromkeys(n.symbol for each in answers.values() for n in find(each, tree.Name))
    passed = [each for each in named if isinstance(each, Variable) and each not in file_scope]
    clones: dict[str, Clone] = {}

    def mapped(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Call):
            return node
        if clone := clones.get(node.name):
            return clone.redirect(node)
        return answer(node, answers, analyses.effects)

    called = filter(None, map(analyses.effects.definition, find(kernel, tree.Call)))
    for helper in analyses.call_graph.reachable(*called):
        require_readable(helper, analyses)
        _require_mappable(helper)
        if (new := rewrite(helper, mapped)) is not helper:
            name = names.fresh(f"{helper.name}_{suffix}")
            comment = f"{helper.name}, as one of the original work-items runs it."
            clones[helper.name] = clone_helper(new, name, passed, comment)
    _require_mappable(kernel)
    return [*(clone.function for clone in clones.values()), checked(rewrite(kernel, mapped))]


def answer(question: tree.Call, answers: Answers, effects: Effects) -> tree.Expr:
    """What takes the place of one call: the call itself, if the answers do not bear on it."""
    if question.callee:
        return question
    if question.name in _LINEAR_IDS:
        spelt = expression(_LINEAR_IDS[question.name])
        new = rewrite(spelt, lambda n: answer(n, answers, effects) if type(n) is tree.Call else n)
        return question if new is spelt else checked(new)
    name = question.name.replace("get_enqueued_local_size", "get_local_size")

    def given(along: int | str) -> tree.Expr | None:
        if found := answers.get(f"{name}({along})"):
            template = "$e" if found.type == question.type else "($T)$e"
            return expression(template, e=copied(found, {}), T=question.type)
        return None

    if name not in GRID_FUNCTIONS:
        return given("") or question
    if (along := dimension(question)) is not None:
        return given(along) or question
    if not any(given(along) for along in range(3)):
        return question
    x, y, z = (given(d) or expression(f"{question.name}({d})") for d in range(3))
    asked = as_written(checked(question.arguments[0]))
    if not t.is_integer(asked.type) or asked.type.bits > t.UINT.bits:
        asked = expression("(uint)$d", d=asked)
    has_effects = effects.of(asked) & (Effect.ASSIGNS | Effect.WRITES)
    beyond = int(name.endswith(("_size", "_groups")))
    template = _BY_SUBSCRIPT if has_effects else _BY_COMPARING
    return copied(expression(template, d=asked, x=x, y=y, z=z, beyond=beyond), {})


def _require_mappable(function: tree.Function) -> None:
    in_code = set(find(function, tree.Call))
    for call in (node for node in walk_with_bounds(function) if isinstance(node, tree.Call)):
        if call not in in_code:
            raise Obstacle("an array's length calls a function; run pool first", call)
        is_ordered = "sub_group" in call.name or call.name.startswith("work_group_")
        if is_ordered and not call.callee and call.name != "work_group_barrier":
            raise Obstacle(f"{call.name} ties the kernel to its sub-groups or their order", call)

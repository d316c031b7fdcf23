"""A kernel as a function of one work-item's id.

The new entry runs on another grid, so whatever the kernel and its helpers ask about dimension 0,
and with `rows` about dimension 1, must come in as arguments. The result is both the scalar fallback
and the input to widening.
"""

from dataclasses import dataclass, replace

from cltrans.analysis import Analyses
from cltrans.analysis.effects import dimension
from cltrans.rewrite.outermost import split_outermost
from cltrans.rewrite.templates import call, expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import SIZE_T
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Signature, Variable
from cltrans.syntax.visit import find, rewrite

_ANSWERS = {
    0: {
        "get_global_id": "$id",
        "get_global_offset": "$begin",
        "get_global_size": "$end - $begin",
        "get_local_id": "$local_id",
        "get_local_size": "$local_size",
        "get_enqueued_local_size": "$local_size",
        "get_group_id": "$group",
        "get_num_groups": "$groups",
    },
    1: {
        "get_global_id": "$row",
        "get_global_offset": "$row_begin",
        "get_global_size": "$row_end - $row_begin",
    },
}
_LINEAR = {
    "get_local_linear_id": """
        (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0)
        + get_local_id(0)""",
    "get_global_linear_id": """
        ((get_global_id(2) - get_global_offset(2)) * get_global_size(1)
         + (get_global_id(1) - get_global_offset(1))) * get_global_size(0)
        + (get_global_id(0) - get_global_offset(0))""",
}
ANSWERED = frozenset([*_ANSWERS[0], *_LINEAR])


@dataclass(frozen=True)
class ItemFunction:
    original: tree.Function
    function: tree.Function
    needs: tuple[str, ...]  # the keys of the grid variables that follow the original's parameters
    outermost: tuple[tree.Stmt, ...] = ()  # what only a kernel may declare, and so is left out


def grid_variables(names: Names, has_rows: bool) -> dict[str, Variable]:
    """What the original work-item would be told."""
    types = {"id": SIZE_T, "begin": t.ULONG, "end": t.ULONG}
    types |= dict.fromkeys(("local_id", "local_size", "group", "groups"), SIZE_T)
    types |= {"row": SIZE_T, "row_begin": t.ULONG, "row_end": t.ULONG} if has_rows else {}
    wanted = {"row": "id_y", "row_begin": "begin_y", "row_end": "end_y", "group": "group_id"}
    return {key: Variable(names.fresh(wanted.get(key, key)), type_) for key, type_ in types.items()}


def helper_function(
    model: tree.Function, name: str, result: t.Type, parameters: list[Variable], body: tree.Block
) -> tree.Function:
    """A private function that stands for `model` and takes over its location."""
    signature = Signature(name, result, parameters=tuple(p.type for p in parameters))
    written = {parameter.symbol: parameter for parameter in model.parameters}
    listed = tuple(written.get(p) or tree.Parameter(p) for p in parameters)
    return tree.Function(signature, listed, body, origin=model.origin)


def item_functions(
    kernel: tree.Function, analyses: Analyses, names: Names, grid: dict[str, Variable]
) -> list[ItemFunction]:
    """One for each function that needs an answer, callees first and the kernel last."""
    made: dict[str, ItemFunction] = {}
    for original in analyses.call_graph.reachable(kernel):
        assert original.body
        body = rewrite(original.body, lambda node: _answered(node, made, grid))
        if body is original.body and original is not kernel:
            continue
        outermost, rest = split_outermost(body, analyses.constants)
        outermost = [each for each in outermost if not isinstance(each, tree.Pragma)]
        if outermost:
            pragmas = [each for each in body.statements if isinstance(each, tree.Pragma)]
            body = replace(body, statements=(*pragmas, *rest))
        used = {reference.symbol for reference in find(body, tree.Name)}
        needs = tuple(key for key, variable in grid.items() if variable in used)
        parameters = [*(p.symbol for p in original.parameters), *(grid[key] for key in needs)]
        name = names.fresh(f"{original.name}_item")
        function = helper_function(original, name, original.symbol.type, parameters, body)
        comment = f"{original.name}, as one of the original work-items runs it."
        function = checked(replace(function, comment=comment))
        made[original.name] = ItemFunction(original, function, needs, tuple(outermost))
    return list(made.values())


def _answered(
    node: tree.Node, made: dict[str, ItemFunction], grid: dict[str, Variable]
) -> tree.Node:
    if not isinstance(node, tree.Call):
        return node
    if node.callee:
        if (item := made.get(node.name)) is None:
            return node
        extra = tuple(expression("$v", v=grid[key]) for key in item.needs)
        callee = item.function.symbol
        return replace(node, name=callee.name, callee=callee, arguments=node.arguments + extra)
    if node.name in _LINEAR:
        return rewrite(expression(_LINEAR[node.name]), lambda part: _answered(part, made, grid))
    if node.name not in ANSWERED:
        return node

    def answer(along: int) -> tree.Expr:
        template = _ANSWERS.get(along, {}).get(node.name) if along == 0 or "row" in grid else None
        return expression(template, **grid) if template else call(node.name, expression(str(along)))

    if (along := dimension(node)) is not None:
        return answer(along) if along == 0 or (along == 1 and "row" in grid) else node
    sides = dict(zip("xyzw", map(answer, range(4)), strict=True))
    sides["w"] = expression("(size_t)$n", n=int("size" in node.name or "groups" in node.name))
    text = "$d == 0 ? $x : $d == 1 ? $y : $d == 2 ? $z : $w"
    return expression(text, d=checked(node.arguments[0]), **sides)

"""A kernel as a function of one work-item's id.

The new entry runs on another grid, so whatever the kernel and its helpers ask about dimension 0
must come in as arguments. The result is both the scalar fallback and the input to widening.
"""

from dataclasses import dataclass, replace

from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effect, dimension
from cltrans.frontend.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import SIZE_T
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Signature, Variable
from cltrans.syntax.visit import find, rewrite

_ANSWERS = {
    "get_global_id": "$id",
    "get_global_offset": "$begin",
    "get_global_size": "$end - $begin",
}


@dataclass(frozen=True)
class ItemFunction:
    original: tree.Function
    function: tree.Function
    needs: tuple[str, ...]  # the keys of the grid variables that follow the original's parameters


def grid_variables(names: Names) -> dict[str, Variable]:
    """The work-item's id in dimension 0, and the range of those ids."""
    types = {"id": SIZE_T, "begin": t.ULONG, "end": t.ULONG}
    return {key: Variable(names.fresh(key), type_) for key, type_ in types.items()}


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
    """One for each function that asks about dimension 0, callees first and the kernel last."""
    made: dict[str, ItemFunction] = {}
    for original in analyses.call_graph.reachable(kernel):
        if analyses.effects.of(original) & Effect.WORK_ITEM or original is kernel:
            made[original.name] = _item(original, names.fresh(f"{original.name}_item"), made, grid)
    return list(made.values())


def _item(
    original: tree.Function, name: str, made: dict[str, ItemFunction], grid: dict[str, Variable]
) -> ItemFunction:
    def answer(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Call):
            return node
        if node.callee and (item := made.get(node.name)):
            extra = tuple(expression("$v", v=grid[key]) for key in item.needs)
            callee = item.function.symbol
            return replace(node, name=callee.name, callee=callee, arguments=node.arguments + extra)
        if not node.callee and node.name in _ANSWERS and dimension(node) == 0:
            return expression(_ANSWERS[node.name], **grid)
        return node

    assert original.body
    body = rewrite(original.body, answer)
    used = {reference.symbol for reference in find(body, tree.Name)}
    needs = tuple(key for key, variable in grid.items() if variable in used)
    parameters = [*(p.symbol for p in original.parameters), *(grid[key] for key in needs)]
    function = helper_function(original, name, original.symbol.type, parameters, body)
    function = replace(
        function, comment=f"{original.name}, as one of the original work-items runs it."
    )
    return ItemFunction(original, checked(function), needs)

"""A kernel as a function of one work-item's id.

The new entry runs on another grid, so whatever the kernel and its helpers ask about dimension 0,
and with `rows` about dimension 1, must come in as arguments. The result is both the scalar fallback
and the input to widening.
"""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, expression, tree
from cltrans.toolkit import types as t

_ANSWERS = {
    "get_global_id(0)": "$id",
    "get_global_offset(0)": "$begin",
    "get_global_size(0)": "$end - $begin",
    "get_local_id(0)": "$local_id",
    "get_local_size(0)": "$local_size",
    "get_group_id(0)": "$group",
    "get_num_groups(0)": "$groups",
}
_ROW_ANSWERS = {
    "get_global_id(1)": "$row",
    "get_global_offset(1)": "$row_begin",
    "get_global_size(1)": "$row_end - $row_begin",
}


@dataclass(frozen=True)
class ScalarKernel:
    kernel: tree.Function
    clone: tk.Clone  # of the kernel, as a helper that is told its place in the grid
    helpers: list[tree.Function]  # the copies that it calls, callees first
    outermost: list[tree.Stmt]  # what only a kernel may declare, and so is left out


def grid_variables(names: tk.Names, has_rows: bool) -> dict[str, Variable]:
    """What the original work-item would be told."""
    types = {"id": tk.builtins.SIZE_T, "begin": t.ULONG, "end": t.ULONG}
    types |= dict.fromkeys(("local_id", "local_size", "group", "groups"), tk.builtins.SIZE_T)
    types |= (
        {"row": tk.builtins.SIZE_T, "row_begin": t.ULONG, "row_end": t.ULONG} if has_rows else {}
    )
    wanted = {"row": "id_y", "row_begin": "begin_y", "row_end": "end_y", "group": "group_id"}
    return {key: Variable(names.fresh(wanted.get(key, key)), type_) for key, type_ in types.items()}


def scalar_kernel(
    kernel: tree.Function, analyses: tk.Analyses, names: tk.Names, grid: dict[str, Variable]
) -> ScalarKernel:
    templates = _ANSWERS | (_ROW_ANSWERS if "row" in grid else {})
    answers = {question: expression(text, **grid) for question, text in templates.items()}
    *helpers, mapped = tk.map_grid(kernel, answers, analyses, names, "item")
    assert mapped.body
    outermost, rest = tk.split_outermost(mapped.body, analyses.constants)
    pragmas, _ = tk.blocks.split_pragmas(mapped)
    if outermost := [each for each in outermost if each not in pragmas]:
        mapped = replace(mapped, body=replace(mapped.body, statements=(*pragmas, *rest)))
    comment = f"{kernel.name}, as one of the original work-items runs it."
    clone = tk.clone_helper(mapped, names.fresh(f"{kernel.name}_item"), grid.values(), comment)
    return ScalarKernel(kernel, clone, helpers, outermost)

"""Running a kernel's body once for each work-item that a real one stands for."""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import expression, statement, tree

from .state import EntryState

# NVIDIA's driver gives an offset past 2^31 as a negative number, where a sum would wrap.
_STRIDING = """
    for (size_t $id = get_global_id($d); $id - get_global_offset($d) < $size;
         $id += get_global_size($d)) $body;"""
_IN_SHARES = "for (size_t $id = $first; $id < $next; $id++) $body;"


def looped(
    parameters: tuple[tree.Parameter, ...],
    body: tree.Block,
    state: EntryState,
    names: tk.Names,
    target: tk.Target,
) -> tuple[tuple[tree.Parameter, ...], list[tree.Stmt], tree.Stmt]:
    """The parameters, the statements that must stay outermost, and the loop."""
    outermost, statements = tk.split_outermost(body, state.analyses.constants)
    changing = tk.variables.assigned(body) | tk.variables.escaping(body)
    first: list[tree.Stmt] = []
    given = []
    for parameter in parameters:
        symbol = parameter.symbol
        if symbol in changing:
            parameter = replace(
                parameter, symbol=replace(symbol, name=names.fresh(f"given_{symbol.name}"))
            )
            first.append(tk.declare(symbol, expression("$v", v=parameter.symbol)))
        given.append(parameter)
    grid = state.decision.grid
    statements = _round(statements, state, names)
    loop: tree.Stmt = tree.Block((*first, *statements))
    for along, id_ in state.ids.items():
        size = state.sizes[along]
        if grid.sees_groups or not target.runs_groups_on_one_thread:
            loop = statement(_STRIDING, id=id_, d=along, size=size, body=loop)
        else:
            ends = [expression(text, d=along, s=size) for text in ("$d", "$s", "0", "1")]
            start, end = (tk.call(state.support.share, *ends[:2], which) for which in ends[2:])
            loop = statement(_IN_SHARES, id=id_, first=start, next=end, body=loop)
    return tuple(given), outermost, loop


def _round(statements: list[tree.Stmt], state: EntryState, names: tk.Names) -> list[tree.Stmt]:
    """The body for one work-item. A `return` ends only the round, unless the group gives up."""
    statements = tk.without_returns(statements, names, keep=state.group_exits)
    if state.decision.grid.has_local_memory:
        wait = statement("barrier(CLK_LOCAL_MEM_FENCE);")
        statements.append(replace(wait, comment="The group finishes a round before the next."))
    return statements

"""Whether running several work-items as one can give the original's results."""

import re

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, find, tree
from cltrans.toolkit import types as t

_HARMLESS_ATTRIBUTE = re.compile(r"\w+\W+_*(aligned|unused|max_constant_size|nosvm)_*\b[^,]*")
_BARRIERS = ("barrier", "work_group_barrier")


def check(kernel: tree.Function, analyses: tk.Analyses, keeps_groups: bool) -> None:
    """Raise an `Obstacle` at the first thing in the kernel or its callees that forbids it."""
    tk.require_readable(kernel, analyses)
    for function in analyses.call_graph.reachable(kernel):
        tk.require_copyable(function)
        for node in tk.walk(function):
            if analyses.constants.is_run_time(tk.written_type(node) or t.VOID):
                # Widened, the length or the array could take a form that `pool` cannot follow.
                raise Obstacle("an array's length depends on a variable; run pool first", node)
            if isinstance(node, tree.Call):
                _check_builtin(node, analyses.effects)
            if isinstance(node, tree.Declarator | tree.Parameter):
                _check_symbol(node.symbol, node)
            if isinstance(node, tree.Declarator):
                _check_space(node, may_be_shared=keeps_groups and function is kernel)
        if hazard := tk.scheduling_hazard(function, analyses.effects):
            raise Obstacle(*hazard)
    if not analyses.effects.of(kernel) & Effect.WORK_ITEM:
        raise Obstacle("it never asks for get_global_id(0), so there is nothing to widen along")


def _check_builtin(call: tree.Call, effects: tk.effects.Effects) -> None:
    kind = tk.builtins.kind_of(call)
    if kind is tk.builtins.Kind.COLLECTIVE and call.name not in _BARRIERS:
        raise Obstacle(
            f"{call.name} works on the group's work-items, of which there would be fewer", call
        )
    changes = any(effects.of(each) & (Effect.ASSIGNS | Effect.WRITES) for each in call.arguments)
    if kind is tk.builtins.Kind.WORK_ITEM and changes:
        raise Obstacle(f"work out the dimension for {call.name} in a statement of its own", call)


def _check_space(node: tree.Declarator, may_be_shared: bool) -> None:
    if (space := node.symbol.type.qualifiers.space) in ("local", "constant") and not may_be_shared:
        raise Obstacle(f"only a kernel may declare the __{space} '{node.symbol.name}'; "
                       "move it to file scope", node)  # fmt: skip


def _check_symbol(symbol: tk.symbols.Symbol, node: tree.Node) -> None:
    type_ = symbol.type
    if not all(_HARMLESS_ATTRIBUTE.fullmatch(attribute) for attribute in symbol.attributes):
        raise Obstacle(f"cltrans does not know what the attribute of '{symbol.name}' does", node)
    while isinstance(type_, t.Array | t.Pointer):
        if isinstance(type_, t.Array) and type_.bound and any(find(type_.bound, tree.Name)):
            names = find(type_.bound, tree.Name)
            if any(size.operand for size in find(type_.bound, tree.SizeOf)) or not all(
                name.type.qualifiers.const or hasattr(name.symbol, "value") for name in names
            ):
                raise Obstacle(f"the length of '{symbol.name}' depends on a variable", node)
        type_ = type_.element if isinstance(type_, t.Array) else type_.target

"""Where an array's space is taken, if a jump may pass its declaration."""

from cltrans import toolkit as tk
from cltrans.toolkit import find, symbols, tree, walk

from .homes import Pooled, pooled_arrays


def has_labels(function: tree.Function) -> bool:
    return any(find(function, tree.Label))


def taken_at_entry(version: Pooled, constants: tk.constants.Constants) -> list[symbols.Symbol]:
    """Such arrays get their space as the function starts. C allows no jump past a run-time one."""
    function = version.function
    scopes = (x for x in walk(function) if isinstance(x, tree.Block | tree.For))
    passed = {
        declarator.symbol
        for scope in filter(is_entered_sideways, scopes)
        for statement in tk.visit.children(scope)
        if isinstance(statement, tree.Declaration)
        for declarator in statement.declarators
    }
    anywhere = has_labels(function)
    fixed = (array for array in pooled_arrays(version) if not constants.is_run_time(array.type))
    return [array for array in fixed if anywhere or array in passed]


def is_entered_sideways(scope: tree.Stmt) -> bool:
    own = walk(scope, lambda node: isinstance(node, tree.Stmt) and type(node) is not tree.Switch)
    return any(isinstance(node, tree.Case) for node in own)

"""Putting several statements in the place of one."""

from collections.abc import Sequence
from dataclasses import replace

from cltrans.syntax import tree
from cltrans.syntax.names import declared_names
from cltrans.syntax.visit import find


def carrying(model: tree.Node, statements: list[tree.Stmt]) -> list[tree.Stmt]:
    """Hand the comments and the location of `model` to the first of the statements."""
    if isinstance(model, tree.Stmt) and model.comment and statements and not statements[0].comment:
        statements = [replace(statements[0], comment=model.comment), *statements[1:]]
    if not statements or not model.origin or statements[0].origin is model.origin:
        return statements
    rest = [replace(s, origin=None) if s.origin is model.origin else s for s in statements[1:]]
    return [replace(statements[0], origin=model.origin), *rest]


def guard_names(body: list[tree.Stmt], around: Sequence[tree.Stmt]) -> list[tree.Stmt]:
    """`body`, in braces if it declares a name that the statements `around` it use."""
    outer = {name.symbol.name for each in around for name in find(each, tree.Name)}
    outer |= {call.name for each in around for call in find(each, tree.Call)}
    declarations = [each for each in body if isinstance(each, tree.Declaration)]
    clashes = any(
        outer & declared_names(each) or each.definition or "typedef" in each.specifiers
        for each in declarations
    )
    return [tree.Block(tuple(body))] if around and clashes else body

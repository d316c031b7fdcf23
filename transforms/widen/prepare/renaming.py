"""Giving variables of a flat function other names, where widening needs that."""

from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.uniformity import new_value
from cltrans.rewrite.templates import declare
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import copied, find, rebound


def with_moved_pointers_renamed(
    statements: list[tree.Stmt], function: tree.Function, names: Names
) -> list[tree.Stmt]:
    """After `p += id`, a parameter is a new variable, so that it can be affine from there on."""
    movable = {p.symbol for p in function.parameters if isinstance(p.symbol.type, t.Pointer)}
    movable -= variables.escaping(function)
    for at, node in enumerate(statements):
        write = node.expr if isinstance(node, tree.ExprStmt) else None
        if (
            isinstance(write, tree.Assign)
            and isinstance(write.target, tree.Name)
            and (old := write.target.symbol) in movable
        ):
            # Not `restrict`, which would forbid reading the same memory through the old pointer.
            new = Variable(names.fresh(f"my_{old.name}"), old.type.plain)
            later = [rebound(each, {old: new}) for each in statements[at + 1 :]]
            statements[at:] = [replace(declare(new, new_value(write)), origin=node.origin), *later]
    return statements


def without_hiding(body: tree.Block, own: set[Variable], names: Names) -> tree.Block:
    """No variable keeps a name that new code, or a helper that was written in, may need."""
    inner = set(variables.declared(body))
    outer = {
        n.symbol.name
        for n in find(body, tree.Name)
        if n.symbol not in own and n.symbol not in inner
    }
    outer |= {"select", "any", "all", *(call.name for call in find(body, tree.Call))}
    hiding = [v for v in variables.declared(body) if v.name in outer]
    return (
        copied(body, {v: replace(v, name=names.fresh(v.name)) for v in hiding}) if hiding else body
    )

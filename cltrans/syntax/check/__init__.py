"""The type rules. The parser, the templates and the check between passes all apply these."""

from cltrans.syntax import tree
from cltrans.syntax.check.conversions import assigned
from cltrans.syntax.check.expressions import components, typed
from cltrans.syntax.check.initializers import initialized
from cltrans.syntax.visit import N, rewrite, update, walk

__all__ = ["assigned", "checked", "components", "initialized", "typed"]


def checked(root: N) -> N:
    """Derive every type and implicit conversion afresh. Nodes that were right keep identity."""
    return rewrite(root, _check)


def _check(node: tree.Node) -> tree.Node:
    if isinstance(node, tree.Expr):
        return typed(node)
    if isinstance(node, tree.Declarator) and node.initializer:
        return update(node, initializer=initialized(node.initializer, node.symbol.type))
    if isinstance(node, tree.Function) and node.body and _returns_value(node.body):
        result = node.symbol.type

        def convert_result(inner: tree.Node) -> tree.Node:
            if isinstance(inner, tree.Return) and inner.value:
                return update(inner, value=assigned(inner.value, result))
            return inner

        return update(node, body=rewrite(node.body, convert_result))
    return node


def _returns_value(body: tree.Block) -> bool:
    statements = walk(body, lambda node: isinstance(node, tree.Stmt))
    return any(isinstance(each, tree.Return) and each.value for each in statements)

"""Printing a comment once in a function, however often a pass repeated its statement."""

from dataclasses import replace

from cltrans.emit import trivia
from cltrans.syntax import tree
from cltrans.syntax.tokens import Origin
from cltrans.syntax.visit import map_children


def without_repeated_comments(function: tree.Function) -> tree.Function:
    seen: set[str | Origin] = set()

    def once(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Stmt):
            return node
        if node.comment in seen:
            node = replace(node, comment="")
        if node.origin in seen and _has_comments(node.origin):
            node = replace(node, origin=None)  # the printer finds the user's comments through it
        seen.update(each for each in (node.comment, node.origin) if each)
        return map_children(node, once)

    return map_children(function, once)


def _has_comments(origin: Origin | None) -> bool:
    if origin is None or not origin.exact:
        return False
    after = trivia.trailing(origin.span).text.strip()
    return bool(after or trivia.leading(origin) or trivia.inside(origin))

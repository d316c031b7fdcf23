"""Operands of `?:`, `&&` and `||` that read only what the test before them has read.

    a[i] > b[i] ? a[i] : b[i]

Either side may be evaluated whatever the test gives, since its addresses are known to be good.
"""

from collections.abc import Hashable, Iterator
from dataclasses import fields

from cltrans.analysis.effects import Effect, Effects
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import children, walk

_ACCESSES = tree.Index, tree.Dereference, tree.Member
_WITHOUT_OWN_READS = tree.Unary, tree.Binary, tree.Conditional, tree.Convert, tree.Cast
_MORE_THAN_READS = (Effect.UNSAFE | Effect.ASSIGNS) & ~Effect.READS


def only_repeats_reads(choice: tree.Expr, effects: Effects) -> bool:
    """Whether all that the skipped operands risk is to read again what the first one reads."""
    if effects.of(choice) & _MORE_THAN_READS:
        return False
    test, *skipped = children(choice)
    known = {*map(spelling, certain_reads(test))}

    def is_covered(node: tree.Node) -> bool:
        if not effects.of(node) & Effect.READS:
            return True
        if isinstance(node, _ACCESSES):
            return spelling(node) in known
        if not isinstance(node, _WITHOUT_OWN_READS):
            return False
        return all([is_covered(each) for each in children(node)])  # noqa: C419

    return all(map(is_covered, skipped))


def certain_reads(test: tree.Node) -> Iterator[tree.Expr]:
    """The scalars that it loads on every path. Subscripts and calls are not looked into."""
    pending = [test]
    while pending:
        match node := pending.pop():
            case tree.Conditional(condition=first) | tree.Binary(op="&&" | "||", left=first):
                pending.append(first)
            case tree.Index() | tree.Dereference() | tree.Member():
                parts = (each for each in walk(node) if isinstance(each, tree.Expr))
                is_volatile = any(each.type.qualifiers.volatile for each in parts)
                if isinstance(node.type, t.Scalar) and not is_volatile:
                    yield node
            case tree.Unary() | tree.Binary() | tree.Convert() | tree.Cast():
                pending += children(node)


def spelling(root: tree.Node) -> Hashable:
    """Equal for two expressions that do the same to the same variables."""

    def own(node: tree.Node) -> Hashable:
        names = (x.name for x in fields(node) if x.name not in ("origin", *node.child_fields))
        return type(node), len(children(node)), *(getattr(node, name) for name in names)

    return tuple(map(own, walk(root)))

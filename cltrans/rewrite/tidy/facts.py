"""What tidying may touch, and what it may drop or move."""

from cltrans.analysis.effects import Effect, Effects
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import children

_LASTING = Effect.ASSIGNS | Effect.WRITES | Effect.LOOPS


class Facts:
    def __init__(self, effects: Effects) -> None:
        self.effects = effects
        self._new: dict[tree.Node, bool] = {}
        self._volatile: dict[tree.Node, bool] = {}

    def is_new(self, node: tree.Node) -> bool:
        """Whether a pass made it or changed a part of it. A mere copy is still the user's."""
        node = _written(node)
        parsed = node.origin and node.origin.parsed
        if parsed is node or type(parsed) is not type(node):
            return parsed is not node
        if node not in self._new:
            assert parsed
            old, new = children(parsed), children(node)
            changes = [
                _written(was).origin is not _written(now).origin or self.is_new(now)
                for was, now in zip(old, new, strict=False)
            ]
            self._new[node] = len(old) != len(new) or any(changes)
        return self._new[node]

    def is_pure(self, expr: tree.Node) -> bool:
        """Whether all that it does is give a value. It may read memory."""
        return not self.effects.of(expr) & _LASTING and not self._has_volatile(expr)

    def _has_volatile(self, node: tree.Node) -> bool:
        if node not in self._volatile:
            callee = self.effects.definition(node) if isinstance(node, tree.Call) else None
            inner = [self._has_volatile(each) for each in [*children(node), callee] if each]
            self._volatile[node] = any(inner) or (
                isinstance(node, tree.Expr) and is_volatile(node.type)
            )
        return self._volatile[node]


def is_volatile(type_: t.Type) -> bool:
    """Or a pointer to such, or a type that is not understood."""
    while isinstance(type_, t.Pointer) and not type_.qualifiers.volatile:
        type_ = type_.target
    return type_.qualifiers.volatile or isinstance(type_, t.Unknown)


def _written(node: tree.Node) -> tree.Node:
    while type(node) is tree.Convert:
        node = node.operand
    return node

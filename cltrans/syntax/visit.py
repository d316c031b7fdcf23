"""Walking and rewriting trees. Nothing here recurses, so any depth is safe."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import wraps
from itertools import chain
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.tree import (
    Cast,
    Convert,
    Declarator,
    Expr,
    Function,
    Name,
    Node,
    Parameter,
    SizeOf,
)
from cltrans.syntax.types import VOID, Pointer, Type, open_bounds

N = TypeVar("N", bound=Node)
R = TypeVar("R")
_WITH_TYPES = (Declarator, Parameter, SizeOf, Cast)


def per_node(fact: Callable[[N], R]) -> Callable[[N], R]:
    """Remembers a fact while its node lives, so that asking at every level of a chain is linear.

    The fact must not refer to the node. Unlike `functools.cache`, this takes no C stack.
    """
    known: WeakKeyDictionary[N, R] = WeakKeyDictionary()

    @wraps(fact)
    def remembered(node: N) -> R:
        if node not in known:
            known[node] = fact(node)
        return known[node]

    return remembered


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for name in node.child_fields:
        value = getattr(node, name)
        if type(value) is tuple:
            found += value
        elif value is not None:
            found.append(value)
    return found


def walk(root: Node, enter: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Every node, parents first. The children of a node that `enter` rejects are skipped."""
    if enter is None and type(root) is Function:  # each is walked many times
        return chain([root], _within(root))
    return _walk(root, enter)


@per_node
def _within(function: Function) -> list[Node]:
    return list(_walk(function, None))[1:]


def _walk(root: Node, enter: Callable[[Node], bool] | None) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if node.child_fields and (enter is None or enter(node)):
            for name in node.child_fields[::-1]:  # `children`, which is too slow to call here
                value = getattr(node, name)
                if type(value) is tuple:
                    pending += value[::-1]
                elif value is not None:
                    pending.append(value)


def walk_with_bounds(root: Node) -> Iterator[Node]:
    """As `walk`, and also through the lengths of arrays where those are not plain constants."""
    for node in walk(root):
        yield node
        if isinstance(node, _WITH_TYPES):
            for bound in open_bounds(written_type(node) or VOID):
                yield from walk(bound)


def written_type(node: Node) -> Type | None:
    """The type that the node's own text spells out."""
    if isinstance(node, Declarator | Parameter):
        return node.symbol.type
    if isinstance(node, SizeOf) and node.operand is None:
        return node.subject
    return node.type if isinstance(node, Cast) else None


def find(root: Node, kind: type[N]) -> Iterator[N]:
    """Every node of a kind, parents first."""
    return (node for node in walk(root) if isinstance(node, kind))


def update(node: N, **changes: Any) -> N:
    """Like `dataclasses.replace`, but gives the same node back if nothing differs."""
    for name, new in changes.items():
        old = getattr(node, name)
        if old is not new and (old != new or (isinstance(old, Type) and _requalified(old, new))):
            return replace(node, **changes)
    return node


def _requalified(old: Type, new: Type) -> bool:
    while old.qualifiers == new.qualifiers:
        if not (isinstance(old, Pointer) and isinstance(new, Pointer)):
            return False
        old, new = old.target, new.target
    return True


def map_children(node: N, change: Callable[[Any], Node]) -> N:
    """The node with each of its direct children replaced by `change(child)`."""
    changes: dict[str, object] = {}
    for name in node.child_fields:
        value = getattr(node, name)
        if type(value) is tuple:
            if (several := tuple([change(child) for child in value])) != value:
                changes[name] = several
        elif value is not None and (one := change(value)) is not value:
            changes[name] = one
    return replace(node, **changes) if changes else node  # type: ignore[arg-type]


def rewrite(root: N, change: Callable[[Node], Node]) -> N:
    """Replace each node by `change(node)`, children first. Untouched subtrees keep identity."""
    done: dict[Node, Node] = {}
    for node in reversed(list(walk(root))):
        if node not in done:
            done[node] = change(map_children(node, done.__getitem__) if node.child_fields else node)
    return cast(N, done[root])


def replaced(root: N, new: Mapping[Any, Node]) -> N:
    """With other nodes in the place of some. The outermost of nested ones counts."""
    done: dict[Node, Node] = {}
    for node in reversed(list(walk(root, lambda each: each not in new))):
        done[node] = new.get(node) or map_children(node, done.__getitem__)
    return cast(N, done[root])


def rebound(root: N, symbols: Mapping[Symbol, Symbol]) -> N:
    """Make the names that refer to some symbols refer to others."""

    def rebind(node: Node) -> Node:
        is_affected = isinstance(node, Name) and node.symbol in symbols
        return update(node, symbol=symbols[cast(Name, node).symbol]) if is_affected else node

    return rewrite(root, rebind)


def copied(root: N, symbols: Mapping[Symbol, Symbol]) -> N:
    """With new nodes throughout, as analyses need for code that stands twice, and other symbols."""

    copies: list[Node] = []  # a node that stands twice is copied twice, unlike in `rewrite`
    for node in reversed(list(walk(root))):
        new = map_children(node, lambda _: copies.pop())
        if isinstance(new, Name | Declarator):
            new = replace(new, symbol=symbols.get(new.symbol, new.symbol))
        copies.append(replace(new) if new is node else new)
    return cast(N, copies.pop())


def declared_once(root: N) -> N:
    """With a new symbol wherever copied code declares a variable again. Analyses key on symbols."""
    seen: set[Symbol] = set()
    latest: dict[Symbol, Symbol] = {}
    bound: list[tuple[Node, Symbol | None]] = []
    for node in walk(root):
        if isinstance(node, Declarator) and isinstance(node.symbol, Variable):
            latest |= {node.symbol: replace(node.symbol)} if node.symbol in seen else {}
            seen.add(node.symbol)
        bound.append(
            (node, latest.get(node.symbol) if isinstance(node, Name | Declarator) else None)
        )
    if not latest:
        return root
    done: list[Node] = []
    for node, symbol in reversed(bound):
        new = map_children(node, lambda _: done.pop())
        done.append(
            replace(new, symbol=symbol) if symbol and isinstance(new, Name | Declarator) else new
        )
    return cast(N, done.pop())


def as_written(expr: Expr) -> Expr:
    """The expression without the implicit conversions around it."""
    while type(expr) is Convert:
        expr = expr.operand
    return expr

"""Rewrite: a loop's body, once for each value of its counter."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, tree, types

from .trips import Trips


def require_repeatable(loop: tree.For, trips: Trips) -> None:
    if jumps := [each for each in tk.exits(loop.body) if not isinstance(each, tree.Return)]:
        raise Obstacle("it has a break or a continue", jumps[0])
    for node in tk.walk(loop.body, lambda node: not isinstance(node, tree.Switch)):
        if isinstance(node, tree.Case):
            raise Obstacle("a case label leads into it", node)
    for node in tk.walk(loop.body):
        if isinstance(node, tree.Label | tree.Goto | tree.Definition | tree.Pragma) or (
            isinstance(node, tree.Declaration) and node.specifiers
        ):
            raise Obstacle(
                "it holds a goto or its label, a pragma, a type or a static variable", node
            )
        if types.open_bounds(tk.written_type(node) or types.VOID):
            raise Obstacle("it holds an array whose length is an expression", node)
        if trips.counter.name in _names_out_of_reach(node):
            raise Obstacle("an array's length or a pragma names its counter", node)


def _names_out_of_reach(node: tree.Node) -> Iterator[str]:
    """Those in the node's own type and hints, where no value can be put in their place."""
    if isinstance(node, tree.Loop):
        yield from re.findall(r"\w+", " ".join(node.hints))
    type_ = node.type if isinstance(node, tree.CompoundLiteral) else tk.written_type(node)
    while isinstance(type_, types.Array | types.Pointer) and not type_.alias:
        if isinstance(type_, types.Array) and type_.bound:
            yield from (name.symbol.name for name in tk.find(type_.bound, tree.Name))
            for each in tk.walk(type_.bound):
                yield from _names_out_of_reach(each)
        type_ = type_.element if isinstance(type_, types.Array) else type_.target


def written_out(loop: tree.For, trips: Trips) -> list[tree.Stmt]:
    found: list[tree.Stmt] = []
    for value in trips.values:
        own = tk.declared(loop.body)
        body = tk.copied(loop.body, {variable: replace(variable) for variable in own})
        body = _with_counter(body, trips, value)
        has_scope = any(isinstance(each, tree.Declaration) for each in tk.body_of(body))
        found += [body] if has_scope else tk.body_of(body)
    if trips.last is not None:
        found.append(tk.statement("$i = $last;", i=trips.counter, last=_literal(trips, trips.last)))
    return found


def _with_counter(body: tree.Stmt, trips: Trips, value: int) -> tree.Stmt:
    def substitute(node: tree.Node) -> tree.Node:
        is_counter = isinstance(node, tree.Name) and node.symbol is trips.counter
        return _literal(trips, value) if is_counter else node

    return tk.rewrite(body, substitute)


def _literal(trips: Trips, value: int) -> tree.Expr:
    type_ = replace(trips.counter.type.plain, alias=None)  # the body may hide a typedef
    assert isinstance(type_, types.Scalar)
    return tk.literal(value, type_)

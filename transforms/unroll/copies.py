"""Rewrite: a loop's body, once for each value of its counter."""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, tree, types

from .trips import Trips


def require_repeatable(loop: tree.For) -> None:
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
    type_ = trips.counter.type.plain
    assert isinstance(type_, types.Scalar)
    return tk.literal(value, type_)

"""Analyse: the values that a loop's counter takes."""

from collections import ChainMap
from collections.abc import Container, Mapping
from dataclasses import dataclass

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, symbols, tree, types

_UNKNOWN = "its trip count is not a constant"


@dataclass(frozen=True)
class Trips:
    counter: symbols.Symbol
    values: list[int]
    last: int | None  # what a counter that outlives the loop is left with


def trips_of(
    loop: tree.For,
    constants: Mapping[symbols.Symbol, int],
    private: Container[symbols.Symbol],
    most: int,
) -> Trips:
    """`private` are the variables that only an assignment by name can change."""
    match loop.start:
        case tree.Declaration(declarators=(tree.Declarator(symbol=counter, initializer=first),)):
            is_own = loop.start.definition is None
        case tree.ExprStmt(expr=tree.Assign(op="=", target=tree.Name(symbol=counter), value=first)):
            is_own = False
        case _:
            raise Obstacle("it does not start by setting one counter", loop)
    if counter not in private or counter in tk.assigned(loop.body):
        raise Obstacle(f"more than the loop's step may change '{counter.name}'", loop)
    if not (first and loop.condition) or (isinstance(loop.start, tree.Declaration) and not is_own):
        raise Obstacle(_UNKNOWN, loop)
    following, values = _following(loop, counter), list[int]()
    value = tk.integer_value(first, constants)
    while value is not None:
        known = ChainMap({counter: value}, constants)  # type: ignore[arg-type]
        goes_on = tk.integer_value(loop.condition, known)
        if goes_on == 0:
            return Trips(counter, values, None if is_own else value)
        if goes_on is None:
            break
        if len(values) == most:
            raise Obstacle(f"it has more than max_trips={most} trips", loop)
        values.append(value)
        value = tk.integer_value(following, known)
    raise Obstacle(_UNKNOWN, loop)


def _following(loop: tree.For, counter: symbols.Symbol) -> tree.Expr:
    """The counter's next value."""
    type_, step = counter.type, loop.step
    is_countable = types.is_integer(type_) and type_.kind != "bool" and type_.bits <= 64
    if not (is_countable and isinstance(step, tree.Assign | tree.Increment)):
        raise Obstacle(_UNKNOWN, loop)
    if tk.variables.root_variable(step.target) is not counter:
        raise Obstacle(_UNKNOWN, loop)
    return tk.uniformity.new_value(step)

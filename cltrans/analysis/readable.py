"""Whether cltrans understands all of a kernel, as it must before it copies any of it."""

import re
from weakref import WeakKeyDictionary

from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effects
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.variables import declared
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import builtin
from cltrans.syntax.visit import find, walk, walk_with_bounds

_CALL_DEPTH = 1000  # some analyses take C stack for each call that they follow
# Of the functions found readable, so that asking for each of a chain of calls stays linear.
_DEPTHS: WeakKeyDictionary[Analyses, dict[str, int]] = WeakKeyDictionary()


def require_readable(function: tree.Function, analyses: Analyses) -> None:
    """Raise an `Obstacle` at the first thing in the function or its callees that is unknown."""
    depths = _DEPTHS.setdefault(analyses, {})
    for each in analyses.call_graph.reachable_beyond(function, depths):
        callees = analyses.call_graph.graph[each.name]
        depth = max((depths[name] + 1 for name in callees), default=0)
        if depth > _CALL_DEPTH:
            raise Obstacle(f"its calls nest more than {_CALL_DEPTH:,} deep", each)
        if each.name in analyses.overloaded:
            raise Obstacle(f"'{each.name}' is overloaded; give each version a name", each)
        for node in walk_with_bounds(each):
            _check(node, analyses.effects)
        _check_attributes(each)
        depths[each.name] = depth


def require_copyable(function: tree.Function) -> None:
    """Raise an `Obstacle` if a copy of the function would not behave as it does."""
    for node in walk(function):
        if isinstance(node, tree.Declaration) and {"static", "extern"} & set(node.specifiers):
            raise Obstacle("a copy of this function would not share this variable; "
                           "move it to file scope", node)  # fmt: skip


def _check(node: tree.Node, effects: Effects) -> None:
    match node:
        case tree.Opaque():
            raise Obstacle(f"cltrans does not look into a function with {node.reason}", node)
        case tree.SizeOf(op="__alignof__", operand=tree.Expr()):
            # Attributes of the object count, and those are not part of its type.
            raise Obstacle("cltrans knows the alignment of types alone; name a type", node)
        case tree.Call():
            _check_call(node, effects)
        case tree.Expr(type=t.Unknown()):
            raise Obstacle("cltrans does not know the type of this expression", node)
        case tree.Declarator() | tree.Parameter():
            if isinstance(t.base_of(node.symbol.type), t.Unknown):
                raise Obstacle(f"cltrans does not know the type of '{node.symbol.name}'", node)


def _check_attributes(function: tree.Function) -> None:
    """An attribute is text, so it would not follow a variable that a pass renames or removes."""
    variables = {each.name for each in declared(function)}
    for node in find(function, tree.Declarator):
        for attribute in node.symbol.attributes:
            arguments = "".join(attribute.split("(", 3)[3:])
            if named := variables.intersection(re.findall(r"\w+", arguments)):
                raise Obstacle(f"an attribute names the variable '{min(named)}'; use a macro", node)


def _check_call(call: tree.Call, effects: Effects) -> None:
    if call.callee:
        if effects.definition(call) is None or isinstance(call.type, t.Unknown):
            raise Obstacle(f"'{call.name}' has no single definition in this file", call)
    elif builtin(call.name) is None:
        raise Obstacle(f"cltrans does not know the function '{call.name}'", call)
    elif isinstance(call.type, t.Unknown):
        for argument in call.arguments:
            for inner in walk(argument):
                _check(inner, effects)
        raise Obstacle(f"no single overload of '{call.name}' fits; cast its arguments", call)

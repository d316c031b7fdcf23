"""Tracing values back through variables and helpers, without regard to the order of statements."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from cltrans.analysis.variables import root_variable
from cltrans.syntax import tree
from cltrans.syntax.visit import find


def traced(
    values: list[tree.Expr],
    nodes: list[tree.Node],
    parts: Callable[[tree.Expr], Iterator[tree.Node]],
) -> Iterator[tree.Node]:
    """The `parts` of these values, and of all that the variables and helpers among those hold."""
    pending, sources = list(values), _sources(nodes if values else [])
    while pending:
        for part in parts(pending.pop()):
            yield part
            if isinstance(part, tree.Name | tree.Call):
                pending += sources.pop(
                    part.symbol if isinstance(part, tree.Name) else part.name, []
                )


def _sources(nodes: list[tree.Node]) -> dict[object, list[tree.Expr]]:
    """What each variable is given, and by its name what each function returns."""
    calls = [each for each in nodes if isinstance(each, tree.Call)]
    found: dict[object, list[tree.Expr]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, tree.Assign):
            found[root_variable(node.target)].append(node.value)
        elif isinstance(node, tree.Declarator) and node.initializer:
            found[node.symbol].append(node.initializer)
        elif isinstance(node, tree.Function):
            found[node.name] += [x.value for x in find(node, tree.Return) if x.value]
            for call in (each for each in calls if each.name == node.name):
                for parameter, argument in zip(node.parameters, call.arguments, strict=False):
                    found[parameter.symbol].append(argument)
    return found

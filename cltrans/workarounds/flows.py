"""Following values through variables and helpers, without regard to the order of statements."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from cltrans.analysis.variables import root_variable
from cltrans.syntax import tree
from cltrans.syntax.visit import find

Parts = Callable[[tree.Expr], Iterator[tree.Node]]  # those of a value that matter to a question
Sources = dict[object, list[tree.Expr]]


def traced(values: list[tree.Expr], nodes: list[tree.Node], parts: Parts) -> Iterator[tree.Node]:
    """The `parts` of these values, and of all that the variables and helpers among those hold."""
    pending, left = list(values), sources(nodes if values else [])
    while pending:
        for part in parts(pending.pop()):
            yield part
            pending += left.pop(holder(part), []) if holder(part) else []


def forward(
    given: Sources, parts: Parts, is_start: Callable[[tree.Node], bool]
) -> Callable[[tree.Expr], bool]:
    """A test of whether a value has such a part, if only by way of variables and helpers."""
    users: dict[object, set[object]] = defaultdict(set)
    pending = []
    for user, values in given.items():
        for part in (part for value in values for part in parts(value)):
            users[holder(part)].add(user)
            pending += [user] * is_start(part)
    reached: set[object] = {None}  # which stands for all stores through pointers
    while pending:
        if (each := pending.pop()) not in reached:
            reached.add(each)
            pending += users[each]
    reached.remove(None)
    return lambda value: any(holder(x) in reached or is_start(x) for x in parts(value))


def holder(node: tree.Node) -> object:
    """The variable that it reads, or the name of the function that it calls, or None."""
    if isinstance(node, tree.Name):
        return node.symbol
    return node.name if isinstance(node, tree.Call) else None


def sources(nodes: list[tree.Node]) -> Sources:
    """What each variable is given, and by its name what each function returns."""
    calls = [each for each in nodes if isinstance(each, tree.Call)]
    found: Sources = defaultdict(list)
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

"""`Fault.VARIABLE_DIMENSION`: a dimension that is chosen at run time is looked up in an array.

    get_group_id(d)    ->    ((volatile size_t[4]){get_group_id(0), ..., 0})[min((uint)d, 3u)]

The driver keeps each answer in a variable, and replaces the loads from those. It misses a load
whose address the optimiser has made a choice between two of them. The volatile array prevents that.
"""

from collections import defaultdict
from collections.abc import Iterator

from cltrans.analysis import Analyses, variables
from cltrans.analysis.effects import dimension
from cltrans.rewrite.grid import GRID_FUNCTIONS
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import as_written, find, rewrite, walk
from cltrans.workarounds.workaround import Cured, Setting, throughout

_LOOKED_UP = "((volatile size_t[4]){$x, $y, $z, $beyond})[min((uint)$d, 3u)]"


def chooses_a_dimension(functions: list[tree.Function], _: Analyses) -> bool:
    return any(_choices(functions))


def looked_up(entry: tree.Function, setting: Setting) -> Cured:
    functions = setting.analyses.call_graph.reachable(entry)
    questions = {call for each in functions for call in find(each, tree.Call) if _is_question(call)}
    harmless = questions.difference(_choices(functions))

    def changed(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Call) or node in harmless or not _is_question(node):
            return node
        x, y, z = (expression(f"{node.name}({along})") for along in range(3))
        beyond = int(node.name.endswith(("_size", "_groups")))
        return expression(_LOOKED_UP, x=x, y=y, z=z, beyond=beyond, d=as_written(node.arguments[0]))

    return throughout(entry, setting, lambda each: rewrite(each, changed), "looked_up")


def _choices(functions: list[tree.Function]) -> Iterator[tree.Call]:
    """The calls with a variable dimension, and those among which a `?:` chooses."""
    fixed = _constant_parameters(functions)
    for function in functions:
        for call in filter(_is_question, find(function, tree.Call)):
            asked = as_written(call.arguments[0])
            if dimension(call) is None and not (type(asked) is tree.Name and asked.symbol in fixed):
                yield call
        for node in walk(function, lambda node: not isinstance(node, tree.Conditional)):
            if isinstance(node, tree.Conditional):
                arms = (*find(node.then, tree.Call), *find(node.otherwise, tree.Call))
                by_name: dict[str, list[tree.Call]] = defaultdict(list)
                for call in filter(_is_question, arms):
                    by_name[call.name].append(call)
                for calls in by_name.values():
                    yield from calls if len({*map(dimension, calls)}) > 1 else ()


def _is_question(call: tree.Call) -> bool:
    return not call.callee and call.name in GRID_FUNCTIONS


def _constant_parameters(functions: list[tree.Function]) -> set[Symbol]:
    """The helpers' parameters that every call gives a constant."""
    helpers = {each.name: each for each in functions[:-1]}
    found: set[Symbol] = {p.symbol for each in helpers.values() for p in each.parameters}
    for function in functions:
        found -= variables.assigned(function) | variables.escaping(function)
        for call in (each for each in find(function, tree.Call) if each.name in helpers):
            pairs = zip(helpers[call.name].parameters, call.arguments, strict=False)
            found -= {p.symbol for p, argument in pairs if integer_value(argument) is None}
    return found

"""The parts of a kernel that data can make rare. The original skips them, where vectors cannot."""

from collections.abc import Iterator

from cltrans import toolkit as tk
from cltrans.toolkit import cost, find, tree

from .assembly import Widened
from .facts import KernelFacts
from .forms import is_costly, is_lengthy
from .lower import stragglers

_EVEN = 0.5  # of the lanes
_MANY_ACCESSES = 3


def costly_sides(facts: KernelFacts) -> list[tree.Node]:
    """Of each `?:` that hangs on data, and whose other side is cheap."""
    choices = (x for each in facts.functions for x in find(each, tree.Conditional))
    found = (
        [x for x in (each.then, each.otherwise) if any(map(cost.is_library_call, tk.walk(x)))]
        for each in filter(facts.tests_data, choices)
    )
    return [sides[0] for sides in found if len(sides) == 1]


def costly_branches(facts: KernelFacts) -> list[tree.Node]:
    """Each `if` that hangs on data, and has a root or a function such as `exp` in its first arm."""
    return [x for x in _data_tests(facts) if any(map(is_costly, tk.walk(x.then)))]


def data_branches(facts: KernelFacts) -> list[tree.Node]:
    """Each `if` that hangs on data, and whose first arm does not jump away."""
    return [x for x in _data_tests(facts) if not isinstance(_last_of(x.then), tk.jumps.Jump)]


def _data_tests(facts: KernelFacts) -> Iterator[tree.If]:
    return (x for each in facts.functions for x in find(each, tree.If) if facts.tests_data(x))


def rare_ways(facts: KernelFacts, made: Widened) -> list[dict[tree.Node, float]]:
    """How often the code that hangs on data runs: the `if`s seldom, and then the `else`s."""
    lanes, are_spared = made.tile.lanes, made.spares_stragglers
    few = (stragglers.most(lanes) + 1) / lanes
    loops = [each.node for each in facts.values.loops if facts.is_uneven(each.node)]
    ending = {each for loop in loops for each in tk.exits(loop.body)}
    seldom: dict[tree.Node, float] = dict.fromkeys(loops, few if are_spared else 1 / lanes)
    seldom |= dict.fromkeys(costly_sides(facts), few)
    seldom |= {x.node: 0 for x in facts.values.loops if cost.may_be_skipped(x, facts.values)}
    others: dict[tree.Node, float] = {}
    for function in facts.functions:
        seldom |= {x: _EVEN for x in _loading_operands(function, facts) if x not in seldom}
        blocks = (each.statements for each in find(function, tree.Block))
        following = {x: block[at + 1 :] for block in blocks for at, x in enumerate(block)}
        for node in filter(facts.parts_neighbours, find(function, tree.If)):
            last, rest = _last_of(node.then), tk.body_of(node.otherwise)
            if not isinstance(last, tk.jumps.Jump):
                seldom[node] = few
            elif isinstance(last, tree.Continue) or last not in ending:
                rest += following.get(node, ())
            if is_lengthy(block := tree.Block(rest), facts.analyses.effects) or _is_busy(block):
                others[node] = 1 - few
    ways = [seldom, seldom | others if others else {}]
    return [_not_multiplied(each, loops) for each in ways] if are_spared else ways


def _not_multiplied(
    shares: dict[tree.Node, float], uneven: list[tree.Loop]
) -> dict[tree.Node, float]:
    """Without the uneven loops inside rare branches. Still fewer lanes there would run alone."""
    branches = (x for x in shares if isinstance(x, tree.If))
    arms = (x.then if shares[x] < _EVEN else x.otherwise for x in branches)
    inside = {loop for arm in filter(None, arms) for loop in find(arm, tree.Loop)}
    return {x: share for x, share in shares.items() if not (x in inside and x in uneven)}


def _loading_operands(function: tree.Function, facts: KernelFacts) -> Iterator[tree.Node]:
    """The second of each `?:`, `&&` and `||` at which data decides whether there is a load."""
    for node in find(function, tree.Expr):
        match node:
            case tree.Conditional(condition=test) | tree.Binary(op="&&" | "||", left=test):
                _, *skipped = tk.visit.children(node)
                if facts.is_data(test) and any(any(find(x, tree.Index)) for x in skipped):
                    yield skipped[0]


def _is_busy(code: tree.Block) -> bool:
    return sum(1 for _ in find(code, tree.Index)) >= _MANY_ACCESSES


def _last_of(branch: tree.Stmt) -> tree.Stmt | None:
    return next(reversed(tk.body_of(branch)), None)

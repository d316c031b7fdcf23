"""PoCL's faults in kernels with barriers.

It may run a branch or a loop as if all work-items agreed on it, and it may do so in a widened
kernel whose original escapes.
"""

from cltrans.analysis.effects import Effect, Effects
from cltrans.rewrite.closing import closed, is_barrier, may_skip_a_barrier
from cltrans.syntax import tree
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.names import Names
from cltrans.syntax.visit import find


def driver_hazard(functions: list[tree.Function], effects: Effects) -> str | None:
    """Of a kernel that reaches these functions."""
    if not any(_waits(each, effects) for each in functions):
        return None
    if any(may_skip_a_barrier(each, effects) for each in functions):
        return "PoCL can miscompile what follows a barrier that a group may skip"
    if any(_is_open_nest(loop, effects) for each in functions for loop in find(each, tree.Loop)):
        return "beside barriers, PoCL can miscompile a loop in one that has no test at its top"
    return None


def _is_open_nest(loop: tree.Loop, effects: Effects) -> bool:
    """Since all reach the inner loop once, PoCL takes all to reach it equally often."""
    test = integer_value(loop.condition) if loop.condition else 1
    repeats_untested = test != 0 if isinstance(loop, tree.DoWhile) else bool(test)
    return repeats_untested and Effect.LOOPS in effects.of(loop.body) and not _waits(loop, effects)


def closed_if_skipped(body: list[tree.Stmt], effects: Effects, names: Names) -> list[tree.Stmt]:
    """With a barrier at the end, where one that all reach follows a `return`."""
    last = max((at for at, each in enumerate(body) if _waits(each, effects)), default=0)
    head, tail = body[: last + 1], body[last + 1 :]
    if tail and is_barrier(head[-1]) and any(any(find(each, tree.Return)) for each in head):
        return closed(head, tail, names)
    return body


def _waits(node: tree.Node, effects: Effects) -> bool:
    return Effect.COLLECTIVE in effects.of(node)

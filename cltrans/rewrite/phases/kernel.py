"""The kernel without barriers, and the launch that it needs."""

import re
from dataclasses import replace
from math import prod

from cltrans.analysis import Analyses
from cltrans.analysis.effects import dimension
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_readable
from cltrans.plan.formula import Value, apply
from cltrans.plan.variants import HiddenArgument, Limit, Stage
from cltrans.rewrite.entry import new_entry, with_prologue
from cltrans.rewrite.grid import map_grid
from cltrans.rewrite.phases.group import Group
from cltrans.rewrite.phases.loops import with_loops
from cltrans.rewrite.phases.prepare import prepared
from cltrans.rewrite.phases.storage import Storage
from cltrans.rewrite.phases.structure import Structure
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.names import Names
from cltrans.syntax.visit import find

_OF_THE_GROUP = ("get_local_", "get_enqueued_local_size", "get_global_id", "get_global_size",
                 "get_global_linear_id")  # fmt: skip
_REQUIRED = re.compile(r"reqd_work_group_size_*\s*\(((?:[^()]|\([^()]*\))*)\)")
_COMMENT = """\
It has no barriers, which the driver may get wrong: one work-item does a whole group, phase by
phase. Launch one for each group, in groups of one, and pass the group's size as {sizes}."""


def without_barriers(
    kernel: tree.Function, analyses: Analyses, names: Names, stack_bytes: int, has_fallback: bool
) -> tuple[list[tree.Function], Stage]:
    """Copies of helpers and then the new entry, and the stage that leads to its launch.

    Raises an `Obstacle` where that cannot be done. With no fallback, the entry takes groups of any
    rank, and launches that give none.
    """
    require_readable(kernel, analyses)
    required = () if has_fallback else _required_size(kernel)  # or the original's error serves
    own_names = names.fork()
    rank = _rank(analyses.call_graph.reachable(kernel)) if has_fallback else 3
    group = Group(rank, own_names)
    kernel = prepared(kernel, analyses, own_names)
    *helpers, kernel = map_grid(kernel, group.answers, analyses, names, "at")
    effects = analyses.effects.fork()
    for helper in helpers:
        effects.add(helper)
    kernel = with_prologue(kernel, group.prologue(kernel))
    structure = Structure(kernel, group.ids, effects)
    storage = Storage(structure, group, analyses, effects, stack_bytes)
    kernel = replace(kernel, body=with_loops(structure.body, storage, group, own_names))
    comment = _COMMENT.format(sizes=", ".join(size.name for size in group.sizes))
    comment = "\n".join(filter(None, [kernel.comment, comment]))
    name = names.fresh(f"{kernel.name}_phased")
    kernel = new_entry(kernel, name, comment, hidden=group.sizes, dimensions=None)
    return [*helpers, kernel], _stage(group, storage, has_fallback, required)


def _rank(functions: list[tree.Function]) -> int:
    """The dimensions in which the code can tell a group from a single work-item."""
    calls = (call for each in functions for call in find(each, tree.Call) if not call.callee)
    asked = [dimension(call) for call in calls if call.name.startswith(_OF_THE_GROUP)]
    return max((3 if along is None else along + 1 for along in asked if along in (None, 0, 1, 2)),
               default=1)  # fmt: skip


def _required_size(kernel: tree.Function) -> tuple[int, ...]:
    found = _REQUIRED.search(" ".join(kernel.symbol.attributes))
    sides = [integer_value(expression(side)) or 0 for side in found[1].split(",")] if found else []
    if not all(sides):
        raise Obstacle("its required work-group size is not plain numbers", kernel)
    return tuple(sides)


def _stage(group: Group, storage: Storage, has_fallback: bool, required: tuple[int, ...]) -> Stage:
    given = [apply("local_size", along) for along in range(3)]
    sides = [apply("max", side, 1) for side in given]
    # With no size given, the driver's choice of group would show in the original's results.
    requires = [apply("<", 0, given[0])] * has_fallback
    requires += [apply("==", given[along], side) for along, side in enumerate(required) if side > 1]
    requires += [apply("==", side, 1) for side in sides[len(group.sizes) :]]
    x, y, z = (apply("global_size", along) // sides[along] for along in range(3))
    items: Value = prod(sides[1 : len(group.sizes)], start=sides[0])
    each = storage.bytes_per_item
    purpose = "the variables that a group keeps across its barriers"
    return Stage(
        requires=tuple(requires),
        limits=(Limit(apply("*", items, each), storage.capacity * each, purpose, "their room"),),
        arguments=tuple(HiddenArgument(v.name, sides[d]) for d, v in enumerate(group.sizes)),
        global_size=(x, y, z),
        local_size=(1, 1, 1),
    )

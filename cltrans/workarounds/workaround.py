"""What is known about keeping clear of one fault."""

from collections.abc import Callable
from dataclasses import dataclass

from cltrans.analysis import Analyses
from cltrans.plan.variants import Stage
from cltrans.rewrite.clone import Clone, clone_helper
from cltrans.syntax import tree
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.visit import rewrite
from cltrans.target.faults import Fault


@dataclass(frozen=True)
class Cured:
    """An entry without the shape. It keeps its name unless it needs another launch."""

    functions: list[tree.Function]  # new copies of helpers, callees first, and then the entry
    stage: Stage | None = None
    note: str = ""  # for the remark


@dataclass(frozen=True)
class Setting:
    """What a cure may ask about its entry."""

    analyses: Analyses
    names: Names
    has_original: bool  # which takes the launches that the cured entry cannot
    is_for_any_device: bool  # the target may be a GPU, whose driver must still build it


@dataclass(frozen=True)
class Workaround:
    """An entry that has the shape is cured. Where it cannot be, the original runs."""

    fault: Fault
    risk: str  # completes "the driver may ..."
    has_shape: Callable[[list[tree.Function], Analyses], bool]  # of an entry and its helpers
    cure: Callable[[tree.Function, Setting], Cured] | None = None  # it may raise an `Obstacle`
    is_up_to_passes: bool = False  # they avoid it themselves where the target has the fault


def throughout(
    entry: tree.Function,
    setting: Setting,
    change: Callable[[tree.Function], tree.Function],
    suffix: str,
) -> Cured:
    """Changes the entry and its helpers. A helper that changes is copied, under the suffix."""
    clones: dict[str, Clone] = {}

    def redirected(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Call) and node.name in clones:
            return clones[node.name].redirect(node)
        return node

    for helper in setting.analyses.call_graph.reachable(entry)[:-1]:
        if (new := rewrite(change(helper), redirected)) is not helper:
            clones[helper.name] = clone_helper(new, setting.names.fresh(f"{helper.name}_{suffix}"))
    new = checked(rewrite(change(entry), redirected))
    return Cured([*(each.function for each in clones.values()), new])

"""The launch to simulate, where the source does not say. A wrong guess costs only speed."""

import re
from dataclasses import dataclass
from math import prod

from cltrans import toolkit as tk
from cltrans.toolkit import expression, find, symbols, tree
from cltrans.toolkit import types as t

from .lanes import Lanes
from .simulation import simulate
from .trace import Trace

Shape = tuple[int, int, int]
_REQUIRED = re.compile(r"reqd_work_group_size_*\s*\((.*)")
# By the dimensions that the kernel asks about, the likeliest first.
_USUAL: dict[int, list[Shape]] = {
    1: [(256, 1, 1), (128, 1, 1), (64, 1, 1), (32, 1, 1), (16, 1, 1)],
    2: [(32, 8, 1), (16, 16, 1), (16, 8, 1), (8, 8, 1), (32, 4, 1), (4, 4, 1)],
    3: [(32, 4, 2), (16, 4, 4), (8, 8, 4), (16, 16, 1), (4, 4, 4)],
}
ASSUMED_STRIDE = 32
LARGEST_SIMULATED_GROUP = 4096


@dataclass(frozen=True)
class Run:
    trace: Trace
    basis: str  # of the group's shape
    strides: tuple[symbols.Symbol, ...]  # the arguments that were taken to be ASSUMED_STRIDE


def required_shape(kernel: tree.Function, analyses: tk.Analyses) -> Shape | None:
    for attribute in kernel.symbol.attributes:
        if found := _REQUIRED.search(attribute):
            text, depth = found[1], 0
            end = next(
                n for n, c in enumerate(text) if (depth := depth + (c == "(") - (c == ")")) < 0
            )
            try:
                listed = expression(f"sizes({text[:end]})")
            except tk.SourceError:  # it names constants of the file
                return None
            sizes = [analyses.constants.value(each) for each in getattr(listed, "arguments", ())]
            if (
                len(sizes) == 3
                and all(sizes)
                and 0 < prod(filter(None, sizes)) <= LARGEST_SIMULATED_GROUP
            ):
                return sizes[0] or 1, sizes[1] or 1, sizes[2] or 1
    return None


def likeliest_run(
    kernel: tree.Function,
    analyses: tk.Analyses,
    values: tk.Values,
    blocks: dict[symbols.Symbol, int | None],
    given: Shape | None,
    largest: int,
) -> Run:
    """With no shape to go by, the first usual one that keeps the kernel within its arrays."""
    parameters = enumerate(each.symbol for each in kernel.parameters)
    numbers = {at: each for at, each in parameters if t.is_integer(t.element_of(each.type))}

    def traced(shape: Shape, strides: tuple[symbols.Symbol, ...]) -> Trace:
        assumed = {
            at: Lanes.of(ASSUMED_STRIDE if each in strides else 2 * prod(shape), frozenset([each]))
            for at, each in numbers.items()
        }
        return simulate(values, analyses.constants, Trace(blocks, shape), assumed)

    def run(shape: Shape, basis: str) -> Run:
        """An argument is taken for a count of elements, unless it turns out to space the lanes."""
        trace = traced(shape, ())
        sites = trace.sites.values()
        strides = tuple(n for n in numbers.values() if any(n in site.strides for site in sites))
        return Run(traced(shape, strides) if strides else trace, basis, strides)

    if required := required_shape(kernel, analyses):
        return run(required, "as the kernel requires")
    if given:
        return run(given, "as given")
    runs = []
    usual = _USUAL[_group_rank(kernel, analyses)]
    for shape in [each for each in usual if prod(each) <= largest] or usual[-1:]:
        runs.append(run(shape, "assumed; pad:local_size says otherwise"))
        if not _oddities(runs[-1]):
            break
    return min(runs, key=_oddities)


def _oddities(run: Run) -> int:
    return len(run.trace.implausible | run.trace.past_row)


def _group_rank(kernel: tree.Function, analyses: tk.Analyses) -> int:
    """By its local ids where it asks for any: a grid may have more dimensions than its groups."""
    functions = analyses.call_graph.reachable(kernel)
    calls = [call for function in functions for call in find(function, tree.Call)]
    calls = [call for call in calls if call.origin]  # an earlier pass's own ask about every one
    for name in ("get_local_id", "get_global_id"):
        if asked := [tk.effects.dimension(call) or 0 for call in calls if call.name == name]:
            return min(max(*asked, 0), 2) + 1
    return 1

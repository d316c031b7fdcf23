"""Generating all the functions that one widened kernel needs."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effects
from cltrans.analysis.footprint import Footprint
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.variables import declared
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names, declared_names
from cltrans.syntax.visit import children, find, per_node, rewrite, update
from cltrans.target.properties import Target

from .entry import Tile, build_entry
from .lower.workshop import Workshop
from .prepare.items import as_item, grid_variables
from .tally import Tally

# A CPU's stack overflows, and a GPU reserves private memory for every thread that it can hold.
_MAX_PRIVATE_BYTES = {"cpu": 256 << 10, "gpu": 16 << 10}
_MOST_INLINED = 128  # calls of one accessor; with 1,000, LLVM takes minutes over their branches
_MAX_NESTING = 200  # clang stops at 256 brackets


@dataclass(frozen=True)
class Widened:
    functions: list[tree.Function]  # callees first, the new kernel last
    tally: Tally
    tile: Tile
    private_bytes: int  # in the arrays and structs of one widened item


def widened(
    kernel: tree.Function,
    analyses: Analyses,
    target: Target,
    names: Names,
    overflows: bool,
    tile: Tile,
) -> Widened:
    """With the tile's lanes to a vector, or fewer where the target could not bear so many."""
    while True:
        result = _generate(kernel, analyses, target, names.fork(), overflows, tile)
        if _widest_vector(result.functions) <= target.max_vector_bits:
            return result
        if tile.lanes == 2:
            raise Obstacle(f"it needs vectors past the target's {target.max_vector_bits} bits")
        tile = replace(tile, lanes=tile.lanes // 2)


def _generate(
    kernel: tree.Function,
    analyses: Analyses,
    target: Target,
    names: Names,
    overflows: bool,
    tile: Tile,
) -> Widened:
    local_names = names.fork()
    grid = grid_variables(local_names, tile.rows > 1)
    shop = Workshop(
        target,
        analyses.effects.fork(),
        names,
        local_names,
        analyses.module.macros,
        tile.lanes,
        overflows,
    )
    item = as_item(kernel, analyses, names, grid)
    scalar = [*item.helpers, item.clone.function]
    for function in scalar:
        shop.effects.add(function)
    entry = build_entry(item, grid, shop, tile)
    clones = [clone.function for clone in shop.clones.values() if clone]
    made = [*scalar, *shop.support.values(), *clones, entry.function]
    made = _out_of_line(_called(made), set(shop.support.values()))
    _check_builtins_visible(made, analyses.module)
    for function in made:
        if _nesting(function) > _MAX_NESTING:
            raise Obstacle("its branches would nest deeper than compilers allow", function)
    private_bytes = _private_bytes(entry.function, shop.effects, analyses.footprint, {})
    if private_bytes > _MAX_PRIVATE_BYTES["gpu" if target.is_gpu else "cpu"]:
        raise Obstacle(f"its private arrays would take at least {private_bytes >> 10} KiB")
    variables = {v.name for f in analyses.call_graph.reachable(kernel) for v in declared(f)}
    made = [_without_stale_hints(function, variables) for function in made]
    return Widened(made, entry.tally, tile, private_bytes)


def _out_of_line(
    functions: list[tree.Function], support: set[tree.Function]
) -> list[tree.Function]:
    """Keep the compiler from writing a much-used support function into its callers."""
    calls = Counter(call.name for function in functions for call in find(function, tree.Call))
    return [
        replace(function, specifiers=("__attribute__((noinline))",))
        if function in support and calls[function.name] > _MOST_INLINED
        else function
        for function in functions
    ]


def _called(functions: list[tree.Function]) -> list[tree.Function]:
    """Drop what was made for a clone that was given up, or was written into its callers."""
    needed = {functions[-1].name}
    for function in reversed(functions):
        if function.name in needed:
            needed |= {call.name for call in find(function, tree.Call)}
    return [function for function in functions if function.name in needed]


@per_node
def _file_scope_names(module: tree.Module) -> set[str]:
    return {item.name for item in module.items if isinstance(item, tree.Function)}.union(
        *(declared_names(item) for item in module.items if isinstance(item, tree.Declaration))
    )


def _check_builtins_visible(made: list[tree.Function], module: tree.Module) -> None:
    for function in made:
        generated = {c.name for c in find(function, tree.Call) if not c.callee and not c.origin}
        if hidden := generated & declared_names(function) | generated & _file_scope_names(module):
            raise Obstacle(
                f"the source's own '{min(hidden)}' hides the built-in; rename it", function
            )


def _private_bytes(
    function: tree.Function, effects: Effects, footprint: Footprint, known: dict[str, int]
) -> int:
    """Its own and its callees', as if none of them shared space."""
    if function.name not in known:
        callees = {effects.definition(call) for call in find(function, tree.Call)}
        inner = [_private_bytes(each, effects, footprint, known) for each in callees if each]
        known[function.name] = footprint.of(function) + sum(inner)
    return known[function.name]


def _without_stale_hints(function: tree.Function, variables: set[str]) -> tree.Function:
    """A hint is text, so it cannot follow a variable that was renamed or became a vector."""

    def drop(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Loop) or not node.hints:
            return node
        kept = (hint for hint in node.hints if variables.isdisjoint(re.findall(r"\w+", hint)))
        return update(node, hints=tuple(kept))

    return rewrite(function, drop)


def _nesting(node: tree.Node) -> int:
    inner = [_nesting(child) for child in children(node) if isinstance(child, tree.Stmt)]
    return isinstance(node, tree.Block) + max(inner, default=0)


def _widest_vector(functions: list[tree.Function]) -> int:
    """In bits, among the vectors that widening made."""
    types = (
        node.type
        for function in functions
        for node in find(function, tree.Expr)
        if not (node.origin and node.origin.parsed and isinstance(node.origin.parsed, tree.Expr)
                and node.origin.parsed.type == node.type)
    )  # fmt: skip
    return max((8 * type_.size for type_ in types if isinstance(type_, t.Vector)), default=0)

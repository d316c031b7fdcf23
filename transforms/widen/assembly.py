"""Generating all the functions that one widened kernel needs."""

from collections import Counter
from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, find, tree, variables
from cltrans.toolkit import types as t

from .entry import Tile, build_entry
from .facts import KernelFacts
from .lower.codegen import Codegen, Role
from .scalar_kernel import grid_variables, scalar_kernel
from .tally import Tally

_MOST_INLINED = 128  # calls of one accessor; with 1,000, LLVM takes minutes over their branches
_MAX_NESTING = 200  # clang stops at 256 brackets


@dataclass(frozen=True)
class Widened:
    functions: list[tree.Function]  # callees first, the new kernel last
    tally: Tally
    tile: Tile
    private_bytes: int  # in the arrays and structs of one widened item
    usual_path: tree.Function
    support: dict[str, Role]  # by the function's name

    @property
    def spares_stragglers(self) -> bool:
        """Whether a few active lanes run one by one."""
        return Role.COUNT in self.support.values()

    def calls(self, role: Role, code: tree.Node) -> bool:
        return any(self.support.get(each.name) is role for each in find(code, tree.Call))


def widened(facts: KernelFacts, names: tk.Names, tile: Tile) -> Widened:
    """With the tile's lanes to a vector, or fewer where the target has no vectors so wide."""
    most = facts.target.max_vector_bits
    while True:
        result = _generate(facts, names.fork(), tile)
        if _widest_vector(result.functions) <= most:
            return result
        if tile.lanes == 2:
            raise Obstacle(f"it needs vectors past the target's {most} bits")
        tile = replace(tile, lanes=tile.lanes // 2)


def _generate(facts: KernelFacts, names: tk.Names, tile: Tile) -> Widened:
    kernel, analyses, target, local_names = (
        facts.function,
        facts.analyses,
        facts.target,
        names.fork(),
    )
    grid = grid_variables(local_names, tile.rows > 1)
    codegen = Codegen(target, analyses.fork(), names, local_names, tile.lanes, facts)
    item = scalar_kernel(kernel, analyses, names, grid)
    scalar = [*item.helpers, item.clone.function]
    for function in scalar:
        codegen.effects.add(function)
    entry, usual_path, tally = build_entry(item, grid, codegen, tile)
    clones = [clone.function for clone in codegen.clones.values() if clone]
    made = [*scalar, *codegen.support.values(), *clones, entry]
    made = _out_of_line(_called(made), set(codegen.support.values()))
    for function in made:
        if _nesting(function) > _MAX_NESTING:
            raise Obstacle("its branches would nest deeper than compilers allow", function)
    private_bytes = _private_bytes(entry, codegen.analyses, {})
    if private_bytes > target.max_private_bytes:
        raise Obstacle(f"its private arrays would take at least {private_bytes >> 10} KiB")
    own = [v for f in analyses.call_graph.reachable(kernel) for v in variables.declared(f)]
    made = [tk.without_stale_hints(function, own) for function in made]
    support = {x.name: codegen.roles[x.name] for x in made if x.name in codegen.roles}
    return Widened(made, tally, tile, private_bytes, usual_path, support)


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


def _private_bytes(function: tree.Function, analyses: tk.Analyses, known: dict[str, int]) -> int:
    """Its own and its callees', as if none of them shared space."""
    if function.name not in known:
        callees = {analyses.effects.definition(call) for call in find(function, tree.Call)}
        inner = [_private_bytes(each, analyses, known) for each in callees if each]
        known[function.name] = analyses.footprint.of(function) + sum(inner)
    return known[function.name]


def _nesting(node: tree.Node) -> int:
    inner = [_nesting(child) for child in tk.visit.children(node) if isinstance(child, tree.Stmt)]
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

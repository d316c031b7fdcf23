"""The pass: analyse, decide, rewrite."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, find, tree

from . import for_cpu, for_gpu, launch, legality
from .assembly import Widened, widened
from .decision import Decision, as_asked, require_vector_work
from .entry import Tile
from .facts import KernelFacts

WIDTHS = (2, 4, 8, 16, 32, 64)
ROWS = range(1, 17)
_TRIAL = 2  # lanes, and rows


@dataclass(frozen=True)
class Widen(tk.KernelPass):
    """Let each work-item do `width` neighbours of dimension 0 on vectors."""

    name = "widen"
    search_rank = 30
    width: int | None = None
    rows: int | None = None  # of dimension 1
    force: bool = False
    exact: bool = False  # keep even the last bit of every built-in

    def __post_init__(self) -> None:
        tk.require_choices(self, width=WIDTHS, rows=ROWS)

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace | None:
        widths = {"width": (16, 32, 64, 8) if target.has_vector_registers else (4, 2, 8, 16)}
        return widths | {"rows": (2, 4, 8, 1, 16)} if len(launch.global_size) > 1 else widths

    def rewrite_kernel(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        analyses, target = context.analyses, context.target
        if target.address_bits != 64:
            raise Obstacle("widening needs a device with 64-bit addresses")
        functions = analyses.call_graph.reachable(kernel)
        requires, own_names = list[tk.Value](), names.fork()
        if tk.sees_groups(functions) and not (self.width or target.has_vector_registers):
            with suppress(Obstacle):  # a GPU gains only where the groups are free to change
                kernel, analyses, requires = _free_of_groups(kernel, analyses, own_names)
        keeps_groups = tk.sees_groups(analyses.call_graph.reachable(kernel))
        legality.check(kernel, analyses, keeps_groups)
        facts = KernelFacts(kernel, analyses, target, self.exact)
        generate, note = cache(partial(widened, facts, own_names)), ""

        def one_vector(lanes: int) -> Widened:
            require_vector_work((made := generate(Tile(lanes, lanes, 1, keeps_groups))).tally)
            return made

        def in_rows() -> Widened:
            if keeps_groups or not _asks_for_rows(kernel, analyses):
                raise Obstacle("it depends on its work-groups, or not on dimension 1")
            return generate(Tile(_TRIAL, _TRIAL, _TRIAL))

        def shares_loads() -> bool:
            with suppress(Obstacle):
                has_loops = analyses.effects.of(kernel) & tk.Effect.LOOPS
                return self.rows != 1 and bool(has_loops) and in_rows().tally.shares_loads
            return False

        if not (self.width or self.force) and facts.ignores_dimension_0:
            raise Obstacle("neighbours in dimension 0 only repeat each other's work")
        decide = for_cpu.decide if target.has_vector_registers else for_gpu.decide
        decision = as_asked(self.width) if self.width else decide(facts, one_vector, shares_loads)
        if self.force:
            decision = replace(decision, min_items=0, whole_rows=False, needs_short_groups=False)
        elif decision.objection:
            raise decision.objection
        if (rows := self.rows or decision.rows) > 1:
            try:
                in_rows()
            except Obstacle as obstacle:
                rows, note = 1, f"; one row, since {obstacle}"
        made = generate(Tile(decision.width, decision.lanes, rows, keeps_groups))
        require_vector_work(made.tally)
        module = tk.placed(module, functions, made.functions)
        module = _without_abi_warnings(module, made.functions, target)
        for function in made.functions:
            names.fresh(function.name)
        stage = launch.stage(decision, made, facts)
        stage = replace(stage, requires=(*requires, *stage.requires))
        variant = tk.Variant(made.functions[-1].name, (stage,))
        return tk.Rewrite(module, _summary(decision, made, facts, note), (variant,))


def _free_of_groups(
    kernel: tree.Function, analyses: tk.Analyses, names: tk.Names
) -> tuple[tree.Function, tk.Analyses, list[tk.Value]]:
    """With `get_global_id` for CUDA's way to write it, and analyses that know it by its name."""
    free, requires = tk.without_groups(kernel, analyses, names)
    needed = set(analyses.call_graph.reachable(kernel))
    items = (x for x in analyses.module.items if x in needed or not isinstance(x, tree.Function))
    module = replace(analyses.module, items=tuple(free if x is kernel else x for x in items))
    return free, tk.Analyses(module), requires


def _without_abi_warnings(
    module: tree.Module, functions: list[tree.Function], target: tk.Target
) -> tree.Module:
    """A CPU's driver warns of each call with a vector that is wider than its registers."""
    if not target.has_vector_registers:
        return module
    calls = (call for function in functions for call in find(function, tree.Call))
    types = (each.type for call in calls for each in (call, *call.arguments))
    widest = max((8 * each.size for each in types if isinstance(each, tk.types.Vector)), default=0)
    if widest <= target.native_vector_bits:
        return module
    return tk.without_warning(module, min(functions, key=module.items.index), "-Wpsabi")


def _asks_for_rows(kernel: tree.Function, analyses: tk.Analyses) -> bool:
    calls = (call for f in analyses.call_graph.reachable(kernel) for call in find(f, tree.Call))
    return any(call.name == "get_global_id" and tk.effects.dimension(call) == 1 for call in calls)


def _summary(decision: Decision, result: Widened, facts: KernelFacts, note: str) -> str:
    tile, tally = result.tile, result.tally
    text = f"width {tile.width}"
    if tile.lanes < tile.width:
        text += f" in vectors of {tile.lanes}"
    text += f" ({decision.reason})" + f", {tile.rows} rows" * (tile.rows > 1)
    conditions = launch.conditions(decision, result, facts)
    text += ", for launches with " + ", ".join(words for words, _ in conditions)
    text += note
    if tally.vector_share < 1:
        text += f"; {int(100 * tally.vector_share)}% of its varying arithmetic is on vectors"
    if lines := sorted({node.location.line for node in tally.per_lane if node.location}):
        text += f"; lane by lane at line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
    return text

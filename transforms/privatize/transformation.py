"""The pass: find the counters, ask whether they bound the kernel, and give each group its own."""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, cost, tree

from . import launch
from .counters import Counter, find_counters
from .entry import Entry

# Operations that cost as much as one contended atomic. On a CPU, `widen` gains more beyond that.
_GPU_ATOMIC_COST, _CPU_ATOMIC_COST = 200, 40


@dataclass(frozen=True)
class Privatize(tk.KernelPass):
    """Gather a group's integer atomics in local memory, and apply them once."""

    name = "privatize"
    search_rank = 28
    force: bool = False

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace:
        return {"force": (False, True)}

    def rewrite_kernel(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        analyses, target, own_names = context.analyses, context.target, names.fork()
        effects = analyses.effects
        tk.require_readable(kernel, analyses)
        if not effects.of(kernel) & tk.Effect.ATOMIC:
            raise tk.NothingToDo("it has no atomics")
        free, requires = tk.without_groups(kernel, analyses, own_names)
        free = tk.normalised(
            free, effects, own_names, lambda _, helper: tk.Effect.ATOMIC in effects.of(helper)
        )
        pragmas, body = tk.blocks.split_pragmas(free)
        body = tk.without_returns(body, own_names)
        free = tk.copy_of(
            tk.checked(replace(free, body=tree.Block((*pragmas, *body)))), kernel.name
        )
        values = tk.Values(free, analyses, small_grid=True)
        counters, obstacles = find_counters(free, values)
        if not counters:
            raise next(iter(obstacles), Obstacle("it has no atomics on global memory"))
        if not self.force:
            _require_profit(counters, values, target)
        dimensions = sorted({0} | values.used_dimensions)
        box, implied = tk.boxes.working_box(free, values, effects, keeps_begins=True)
        entry = Entry(free, counters, dimensions, target.runs_groups_on_one_thread, own_names)
        functions = entry.functions(analyses, names, implied)
        memory = tk.registers.Memory(free, analyses)
        if memory.written <= {each.buffer for each in counters}:
            functions[-1] = tk.registers.with_true_qualifiers(functions[-1], memory)
        stage = launch.stage(free, entry, box, requires, target, self.force)
        listed = ", ".join(f"{each.buffer.name} ({each.operation})" for each in counters)
        message = f"each group keeps its own totals for {listed}, where that buffer is apart"
        message += "" if self.force else ", fits local memory and is small beside the grid"
        return tk.Rewrite(
            tk.placed(module, analyses.call_graph.reachable(kernel), functions),
            "; ".join([message, *map(str, obstacles)]),
            (tk.Variant(functions[-1].name, (stage,)),),
            at=counters[0].calls[0],
            keep_general=True,
        )


def _require_profit(counters: list[Counter], values: tk.Values, target: tk.Target) -> None:
    advice = "; give force=true to gather them"
    has_output = any(
        x.writes and x.space == "global" and not x.synchronizes for x in values.accesses
    )
    # A CPU's driver runs a rare atomic's test up to three times as fast in its own loop.
    may_lose = has_output or target.runs_groups_on_one_thread
    if may_lose and all(cost.may_be_rare(x) for each in counters for x in each.accesses):
        raise Obstacle("its atomics stand under a test of data, and may be rare events" + advice)
    atomics = sum(each.updates for each in counters)
    each = _CPU_ATOMIC_COST if target.runs_groups_on_one_thread else _GPU_ATOMIC_COST
    if cost.arithmetic(values) > each * atomics:
        raise Obstacle("its atomics are a small part of its work" + advice)

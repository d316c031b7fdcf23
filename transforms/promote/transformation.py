"""The pass: cells into registers, then carried values, then loads ahead."""

from dataclasses import dataclass

from cltrans import toolkit as tk
from cltrans.toolkit import Access, Obstacle, registers, tree

from . import profit
from .ahead import WIDE_BYTES, Blocks
from .carried import carried_in_registers, find_chains
from .streams import counted_loops

AHEAD = (1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Promote(tk.KernelPass):
    """Keep in registers what a loop keeps in memory, and load for several trips at once."""

    name = "promote"
    search_rank = 25
    ahead: int | None = None
    force: bool = False

    def __post_init__(self) -> None:
        tk.require_choices(self, ahead=AHEAD)

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace:
        return {"ahead": (None, 1, 16, 32, 8, 64, 4)} if target.resident_items else {}

    def rewrite_kernel(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        work = _Work(kernel, context, names)
        work.keep_in_registers()
        is_asked = self.force or self.ahead is not None
        blocks = [] if self.ahead == 1 else work.blocks(self.ahead, is_asked)
        gains = work.gains or (self.force and bool(work.notes))
        if not gains and not blocks:
            raise next(
                iter([*work.obstacles, *work.doubts]),
                tk.NothingToDo("its loops keep nothing in memory that a register could hold"),
            )
        entries = []
        if blocks:
            entries.append(work.with_loads_ahead(blocks, is_asked))
        if gains and not (blocks and is_asked):
            entries.append(work.in_registers())
        functions = [function for function, _ in entries]
        module = tk.placed(module, context.analyses.call_graph.reachable(kernel), functions)
        variants = tuple(tk.Variant(function.name, (stage,)) for function, stage in entries)
        message = "; ".join([*work.notes, *map(_located, work.obstacles)])
        return tk.Rewrite(
            module,
            f"{message}; where the buffers that it writes are apart from the rest",
            variants,
            keep_general=not gains and not is_asked,
        )


class _Work:
    """One kernel on its way."""

    def __init__(self, kernel: tree.Function, context: tk.PassContext, names: tk.Names) -> None:
        self._name, self._context, self._names = kernel.name, context, names
        self._variables = names.fork()
        self.notes: list[str] = []
        self.obstacles: list[Obstacle] = []
        self.doubts: list[Obstacle] = []  # which `force` overrules
        self.gains = False
        tk.require_readable(kernel, context.analyses)
        if not context.analyses.effects.of(kernel) & tk.Effect.LOOPS:
            raise tk.NothingToDo("it has no loop")
        self._first = self._memory = registers.prepared(kernel, context.analyses, self._variables)
        self._requires = registers.buffers_apart(self._first)

    def keep_in_registers(self) -> None:
        done = registers.promoted(self._memory, self._context.analyses, self._variables)
        self._memory, self.obstacles = done.memory, done.obstacles
        saving = [each for each in done.cells if profit.saves_memory_traffic(*each)]
        doubtful = [x[0] for x in saving if profit.may_cost_more(*x, self._context.target)]
        self.gains = len(saving) > len(doubtful)
        self.doubts = [*map(profit.rare_store, doubtful)]
        cells = [each for each, _ in done.cells if each.is_in_a_loop]
        held = [each.accesses[-1] for each in cells if each.is_written]
        hoisted = [each.accesses[-1] for each in cells if not each.is_written]
        chains = find_chains(self._memory)
        if chains:
            self.gains = True
            accesses = [each for chain in chains for each in chain.accesses]
            self._requires += registers.no_subscript_wraps(self._memory.kernel, accesses)
            self._follow(carried_in_registers(chains, self._memory, self._variables))
        self._note("a register holds", held)
        self._note("a register carries", [each.store for each in chains], " to the next trip")
        self._note("loads", hoisted, " once, before the loop")

    def blocks(self, length: int | None, is_asked: bool) -> list[Blocks]:
        target = self._context.target
        if not is_asked and not target.resident_items:
            return []
        loops = counted_loops(self._memory, target)
        loops = [each for each in loops if is_asked or profit.needs_its_loads(each, self._memory)]
        lengths = (length or profit.block_length(each, is_asked) for each in loops)
        pairs = zip(loops, lengths, strict=True)
        return [Blocks(each, trips, self._variables.fork()) for each, trips in pairs if trips > 1]

    def in_registers(self) -> tuple[tree.Function, tk.Stage]:
        comment = f"{self._name}, with registers in place of memory."
        return self._entry(self._memory.kernel, "promoted", comment, [])

    def with_loads_ahead(
        self, blocks: list[Blocks], is_asked: bool
    ) -> tuple[tree.Function, tk.Stage]:
        kernel, edits, requires = self._memory.kernel, registers.Edits(), list[tk.Value]()
        for each in blocks:
            edits.statements[each.counted.trips.loop] = each.statements()
            streams = each.counted.streams
            strided = (s.sure for s in streams if s.is_wide or s.is_stored)
            requires += registers.no_subscript_wraps(kernel, strided)
            for at in sorted(registers.position(kernel, x) for x in each.aligned_buffers):
                requires.append(tk.formula("<=", WIDE_BYTES, tk.formula("alignment", at)))
            self._note(f"takes {each.length} trips at a time of", [s.sure for s in streams])
        if not is_asked:
            words, is_worthwhile = profit.waiting_launches(blocks, self._context.target)
            requires.append(is_worthwhile)
            self.notes[-1] += f", for launches with {words}"
        comment = f"{self._name}, with its loads issued ahead."
        return self._entry(edits.applied(kernel), "ahead", comment, requires)

    def _entry(
        self, kernel: tree.Function, suffix: str, comment: str, requires: list[tk.Value]
    ) -> tuple[tree.Function, tk.Stage]:
        kernel = registers.with_true_qualifiers(kernel, self._first)
        function = tk.new_entry(kernel, self._names.fresh(f"{self._name}_{suffix}"), comment)
        return function, tk.Stage(tuple(dict.fromkeys([*self._requires, *requires])))

    def _follow(self, kernel: tree.Function) -> None:
        self._memory = registers.Memory(kernel, self._context.analyses)

    def _note(self, verb: str, accesses: list[Access], ending: str = "") -> None:
        places = dict.fromkeys(
            f"{registers.buffer_of(each).name}{registers.line_of(each.node)}" for each in accesses
        )
        if places:
            self.notes.append(f"{verb} {', '.join(places)}{ending}")


def _located(obstacle: Obstacle) -> str:
    return f"{obstacle}{registers.line_of(obstacle.at) if obstacle.at else ''}"

"""Choosing a layout for each region of local memory, or none."""

from dataclasses import dataclass
from math import prod

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, addresses, cost, formulas, pointers, symbols, tree
from cltrans.toolkit import types as t

from .analyse.assumptions import Run, Shape, likeliest_run, required_shape
from .analyse.banks import Phases
from .candidates import Scheme, candidates
from .subscripts import group_limits, out_of_row
from .usage import Usage, block_bytes, examine, usage_of

_WORTHWHILE = 0.9  # of the cycles before
_RANDOM_DEGREE = 3.5  # of 32 lanes that pick among 32 banks at random
_GROWTH_COST = 0.5  # doubling the memory is as bad as this share of more cycles
_RESIDENT_ITEMS = 2048  # the most that a compute unit holds
_ALIGNMENT = 16  # of each block, when they are added up
_DRIVERS_OWN = 16  # bytes of local memory that a driver may take for itself
_LONGEST_ROW = 1 << 32  # bytes; layouts are tried on 64-bit numbers


@dataclass(eq=False)
class Verdict:
    """On one region."""

    usage: Usage
    phases: list[Phases]
    unknown: dict[tree.Expr, int]  # accesses that depend on data, and how often they ran
    scheme: Scheme | None = None
    obstacle: Obstacle | None = None  # why its conflicts stay

    @property
    def has_conflicts(self) -> bool:
        return any(each.degree() > 1 for each in self.phases)

    def degree(self, phases: Phases, after: bool) -> float:
        layout = self.scheme.layout if after and self.scheme else None
        return phases.degree(layout.moved(phases.offsets) if layout else None)


@dataclass(frozen=True)
class Decision:
    run: Run
    values: tk.Values
    banks: cost.Banks
    flows: dict[str, pointers.Flow]
    verdicts: dict[pointers.Region, Verdict]
    group_limits: dict[int, int]  # by dimension: in a larger group, a subscript may leave its row
    needs_entry: bool  # the kernel's own code must stay for a caller with another group

    @property
    def changed(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts.values() if verdict.scheme]


@dataclass(frozen=True)
class Wishes:
    shape: Shape | None
    method: str | None
    arrays: tuple[str, ...]


def local_blocks(kernel: tree.Function) -> list[symbols.Symbol]:
    """Its variables in local memory, and the arguments that the host sizes."""
    given = [p.symbol for p in kernel.parameters if getattr(p.symbol.type, "space", "") == "local"]
    return [*given, *(v for v in tk.declared(kernel) if v.type.qualifiers.space == "local")]


def decide(
    kernel: tree.Function, analyses: tk.Analyses, target: tk.Target, wishes: Wishes
) -> Decision:
    sizes = {block: block_bytes(block, analyses) for block in local_blocks(kernel)}
    values = tk.Values(kernel, analyses, group=required_shape(kernel, analyses))
    run = likeliest_run(kernel, analyses, values, sizes, wishes.shape, target.max_group_size)
    banks = cost.Banks.of(target)
    found = pointers.flows(analyses.call_graph.reachable(kernel), "local")
    members: dict[pointers.Region, list[symbols.Symbol]] = {}
    for block in sizes:
        flow = found[kernel.name]
        region = flow.place(block) or flow.target(block)
        assert region
        members.setdefault(region, []).append(block)
    usages = {region: usage_of(region, blocks, analyses) for region, blocks in members.items()}
    for version in tk.versions.versions(found, kernel, usages.get):
        examine(version, analyses, values)
    verdicts = {}
    for region, usage in usages.items():
        sites = [site for site in run.trace.sites.values() if site.block in usage.blocks]
        unknown = {
            n: count
            for n, count in run.trace.unknown.items()
            if not usage.accesses.isdisjoint(addresses.enclosing(n))
        }
        verdicts[region] = Verdict(usage, [Phases(site, banks) for site in sites], unknown)
    chooser = _Chooser(list(verdicts.values()), run, banks, target, analyses, values)
    for verdict in sorted(verdicts.values(), key=chooser.waste, reverse=True):
        if verdict.has_conflicts:
            try:
                verdict.scheme = chooser.best(verdict, wishes)
            except Obstacle as obstacle:
                verdict.obstacle = obstacle
    trusted = [
        subscript
        for verdict in verdicts.values()
        for subscript in verdict.usage.subscripts
        if verdict.scheme and subscript.rank <= verdict.scheme.rank
    ]
    is_required = required_shape(kernel, analyses) is not None
    limits = {} if is_required else group_limits(trusted, values, run.trace.shape)
    is_called = any(analyses.call_graph.graph.predecessors(kernel.name))
    return Decision(
        run, values, banks, found, verdicts, limits, needs_entry=is_required and is_called
    )


class _Chooser:
    """The regions choose one after another from the memory that is left."""

    def __init__(
        self,
        verdicts: list[Verdict],
        run: Run,
        banks: cost.Banks,
        target: tk.Target,
        analyses: tk.Analyses,
        values: tk.Values,
    ) -> None:
        self._values = values
        self._run, self._banks, self._target, self._analyses = run, banks, target, analyses
        # An argument is taken to be as large as the part of it that was touched.
        self._sizes = {
            block: run.trace.blocks[block]
            or min(
                max((p.end for p in verdict.phases if p.site.block is block), default=1),
                target.local_memory_bytes,
            )
            for verdict in verdicts
            for block in verdict.usage.blocks
        }

    def waste(self, verdict: Verdict) -> float:
        return sum((each.degree() - 1) * each.count for each in verdict.phases)

    def best(self, verdict: Verdict, wishes: Wishes) -> Scheme:
        usage = verdict.usage
        if wishes.arrays and not any(block.name in wishes.arrays for block in usage.blocks):
            raise Obstacle("it is not among the arrays asked for")
        if usage.obstacle:
            raise usage.obstacle
        if usage.is_laid_out:
            raise Obstacle("its subscripts are skewed or swizzled already")
        if usage.row_bytes > _LONGEST_ROW:
            raise Obstacle("its rows or elements are larger than any local memory")
        schemes = candidates(usage, verdict.phases, self._banks, self._kept_rank(usage))
        schemes = [each for each in schemes if wishes.method in (None, each.layout.method)]
        if not schemes:
            raise Obstacle(f"no {wishes.method or 'layout'} can reach all of its accesses")
        now = self._cycles(verdict, None)
        # A method that was asked for need only remove conflicts, whatever its arithmetic costs.
        cycles = {each: self._cycles(verdict, each, not wishes.method) for each in schemes}
        helpful = [each for each in schemes if cycles[each] <= _WORTHWHILE * now]
        if not helpful:
            raise Obstacle("no layout saves more than its arithmetic would cost")
        fitting = [each for each in helpful if self._fits(self._grown(usage, each))]
        if not fitting:
            room = self._target.local_memory_bytes
            raise Obstacle(f"what would help does not fit {room} bytes of local memory")
        best = min(fitting, key=lambda each: cycles[each] * self._penalty(usage, each))
        self._sizes = self._grown(usage, best)
        return best

    def _kept_rank(self, usage: Usage) -> int:
        """How many of the last subscripts stay in their rows, in groups up to the simulated one."""
        straying = out_of_row(usage.subscripts, self._values, self._run.trace.shape)
        first = min(straying, key=lambda each: each.rank, default=None)
        if first and first.rank == 0:
            raise Obstacle("a subscript may run out of an array within its element", first.expr)
        return first.rank - 1 if first else len(usage.shape or ())

    def _cycles(self, verdict: Verdict, scheme: Scheme | None, with_effort: bool = True) -> float:
        warps = -(-prod(self._run.trace.shape) // self._banks.lanes(1))
        unknown = warps * sum(verdict.unknown.values())
        total = _RANDOM_DEGREE * unknown
        for each in verdict.phases:
            total += each.count * each.degree(scheme.layout.moved(each.offsets) if scheme else None)
        accesses = unknown + sum(
            p.count * self._banks.lanes(p.site.width) / self._banks.lanes(1) for p in verdict.phases
        )
        return total + (scheme.effort * accesses if scheme and with_effort else 0)

    def _grown(self, usage: Usage, scheme: Scheme) -> dict[symbols.Symbol, int]:
        grown = {}
        for block in usage.blocks:
            size = formulas.evaluate(scheme.layout.size(self._sizes[block]), tk.Launch(()))
            if scheme.through != "subscripts" and isinstance(block.type, t.Array):
                row = self._sizes[block] // (self._analyses.constants.length(block.type) or 1)
                size += -size % row
            grown[block] = size
        return self._sizes | grown

    def _fits(self, sizes: dict[symbols.Symbol, int]) -> bool:
        return (
            sizes == self._sizes or _total(sizes) + _DRIVERS_OWN <= self._target.local_memory_bytes
        )

    def _penalty(self, usage: Usage, scheme: Scheme) -> float:
        before, after = _total(self._sizes), _total(self._grown(usage, scheme))
        most = max(_RESIDENT_ITEMS // prod(self._run.trace.shape), 1)
        room = max(self._target.local_memory_per_unit, self._target.local_memory_bytes)
        resident = [max(min(room // size, most), 1) for size in (before, after)]
        return float((resident[0] / resident[1]) ** 0.5 * (1 + _GROWTH_COST * (after / before - 1)))


def _total(sizes: dict[symbols.Symbol, int]) -> int:
    """With the most that a driver may put between blocks to align them."""
    total = 0
    for block, size in sizes.items():
        alignment = (
            t.MAX_ALIGNMENT if block.attributes else t.most_alignment(t.innermost(block.type))
        )
        total += size + (max(alignment or 0, _ALIGNMENT) if total else 0)
    return total

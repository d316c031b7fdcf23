"""The pass: find the operands, choose a tiling and its shapes, and write an entry for each."""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, Value, fold, registers, tree

from . import profit
from .analyse.domain import Domain
from .analyse.operands import Form, Tiling, tilings
from .analyse.prepare import prepared
from .launches import worthwhile
from .rewrite.entry import Entry
from .rewrite.frame import Frame
from .rewrite.outline import Outline
from .rewrite.storage import Storage
from .rewrite.vectors import loops_use_vectors
from .shapes import Needs, Shape, fitted, usual_shapes

_NOTHING = "its work-items share no load, and none runs across the grain"
_DEPTHS = tuple(1 << n for n in range(11))
_MOST_GROUPS = 65535  # NVIDIA's limit in dimensions 1 and 2
_PURPOSES = {
    Form.PRODUCT: "shares",
    Form.WINDOW: "shares the window of",
    Form.STREAM: "loads ahead",
    Form.TURN: "turns",
}


@dataclass(frozen=True)
class Tile(tk.KernelPass):
    """Stage in tiles what a block of work-items shares, or reads across the grain."""

    name = "tile"
    search_rank = 22
    results: tuple[int, ...] | str | None = None  # for each work-item, such as 8x4
    group: tuple[int, ...] | str | None = None
    depth: int | None = None
    force: bool = False

    def __post_init__(self) -> None:
        tk.require_choices(self, depth=_DEPTHS)
        for option, largest in ("results", 1 << 17), ("group", 1024):
            if (given := getattr(self, option)) is not None:
                shape = tk.shape_option(f"tile:{option}", given, largest)
                *sides, deep = tk.sides_of(shape)
                if deep > 1 or any(each.bit_count() > 1 for each in sides):
                    raise tk.UsageError(f"tile:{option} is two powers of two, not {given!r}")
                object.__setattr__(self, option, shape)

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace:
        if target.runs_groups_on_one_thread:
            return {
                "results": (None, "64x64", "32x32", "64x16", "128x32", "256x16", "16x16"),
                "depth": (None, 32, 128),
            }
        if len(launch.global_size) == 1:
            return {
                "group": (None, "32x8", "16x16", "64x4", "128x2", "256x1"),
                "depth": (None, 32, 64, 128, 256),
            }
        return {
            "results": (None, "8x8", "4x8", "4x4", "2x4", "2x8", "1x4"),
            "depth": (None, 8, 16, 32),
            "group": (None, "16x8", "16x16", "32x8", "32x4"),
        }

    def rewrite_kernel(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        analyses, target, own_names = context.analyses, context.target, names.fork()
        _require_a_chance(kernel, analyses, target)
        memory, requires = prepared(kernel, analyses, own_names)
        domain = Domain(memory)
        tiling = min(tilings(domain), key=lambda x: profit.traffic(x, domain, target), default=None)
        if not tiling:
            raise _why_not(domain)
        is_asked = self.force or any((self.results, self.group, self.depth))
        work = None if is_asked else profit.promising_work(tiling, domain, target)
        outline = Outline(domain, tiling, own_names)
        storage, gain = Storage(outline), None
        if work:
            work = replace(work, tiles_use_vectors=loops_use_vectors(outline, storage))
            gain = profit.winning_gain(work, tiling, domain, target)
        shapes = self._shapes(outline, storage, target)[: 1 if is_asked else None]
        requires += [x for each in tiling.operands for x in each.conditions]
        requires += [fold("<=", 1, domain.box.size(each)) for each in range(3)]
        functions, variants = list[tree.Function](), []
        for at, shape in enumerate(shapes):
            suits = [] if is_asked else worthwhile(shapes[at:], tiling, domain, target)
            entry, stage = _entry(kernel.name, outline, storage, shape, context, names)
            listed = *suits, *stage.requires, *requires, *outline.ranges.conditions
            needed = dict.fromkeys(x for x in listed if x != 1)
            stage = replace(stage, requires=tuple(needed))
            functions.append(entry)
            variants.append(tk.Variant(entry.name, (stage,), is_final=True))
        return tk.Rewrite(
            tk.placed(module, analyses.call_graph.reachable(kernel), functions),
            _summary(tiling, shapes, gain),
            tuple(variants),
            at=tiling.tiled[0].accesses[0].node,
            keep_general=True,
        )

    def _shapes(self, outline: Outline, storage: Storage, target: tk.Target) -> list[Shape]:
        tiling, domain = outline.tiling, outline.domain
        nodes = sum(1 for _ in tk.walk(domain.memory.kernel))
        needs = Needs(storage.item_bytes, profit.operations(tiling, domain), nodes)
        shapes = []
        for shape in usual_shapes(tiling, needs, target):
            if self.results:
                shape = replace(shape, results=tk.sides_of(self.results)[:2])
            if self.group and not target.runs_groups_on_one_thread:
                shape = replace(shape, group=tk.sides_of(self.group)[:2])
            shapes.append(
                fitted(replace(shape, depth=self.depth or shape.depth), tiling, domain, target)
            )
        found = [each for each in dict.fromkeys(shapes) if each]
        if not found:
            raise Obstacle("its tiles would not fit local memory")
        if found[0].results[0] * found[0].results[1] * needs.kept_bytes > target.max_private_bytes:
            raise Obstacle("the variables of a work-item's results would not fit private memory")
        return found


def _require_a_chance(kernel: tree.Function, analyses: tk.Analyses, target: tk.Target) -> None:
    """Quick tests, which spare most kernels the real analysis."""
    tk.require_readable(kernel, analyses)
    functions = analyses.call_graph.reachable(kernel)
    if tk.groups.uses_local_memory(functions):
        raise tk.NothingToDo("it uses local memory already")
    if not analyses.effects.of(kernel) & tk.Effect.LOOPS and tk.groups.grid_rank(functions) == 1:
        raise tk.NothingToDo(_NOTHING)
    if tk.Fault.VECTOR_CONVERSIONS in target.faults:
        for each in tk.conversions.unbounded(functions, lambda: tk.Values(kernel, analyses)):
            raise Obstacle(
                "this float may not fit its integer type, and the driver may then convert it "
                "otherwise in a tile; clamp it, or use a convert_ function with _sat",
                each,
            )


def _why_not(domain: Domain) -> Obstacle:
    loads = [each for each in domain.memory.shared if each.reads and each.place.loops]
    if loads and not any(domain.is_counted(each.place.loops) for each in loads):
        return Obstacle(
            "its loops may be left early, or their trips do not follow from the arguments"
        )
    if loads and not any(map(domain.memory.never_changes, loads)):
        return Obstacle("its loops load only from buffers that it also writes")
    return tk.NothingToDo(_NOTHING)


def _entry(
    name: str,
    outline: Outline,
    storage: Storage,
    shape: Shape,
    context: tk.PassContext,
    names: tk.Names,
) -> tuple[tree.Function, tk.Stage]:
    tiling, domain, target = outline.tiling, outline.domain, context.target
    kernel = domain.memory.kernel
    regridding = tk.regrid.Regridding(kernel, context.analyses, names)
    frame = Frame(outline, shape, target, regridding)
    body = (*tk.blocks.split_pragmas(kernel)[0], *Entry(frame, storage).body())
    changed = tk.checked(tk.copied(replace(kernel, body=tree.Block(body)), {}))
    regridding.kernel = registers.with_true_qualifiers(changed, domain.memory)
    groups, group = [shape.groups(tiling, domain)[d] for d in frame.order], (*shape.group, 1)
    axes = [
        tk.regrid.Axis(fold("*", n, side), may_grow=1)
        for n, side in zip(groups, group, strict=True)
    ]
    block = "x".join(map(str, frame.sides.values()))
    comment = f"{name}, with a block of {block} work-items for each group."
    (entry,), stage = regridding.finish(axes, group, f"tiled_{block}", comment, is_fixed=True)
    requires: list[Value] = [fold("<=", shape.lanes, tk.formula("group_limit"))]
    if not frame.is_alone:
        requires += [fold("<=", each, _MOST_GROUPS) for each in groups[1:]]
    for axis in (
        x for each in tiling.tiled for x in each.axes if x.loop and x.dimension is not None
    ):
        assert axis.loop
        requires.append(fold("<=", tk.as_formula(domain.trips[axis.loop.trip]), shape.depth + 1))
    return entry, replace(stage, requires=(*stage.requires, *requires))


def _summary(tiling: Tiling, shapes: list[Shape], gain: float | None) -> str:
    """The `gain` is None where tiles were asked for, and so were not priced."""
    blocks = ("x".join(map(str, each.sides(tiling).values())) for each in shapes)
    places = dict.fromkeys(f"{x.name}{registers.line_of(x.accesses[0].node)}" for x in tiling.tiled)
    text = (
        f"a block of {' or '.join(blocks)} work-items {_PURPOSES[tiling.form]} {', '.join(places)}"
    )
    text += " through tiles" + (f" ({tk.cost.expectation(gain)})" if gain else "")
    text += ", where the buffers that it writes are apart from the rest"
    return f"{text} and the launch suits such blocks" if gain else text

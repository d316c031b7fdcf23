"""The pass: analyse, decide, rewrite."""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import find, fold, tree

from . import launch
from .analyse.elements import Elements
from .analyse.prepare import with_whole_lengths
from .decision import Decision, decide, has_original
from .homes import pooled_arrays
from .options import Options
from .retirement import without_unbuildable
from .rewrite.entry import build_entry
from .rewrite.support import Support


@dataclass(frozen=True)
class PoolAllocator(Options, tk.Transformation):
    """Move private arrays onto a stack in global or local memory, and allow run-time sizes."""

    name = "pool"
    search_rank = 10

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace | None:
        return {"placement": ("local", "global"), "layout": ("interleaved", "contiguous")}

    def apply(self, module: tree.Module, context: tk.PassContext) -> tree.Module:
        analyses = context.analyses
        entries = [each for first in context.kernels for each in (first, *context.fallbacks(first))]
        retired = [entry for entry in entries if not has_original(entry, analyses)]
        is_retired = set(retired).__contains__
        result = tk.kernel_by_kernel(
            module, context, lambda: _Run(self, context).step, is_retired, is_retired
        )
        result = without_unbuildable(result, retired, analyses)
        items = (
            with_whole_lengths(item, analyses.constants)
            if isinstance(item, tree.Function)
            else item
            for item in result.items
        )
        return replace(result, items=tuple(items))


class _Run:
    """Pools one kernel after another. They share the support code and equal helpers."""

    def __init__(self, options: PoolAllocator, context: tk.PassContext) -> None:
        self._options, self._analyses, self._target = options, context.analyses, context.target
        module, self._context = context.analyses.module, context
        self._elements = Elements(module)
        self._support = Support(options, tk.Names.of(module), module.macros)

    def step(self, module: tree.Module, kernel: tree.Function) -> tk.Rewrite:
        options, analyses, target = self._options, self._analyses, self._target
        if has_original(kernel, analyses):
            options.require_modest_size(kernel, self._context)
        support = self._support.fork()
        decision = decide(kernel, analyses, target, options, self._elements, support.names)
        entries = [build_entry(decision, s, support, analyses, target) for s in decision.spaces]
        functions = [function for entry in entries for function in entry.functions]
        # Helpers that were copied for an earlier entry must precede this one too.
        called = {call.name for function in functions for call in find(function, tree.Call)}
        wanted = called & self._support.helper_names
        shared = [function for name, function in module.functions.items() if name in wanted]
        originals = analyses.call_graph.reachable(kernel)
        involved = [*originals, *shared]
        module = support.placed(tk.placed(module, involved, functions))
        variants = tuple(
            tk.Variant(
                entry.functions[-1].name,
                launch.stages(decision, entry, target, options),
                is_backstop=entry is not entries[0],
            )
            for entry in entries
        )
        self._support = support
        baseline = None if decision.has_original else self._baseline(decision)
        summary = _summary(decision, options)
        return tk.Rewrite(module, summary, variants, baseline, decision.report, keep_general=False)

    def _baseline(self, decision: Decision) -> str:
        bound = self._options.stack_bytes if decision.bounded else None
        return str(
            PoolAllocator(
                "global", "contiguous", max_bytes=self._options.max_bytes, stack_bytes=bound
            )
        )


def _summary(decision: Decision, options: Options) -> str:
    by_layout: dict[str, dict[str, None]] = {}
    for version in reversed(decision.versions):
        for array, home in pooled_arrays(version).items():
            layout = "interleaved" if home.interleaved else "contiguous"
            by_layout.setdefault(layout, {})[array.name] = None
    arrays = " and ".join(f"{', '.join(names)} {layout}" for layout, names in by_layout.items())
    place = {
        ("local",): "in local memory",
        ("global",): "in global memory"
        + ", since local memory is too small" * (options.placement == "local"),
        ("local", "global"): "in local memory where the launch allows, else in global memory",
    }[decision.spaces]
    parts = [f"{arrays}, {place}", f"{fold('+', *decision.bytes.values())} bytes a work-item"]
    if decision.checked:
        parts.append("each launch waits to learn whether that was enough")
    if decision.grid.sees_groups and decision.has_original:
        parts.append("a launch with no local size runs the original")
    for note, at in decision.homes.notes.items():
        parts.append(note + (f" (line {at.location.line})" if at.location else ""))
    return "; ".join(parts)

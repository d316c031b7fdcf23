"""The pass: analyse, decide, rewrite."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Literal

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, find, tree

from .analyse.assumptions import ASSUMED_STRIDE, LARGEST_SIMULATED_GROUP
from .decision import Decision, Verdict, Wishes, decide, local_blocks
from .report import bank_report
from .rewrite.assembly import ENTRY_SUFFIX, Assembler

_METHODS = ("padding", "skew", "swizzle")
_BANK_COUNTS = [1 << n for n in range(1, 9)]


@dataclass(frozen=True)
class BankPadding(tk.Transformation):
    """Pad, skew or swizzle local memory where work-items collide on its banks."""

    name = "pad"
    search_rank = 20
    local_size: tuple[int, ...] | str | None = None  # such as (32, 8) or "32x8"
    method: Literal["padding", "skew", "swizzle"] | None = None
    banks: int | None = None
    arrays: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        tk.require_choices(self, method=_METHODS, banks=_BANK_COUNTS)
        object.__setattr__(self, "arrays", tk.names_option("pad:arrays", self.arrays))
        if self.local_size is not None:
            shape = tk.shape_option("pad:local_size", self.local_size, LARGEST_SIMULATED_GROUP)
            object.__setattr__(self, "local_size", shape)

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace | None:
        return {"method": (None, *_METHODS)} if target.banks else None

    def apply(self, module: tree.Module, context: tk.PassContext) -> tree.Module:
        def start() -> Callable[[tree.Module, tree.Function], tk.Rewrite]:
            return partial(self._pad, context, Assembler(context.analyses, tk.Names.of(module)))

        return tk.kernel_by_kernel(
            module, context, start, includes=lambda e: not context.is_original(e)
        )

    def _pad(
        self,
        context: tk.PassContext,
        assembler: Assembler,
        module: tree.Module,
        kernel: tree.Function,
    ) -> tk.Rewrite:
        target = context.target
        if not local_blocks(kernel) and not any(find(kernel, tree.Opaque)):
            raise tk.NothingToDo("it uses no local memory")
        if self.banks:
            lanes = self.banks if target.runs_groups_on_one_thread else target.simd_width
            target = replace(target, banks=self.banks, simd_width=lanes)
        elif not (target.has_fast_local_memory and target.banks):
            raise tk.NothingToDo("the target's local memory has no banks")
        if kernel.name + ENTRY_SUFFIX in context.analyses.module.functions:
            raise Obstacle(f"the file has '{kernel.name}{ENTRY_SUFFIX}' already")
        tk.require_readable(kernel, context.analyses)
        wishes = Wishes(
            tk.sides_of(self.local_size) if self.local_size else None, self.method, self.arrays
        )
        decision = decide(kernel, context.analyses, target, wishes)
        message, report = _summary(decision), bank_report(decision)
        if not decision.changed:
            obstacles = (verdict.obstacle for verdict in decision.verdicts.values())
            at = next((each.at for each in obstacles if each and each.at), None)
            is_clean = not any(x.has_conflicts or x.unknown for x in decision.verdicts.values())
            return tk.Rewrite(
                module, message, details=report, at=at, applied=False, is_routine=is_clean
            )
        module, variants = assembler.padded(module, kernel, decision)
        return tk.Rewrite(module, message, variants, details=report)


def _summary(decision: Decision) -> str:
    verdicts, run = decision.verdicts.values(), decision.run
    troubled = sorted((v for v in verdicts if v.has_conflicts), key=lambda v: not v.scheme)
    parts = [_outcome(verdict) for verdict in troubled]
    if unknown := sum(len(verdict.unknown) for verdict in verdicts):
        counted = f"{unknown} subscripts depend" if unknown > 1 else "1 subscript depends"
        parts.append(f"{counted} on data, so conflicts there are unknown")
    shape = " x ".join(
        str(size)
        for n, size in enumerate(run.trace.shape)
        if n == 0 or prod(run.trace.shape[n:]) > 1
    )
    parts = [*(parts or ["it has no bank conflicts"]), f"for groups of {shape} ({run.basis})"]
    if decision.group_limits:
        limits = (f"{most} in dimension {along}" for along, most in decision.group_limits.items())
        parts.append(f"the original runs unless the local size is at most {' and '.join(limits)}")
    if run.strides:
        parts.append(
            f"taking {', '.join(each.name for each in run.strides)} to be {ASSUMED_STRIDE}"
        )
    return "; ".join(parts)


def _outcome(verdict: Verdict) -> str:
    before, after = (
        max(verdict.degree(p, after) for p in verdict.phases) for after in (False, True)
    )
    name = verdict.usage.name
    if verdict.scheme:
        return (
            f"{name} {verdict.scheme.layout}, from conflicts of degree {before:.3g} to {after:.3g}"
        )
    return f"{name} keeps conflicts of degree {before:.3g}: {verdict.obstacle}"

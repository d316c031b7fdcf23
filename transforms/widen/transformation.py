"""The pass: analyse, decide, rewrite."""

from dataclasses import dataclass
from functools import partial

from cltrans.core.obstacle import Obstacle
from cltrans.core.per_kernel import Rewrite, kernel_by_kernel
from cltrans.core.placement import placed
from cltrans.core.plan import Variant
from cltrans.core.transformation import PassContext, Transformation
from cltrans.errors import UsageError
from cltrans.syntax import tree
from cltrans.syntax.names import Names

from . import launch, legality
from .assembly import Widened, widened
from .decision import Decision, decide

WIDTHS = (2, 4, 8, 16, 32, 64)
_TRIAL_WIDTH = 2
_LINES_NAMED = 8


@dataclass(frozen=True)
class Widen(Transformation):
    """Let each work-item do `width` neighbours of dimension 0 on vectors."""

    name = "widen"
    width: int | None = None

    def __post_init__(self) -> None:
        if self.width is not None and (not isinstance(self.width, int) or self.width not in WIDTHS):
            raise UsageError(
                f"widen:width is one of {', '.join(map(str, WIDTHS))}, not {self.width!r}"
            )

    def apply(self, module: tree.Module, context: PassContext) -> tree.Module:
        return kernel_by_kernel(
            module, context, lambda: partial(self._widen, context, Names.of(module))
        )

    def _widen(
        self, context: PassContext, names: Names, module: tree.Module, kernel: tree.Function
    ) -> Rewrite:
        analyses, target = context.analyses, context.target
        if target.address_bits != 64:
            raise Obstacle("widening needs a device with 64-bit addresses")
        legality.check(kernel, analyses)
        trial = widened(kernel, analyses, target, names, _TRIAL_WIDTH, _TRIAL_WIDTH)
        decision = decide(trial.tally, target, self.width)
        made = widened(kernel, analyses, target, names, decision.width, decision.lanes)
        module = placed(module, analyses.call_graph.reachable(kernel), made.functions)
        for function in made.functions:
            names.fresh(function.name)
        variant = Variant(made.functions[-1].name, (launch.stage(decision, made, target),))
        return Rewrite(module, _summary(decision, made), (variant,))


def _summary(decision: Decision, result: Widened) -> str:
    text = f"width {decision.width}"
    if result.lanes < decision.width:
        text += f" in vectors of {result.lanes}"
    text += f" ({decision.reason})"
    if decision.min_items:
        text += f", for launches of {decision.min_items:,} work-items or more"
    lines = sorted({node.location.line for node in result.tally.per_lane if node.location})
    if lines:
        listed = ", ".join(map(str, lines[:_LINES_NAMED])) + ", ..." * (len(lines) > _LINES_NAMED)
        text += f"; lane by lane at line{'s' * (len(lines) > 1)} {listed}"
    return text

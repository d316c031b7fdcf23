"""The pass: analyse, decide, rewrite."""

from dataclasses import dataclass

from cltrans.core.transformation import PassContext, Transformation
from cltrans.errors import SourceError, UsageError
from cltrans.syntax import tree
from cltrans.syntax.names import Names

from . import launch, legality
from .assembly import Widened, widened
from .decision import Decision, decide
from .obstacle import Obstacle
from .placement import placed

WIDTHS = (2, 4, 8, 16, 32, 64)
_TRIAL_WIDTH = 2
_LINES_NAMED = 8

_Outcome = tuple[Decision, Widened] | Obstacle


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
        result, outcomes = self._widen_all(module, context, check_each=False)
        try:
            context.check(result)
        except SourceError:
            # One odd kernel must not cost the file. Checking each is slow, so it comes second.
            result, outcomes = self._widen_all(module, context, check_each=True)
        for kernel, outcome in outcomes.items():
            if isinstance(outcome, Obstacle):
                context.remark(kernel, str(outcome), applied=False, at=outcome.at)
                continue
            decision, made = outcome
            stage = launch.stage(decision, made, context.target)
            context.add_variant(kernel, made.functions[-1].name, stage)
            context.remark(kernel, _summary(decision, made), applied=True)
        return result

    def _widen_all(
        self, module: tree.Module, context: PassContext, check_each: bool
    ) -> tuple[tree.Module, dict[tree.Function, _Outcome]]:
        names = Names.of(module)
        outcomes: dict[tree.Function, _Outcome] = {}
        for kernel in context.kernels:
            try:
                decision, made = self._widen(kernel, names, context)
                involved = context.analyses.call_graph.reachable(kernel)
                changed = placed(module, involved, made.functions)
                if check_each:
                    context.check(changed)
            except Obstacle as obstacle:
                outcomes[kernel] = obstacle
            except SourceError as error:
                outcomes[kernel] = Obstacle(f"its widened code would not be valid: {error.message}")
            else:
                module, outcomes[kernel] = changed, (decision, made)
                for function in made.functions:
                    names.fresh(function.name)
        return module, outcomes

    def _widen(
        self, kernel: tree.Function, names: Names, context: PassContext
    ) -> tuple[Decision, Widened]:
        analyses, target = context.analyses, context.target
        if target.address_bits != 64:
            raise Obstacle("widening needs a device with 64-bit addresses")
        legality.check(kernel, analyses)
        trial = widened(kernel, analyses, target, names, _TRIAL_WIDTH, _TRIAL_WIDTH)
        decision = decide(trial.tally, target, self.width)
        return decision, widened(kernel, analyses, target, names, decision.width, decision.lanes)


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

"""Running a rewrite over the kernels, so that one which declines does not cost the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from cltrans.analysis.obstacle import NothingToDo, Obstacle
from cltrans.analysis.versions import TooManyVersionsError
from cltrans.errors import SourceError
from cltrans.frontend.unit import collector_paused
from cltrans.passes.context import PassContext
from cltrans.passes.transformation import Transformation
from cltrans.plan.variants import Variant
from cltrans.syntax.names import Names
from cltrans.syntax.tree import Function, Module, Node


@dataclass(frozen=True)
class Rewrite:
    """What became of one kernel."""

    module: Module
    message: str
    variants: tuple[Variant, ...] = ()  # with this pass's stages only; the preferred one first
    baseline: str | None = None  # if no driver can build the kernel; see `LaunchPlan`
    details: object = None
    at: Node | None = None
    applied: bool = True
    keep_general: bool | None = None  # see `add_variant`
    is_routine: bool = False  # see `NothingToDo`


Step = Callable[[Module, Function], Rewrite]


def kernel_by_kernel(
    module: Module,
    context: PassContext,
    start: Callable[[], Step],
    is_required: Callable[[Function], bool] = lambda _: False,
    includes: Callable[[Function], bool] = lambda _: False,
    entries: Sequence[Function] | None = None,
) -> Module:
    """Run a step on `context.kernels`, or on `entries`, and report each remark and variant.

    `start` gives a step with fresh state, which rewrites a kernel or raises an `Obstacle`. An
    obstacle becomes a remark, unless the kernel `is_required` to be rewritten. The step also gets
    the fallback entries that the pass `includes`, which get no remark.
    """
    siblings = dict.fromkeys(context.kernels if entries is None else entries)
    wanted = (each for k in siblings for each in (k, *filter(includes, context.fallbacks(k))))
    kernels = list(dict.fromkeys(wanted))
    result, outcomes = _attempt(module, context, kernels, start(), check_each=False)
    try:
        context.check(result)
    except SourceError:
        # Checking each kernel is slow, so it comes second.
        result, outcomes = _attempt(module, context, kernels, start(), check_each=True)
    for kernel, outcome in outcomes.items():
        if isinstance(outcome, Obstacle):
            if is_required(kernel):
                raise Obstacle(str(outcome), outcome.at or kernel)
            is_routine = isinstance(outcome, NothingToDo)
            outcome = Rewrite(
                result, str(outcome), at=outcome.at, applied=False, is_routine=is_routine
            )
        if kernel in siblings:
            context.remark(
                kernel,
                outcome.message,
                applied=outcome.applied,
                at=outcome.at,
                details=outcome.details,
                is_routine=outcome.is_routine,
            )
        for variant in outcome.variants:
            context.plan_editor.add(kernel.name, variant, outcome.keep_general)
        if outcome.baseline:
            context.plan_editor.remove_unbuildable(kernel.name, outcome.baseline)
    return result


class KernelPass(Transformation):
    """A pass that gives each kernel new entries, and shares nothing between kernels but names."""

    def apply(self, module: Module, context: PassContext) -> Module:
        def step(names: Names, module: Module, kernel: Function) -> Rewrite:
            if hasattr(self, "force"):
                self.require_modest_size(kernel, context)
            return self.rewrite_kernel(context, names, module, kernel)

        return kernel_by_kernel(module, context, lambda: partial(step, Names.of(module)))

    def rewrite_kernel(
        self, context: PassContext, names: Names, module: Module, kernel: Function
    ) -> Rewrite:
        """`module` holds the entries of earlier kernels. Raise an `Obstacle` to decline."""
        raise NotImplementedError


def _attempt(
    module: Module, context: PassContext, kernels: list[Function], step: Step, check_each: bool
) -> tuple[Module, dict[Function, Rewrite | Obstacle]]:
    outcomes: dict[Function, Rewrite | Obstacle] = {}
    for kernel in kernels:
        try:
            with collector_paused():
                rewrite = step(module, kernel)
            if check_each:
                context.check(rewrite.module)
        except Obstacle as obstacle:
            outcomes[kernel] = obstacle
        except RecursionError:
            outcomes[kernel] = Obstacle("its code or its calls nest too deeply")
        except TooManyVersionsError as error:
            outcomes[kernel] = Obstacle(error.message, error.function)
        except SourceError as error:
            outcomes[kernel] = Obstacle(f"its new code would not be valid: {error.message}")
        else:
            module, outcomes[kernel] = rewrite.module, rewrite
    return module, outcomes

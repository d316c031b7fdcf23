"""`compare()`: verify transformed kernels against their original, then time them all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyopencl as cl

from cltrans.analysis import Analyses
from cltrans.analysis.groups import grid_rank
from cltrans.errors import UsageError
from cltrans.frontend.options import Options, option_words
from cltrans.frontend.unit import Source, load
from cltrans.pipeline import Passes, pipelines
from cltrans.reports.comparison import Comparison
from cltrans.reports.progress import progress_bar
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.selection import Selection
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.tree import Module
from cltrans.tuning.bench.process import Worker
from cltrans.tuning.contender import Contender, baseline_for
from cltrans.tuning.inputs import check_amounts, host_launch, queue_or_default
from cltrans.tuning.measuring import verify_and_time
from cltrans.tuning.session import FAST_MATH, NO_PASS, Session


def compare(
    source: Source,
    kernel: str,
    passes: Passes | Sequence[Passes] = (),
    *,
    global_size: Sequence[int],
    local_size: Sequence[int] | None = None,
    args: Sequence[Any],
    global_offset: Sequence[int] | None = None,
    queue: cl.CommandQueue | None = None,
    options: Options = None,
    target: Any = None,
    tolerance: float | None = None,
    other: Source | None = None,
    fast_math: bool = False,
    budget: float = 3.0,
    timeout: float = 120.0,
    progress: bool | None = None,
) -> Any:
    """Run each version on the same inputs, compare every buffer and image, and time them.

    Gives a `Report`, or a `Comparison` of several where `passes` is a list of lists. With `other`,
    the passes run on that source instead, and `source` is its original. `args` are not changed.
    Integers must be equal. A float may be off by `tolerance` times its own size, and by more only
    where its own arithmetic cancels. `budget` is the seconds of timing for each version, and
    `timeout` those that one build or launch may take.
    """
    check_amounts(tolerance=tolerance, budget=budget, timeout=timeout)
    queue, several = queue_or_default(queue), _as_several(passes)
    on_device = partial(
        SourceOnDevices, context=queue.context, devices=[queue.device], target=target
    )
    original = on_device(load(source), options)
    new_options = [*option_words(options), *FAST_MATH * fast_math]
    new = on_device(load(other or source), new_options) if other or fast_math else original
    contenders = []
    for each in several or [passes]:
        given: Any = each
        chosen = pipelines(given)
        specs = " ".join(str(p) for pipeline in chosen.values() for p in pipeline)
        label = " ".join(filter(None, [new.file.name if other else "", specs])) or NO_PASS
        result = new.transformed(Selection(chosen))
        contenders.append(Contender.of(label, result, kernel, new_options))
    baseline = baseline_for(original, contenders, kernel)
    for contender in contenders:
        _require_same_parameters(baseline, contender)
    launch = host_launch(queue, baseline.version, (global_size, local_size, global_offset), args)
    with (
        Worker(queue.device, launch, tolerance, timeout) as worker,
        progress_bar(kernel, progress) as show,
    ):
        reports = verify_and_time(Session(worker, original, baseline), contenders, budget, show)
    doubts = _doubts_about_grid(original.unit.module, kernel, len(launch.global_size))
    reports = [replace(each, notes=(*each.notes, *doubts)) for each in reports]
    return Comparison(tuple(reports)) if several else reports[0]


def _doubts_about_grid(module: Module, kernel: str, given: int) -> list[str]:
    with deep_recursion():
        asked = grid_rank(Analyses(module).call_graph.reachable(module.functions[kernel]))
    text = f"the kernel asks for ids in {asked} dimensions and the grid has {given}"
    return [f"{text}, so the other ids were always 0"] if asked > given else []


def _as_several(passes: object) -> list[Any]:
    """The pipelines, if `passes` is a list of them, or else an empty list."""
    if isinstance(passes, list | tuple) and any(
        isinstance(p, list | tuple | Mapping) for p in passes
    ):
        return list(passes)
    return []


def _require_same_parameters(baseline: Contender, contender: Contender) -> None:
    old, new = (each.version.plan.parameters for each in (baseline, contender))
    if [(p.kind, p.kind == "value" and p.size) for p in old] != [
        (p.kind, p.kind == "value" and p.size) for p in new
    ]:
        listed = " and ".join(f"({', '.join(map(str, each))})" for each in (old, new))
        raise UsageError(f"the two kernels take different arguments: {listed}")

"""`cltrans explain`."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.cli.request import Request
from cltrans.plan.variants import LaunchPlan, Stage
from cltrans.reports.advice import advice

_MEND_ACCESSES = ("reorder", "tile")


def explain(
    source: common.SourceArgument,
    passes: common.PassOption = None,
    says_all: Annotated[
        bool,
        typer.Option("--all", help="Also the passes with nothing to do, and the plan's formulas."),
    ] = False,
    target: common.TargetOption = None,
    config: common.ConfigOption = None,
    tuning: common.TuningOption = None,
    device: common.DeviceOption = None,
    defines: common.DefineOption = None,
    undefines: common.UndefineOption = None,
    includes: common.IncludeOption = None,
    more: common.MoreOptions = "",
) -> None:
    """Say what holds each kernel back, what the passes do about it, and what you could."""
    options = common.build_options(defines, undefines, includes, more)
    targets, devices = ([*filter(None, [each])] for each in (target, device))
    (job,) = Request(passes, options, targets, config, tuning, devices, True).jobs(source)
    result = job.result()
    for complaint in result.tuning_warnings:
        common.say(f"warning: {complaint}", error=True)
    if not result.plans:
        common.say(f"{source} has no kernel")
    for name, plan in result.plans.items():
        remarks = [each for each in result.remarks if each.kernel == name]
        is_mended = any(each.applied and each.transformation in _MEND_ACCESSES for each in remarks)
        lines = [name, *advice(result.trees().unit.module, name, job.target, is_mended)]
        for remark in (each for each in remarks if says_all or passes or not each.is_routine):
            details = str(remark.details or "").splitlines()
            lines += [str(remark), *(f"  {line}".rstrip() for line in details)]
        common.say("\n  ".join([*lines, *_described(plan, says_all)]))


def _described(plan: LaunchPlan, with_formulas: bool) -> Iterator[str]:
    shown = plan.variants if with_formulas else {x.entry: x for x in plan.variants}.values()
    for variant in shown:
        otherwise = "otherwise " * (variant is not next(iter(shown)))
        yield f"{otherwise}launches {variant.entry}{' as given' * (not variant.stages)}"
        for stage in variant.stages if with_formulas else ():
            for label, values in _rows(stage).items():
                for position, value in enumerate(values or ()):
                    yield f"  {'' if position else label:16}{value}"
    if plan.baseline:
        yield f"it has no buildable original; its baseline is {plan.baseline}"


def _rows(stage: Stage) -> dict[str, Iterable[object] | None]:
    return {
        "with": dict.fromkeys(f"{f} = {f.definition}" for f in stage.formulas if f.label),
        "if": [*stage.requires, *(f"{each.needed} <= {each.available}" for each in stage.limits)],
        "extra arguments": [f"{each.kind} {each.name} = {each.value}" for each in stage.arguments],
        "local memory": [f"argument({position}) = {size}" for position, size in stage.resized],
        "dimensions": None if stage.rank is None else [stage.rank],
        "global size": stage.global_size,
        "local size": stage.local_size,
        "global offset": stage.global_offset,
    }

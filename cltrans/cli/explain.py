"""`cltrans explain`."""

from collections.abc import Iterator

from cltrans.cli import common
from cltrans.core.plan import LaunchPlan, Stage
from cltrans.core.specs import registered
from cltrans.pipeline import transform


def explain(
    source: common.SourceArgument,
    passes: common.PassOption = None,
    target: common.TargetOption = "gpu",
    defines: common.DefineOption = None,
    undefines: common.UndefineOption = None,
    includes: common.IncludeOption = None,
    more: common.MoreOptions = "",
) -> None:
    """Say what each pass decides for each kernel, and how it is launched. Default: all passes."""
    options = common.build_options(defines, undefines, includes, more)
    result = transform(source, passes or sorted(registered()), options=options, target=target)
    if not result.plans:
        common.say(f"{source} has no kernel")
    for name, plan in result.plans.items():
        remarks = [str(remark) for remark in result.remarks if remark.kernel == name]
        common.say("\n  ".join([name, *remarks, *_described(plan)]))


def _described(plan: LaunchPlan) -> Iterator[str]:
    *variants, baseline = plan.variants
    for variant in variants:
        yield f"launches {variant.entry}"
        for stage in variant.stages:
            rows = {
                "if": stage.requires,
                "extra arguments": [
                    f"ulong {each.name} = {each.value}" for each in stage.arguments
                ],
                "global size": stage.global_size,
                "local size": stage.local_size,
                "global offset": stage.global_offset,
            }
            for label, values in rows.items():
                for position, value in enumerate(values or ()):
                    text = str(value) if label == "local size" else _abridged(value, stage)
                    yield f"  {'' if position else label:16}{text}"
    yield f"{'otherwise ' * bool(variants)}launches {baseline.entry} as given"


def _abridged(value: object, stage: Stage) -> str:
    """The global size is built on the local size, which need not be spelt out again."""
    across = stage.local_size[0] if stage.local_size else 0
    return str(value) if isinstance(across, int) else str(value).replace(str(across), "local size")

"""The pipelines that cltrans picks by itself. No other module above the passes names one."""

from dataclasses import fields, replace

from cltrans.passes.registry import built_in
from cltrans.passes.transformation import Transformation
from cltrans.pipeline import Pipelines, pipelines, steps_of
from cltrans.target.properties import Target

# It takes no array of a fixed size, so it changes only kernels that no driver could build.
ONLY_WHAT_IS_NEEDED = (f"pool:min_bytes={1 << 62}",)
STURDY = ("pool:placement=global,layout=contiguous",)  # no private array can overflow a stack


def standard_passes(target: Target, is_exact: bool = False) -> Pipelines:
    return {"*": steps_of(pipelines(built_in(f"standard:exact={is_exact}"))["*"], target)}


def made_exact(each: Transformation) -> Transformation:
    """With `exact=true`, if the pass has that option."""
    has_it = any(field.name == "exact" and field.default is False for field in fields(each))
    return replace(each, exact=True) if has_it else each  # type: ignore[call-arg]

"""The pipelines that cltrans picks by itself. No other module above the passes names one."""

from cltrans.passes.registry import built_in
from cltrans.pipeline import Pipelines, pipelines
from cltrans.target.properties import Target

# It takes no array of a fixed size, so it changes only kernels that no driver could build.
ONLY_WHAT_IS_NEEDED = (f"pool:min_bytes={1 << 62}",)
STURDY = ("pool:placement=global,layout=contiguous",)  # no private array can overflow a stack


def standard_passes(target: Target) -> Pipelines:
    """Only a GPU's local memory makes pooling faster. Elsewhere it takes only very large arrays."""
    pool = "pool:min_bytes=16384" if target.runs_groups_on_one_thread else "pool:must_gain=true"
    group = ["group"] if target.resident_items else []
    specs = ["reorder", pool, "pad", "tile", "promote", "privatize", "widen", *group]
    return pipelines(map(built_in, specs))

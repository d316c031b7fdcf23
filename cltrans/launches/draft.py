"""A first launch file for a kernel, from guesses."""

from dataclasses import replace
from pathlib import Path

from cltrans.analysis import Analyses
from cltrans.analysis.groups import grid_rank
from cltrans.launches.file import LaunchFile, launch_text
from cltrans.pipeline import transform

_GRIDS = {1: (1 << 20,), 2: (1024, 1024), 3: (128, 128, 64)}
_HEADING = "A first draft: check that each buffer is as large as the kernel needs."


def draft_text(launch: LaunchFile, folder: Path, target: str) -> str:
    """The text for a file in `folder`, with a guess for all that `launch` leaves out."""
    result = transform(launch.source, options=launch.options, target=target)
    plan, module = launch.plan_in(result), result.trees().module
    rank = grid_rank(Analyses(module).call_graph.reachable(module.functions[plan.kernel]))
    launch = replace(launch, global_size=launch.global_size or _GRIDS[rank])
    return launch_text(launch, folder, plan, _HEADING)

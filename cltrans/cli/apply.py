"""`cltrans apply`."""

from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.location import encode
from cltrans.pipeline import transform


def apply(
    source: common.SourceArgument,
    passes: common.PassOption = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.cl", help="Default: standard output."),
    ] = None,
    target: common.TargetOption = "gpu",
    defines: common.DefineOption = None,
    undefines: common.UndefineOption = None,
    includes: common.IncludeOption = None,
    more: common.MoreOptions = "",
) -> None:
    """Transform a file. No driver is needed."""
    options = common.build_options(defines, undefines, includes, more)
    result = transform(source, passes or (), options=options, target=target)
    for remark in result.remarks if passes else ["no pass given with -p, so nothing changes"]:
        common.say(str(remark), error=True)
    common.write(output, encode(result.source))

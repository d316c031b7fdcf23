"""`cltrans optimize`."""

from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common, launch_options
from cltrans.files import require_writable
from cltrans.intercept.command import command_line
from cltrans.location import encode
from cltrans.storage.config import nearest_config
from cltrans.storage.tuning_file import DEFAULT_NAME, existing_tuning


def optimize(
    words: common.ProgramArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.json", help=f"Default: {DEFAULT_NAME}."),
    ] = None,
    budget: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Of tuning, for all kernels together.")
    ] = 120.0,
    tolerance: launch_options.Tolerance = None,
    html: launch_options.Html = None,
    is_module: common.ModuleOption = False,
) -> None:
    """Tune a program's slowest kernels, and time it before and after. It runs up to four times."""
    # Imported here, since the other commands must work without a driver.
    from cltrans.intercept.optimizing import optimized

    command = command_line(words, is_module)
    existing_tuning(tuning := output or nearest_config(None).tuning or Path(DEFAULT_NAME))
    if html:
        require_writable(html)
    report = optimized(command, tuning, budget, tolerance, common.tell)
    common.say(str(report), error=True)  # standard output is the program's
    if html:
        common.write(html, encode(report.html()))
    if any(each.interrupted for each in report.tuned):
        raise typer.Exit(common.INTERRUPTED)

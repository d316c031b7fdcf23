"""`cltrans run`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.intercept.choices import Choices
from cltrans.intercept.command import command_line
from cltrans.intercept.running import Running
from cltrans.intercept.session import run_under_layer
from cltrans.intercept.summary import outcome


def run(
    words: common.ProgramArgument,
    tuning: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: cltrans-tuning.json.")
    ] = None,
    passes: common.PassOption = None,
    auto: Annotated[
        bool, typer.Option("--auto", help="Give the standard passes to kernels with no winner.")
    ] = False,
    is_module: common.ModuleOption = False,
) -> None:
    """Run an OpenCL program as it is, with the winners that optimize or tune found."""
    command, choices = command_line(words, is_module), Choices(tuple(passes or ()), tuning, auto)
    _ = choices.fingerprint  # reports a bad file before the program starts
    done = run_under_layer(command, partial(Running, choices), is_timed=False)
    common.tell(outcome(done, bool(passes) or auto))
    done.exit()

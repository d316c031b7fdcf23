"""`cltrans run`."""

from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.errors import UsageError
from cltrans.pipeline import pipelines
from cltrans.storage.config import nearest_config
from cltrans.storage.tuning_file import DEFAULT_NAME, read_tuning


def run(
    words: common.ProgramArgument,
    tuning: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"Default: {DEFAULT_NAME}.")
    ] = None,
    passes: common.PassOption = None,
    auto: Annotated[
        bool, typer.Option("--auto", help="Need no tuning file: choose as cltrans.Program does.")
    ] = False,
    is_module: common.ModuleOption = False,
) -> None:
    """Run a PyOpenCL program as it is, with the winners that tune found."""
    # Imported here, since the other commands must work without a driver.
    from cltrans.intercept.runner import require_program, run_program
    from cltrans.intercept.transforming import ProgramTransformer
    from cltrans.runtime.kernel import Kernel

    require_program(words[0], is_module)
    if auto and (tuning or passes):
        raise UsageError("--auto goes with neither --tuning nor -p")
    if not (tuning or passes or auto):
        tuning = nearest_config(None).tuning or Path(DEFAULT_NAME)
        if not tuning.exists():
            raise UsageError(f"there is no {tuning}; record and tune first, or give -p or --auto")
    transformer = ProgramTransformer(
        pipelines(passes) if passes else None, read_tuning(tuning) if tuning else None
    )

    def tell() -> None:
        for line in (*transformer.complaints, transformer.summary):
            common.say(f"cltrans: {line}", error=True)

    raise typer.Exit(run_program(words, is_module, (transformer.program_class(), Kernel), tell))

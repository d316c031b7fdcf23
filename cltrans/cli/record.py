"""`cltrans record`."""

from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.files import make_folder, require_writable
from cltrans.intercept.command import command_line
from cltrans.intercept.summary import complaints


def record(
    words: common.ProgramArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Give it before the program.")
    ],
    is_module: common.ModuleOption = False,
) -> None:
    """Run an OpenCL program as it is, and write a launch file for each launch that matters."""
    # Imported here, since the other commands must work without a driver.
    from cltrans.intercept.recording import recorded

    command = command_line(words, is_module)
    make_folder(output)
    require_writable(output / "launch.toml")
    done, kept = recorded(command, folder := output.absolute())
    common.tell([*complaints(done), f"wrote {len(kept)} launch files to {output}"])
    if older := sorted(set(folder.glob("*.toml")) - kept.keys()):
        common.tell([f"tune would also take these older ones: {', '.join(x.name for x in older)}"])
    done.exit()

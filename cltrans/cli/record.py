"""`cltrans record`."""

from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.files import make_folder, require_writable


def record(
    words: common.ProgramArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Give it before the program.")
    ],
    is_module: common.ModuleOption = False,
) -> None:
    """Run a PyOpenCL program as it is, and write a launch file for each kernel that it launches."""
    # Imported here, since the other commands must work without a driver.
    from cltrans.intercept.recording import Recorder
    from cltrans.intercept.runner import require_program, run_program

    require_program(words[0], is_module)
    make_folder(output)
    require_writable(output / "launch.toml")
    recorder = Recorder(folder := output.absolute())  # the program may change its folder

    def finish() -> None:
        recorder.finish()
        for kernel, reason in recorder.skipped.items():
            common.say(f"cltrans: skipped a launch of {kernel}: {reason}", error=True)
        common.say(f"cltrans: wrote {len(recorder.written)} launch files to {output}", error=True)
        if older := sorted(set(folder.glob("*.toml")) - recorder.written):
            names = ", ".join(each.name for each in older)
            common.say(f"cltrans: tune would also take these older ones: {names}", error=True)

    raise typer.Exit(run_program(words, is_module, recorder.classes(), finish))

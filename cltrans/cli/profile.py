"""`cltrans profile`."""

from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common, launch_options
from cltrans.files import require_writable
from cltrans.intercept.command import command_line
from cltrans.intercept.session import run_under_layer
from cltrans.intercept.summary import complaints
from cltrans.location import encode


def profile(
    words: common.ProgramArgument,
    html: launch_options.Html = None,
    json: Annotated[Path | None, typer.Option(metavar="OUT.json", help="Also write JSON.")] = None,
    trace: Annotated[
        Path | None, typer.Option(metavar="OUT.json", help="Also write a trace for Perfetto.")
    ] = None,
    is_module: common.ModuleOption = False,
) -> None:
    """Run an OpenCL program as it is, and say where the device's time goes."""
    # Imported here, since the other commands must work without a driver.
    from cltrans.intercept.profiling import profile_of, trace_text
    from cltrans.intercept.shapes import Shapes

    command = command_line(words, is_module)
    for each in filter(None, (html, json, trace)):
        require_writable(each)
    done = run_under_layer(command, Shapes, is_timed=True)
    report = profile_of(done, command)
    common.say(str(report), error=True)  # standard output is the program's
    common.tell(complaints(done))
    for path, text in (html, report.html), (json, report.json), (trace, lambda: trace_text(done)):
        if path:
            common.write(path, encode(text()))
    done.exit()

"""`cltrans tune`."""

from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common, launch_options
from cltrans.errors import Error, UsageError
from cltrans.files import require_writable
from cltrans.storage.config import FILE_NAMES
from cltrans.storage.tuning_file import DEFAULT_NAME, existing_tuning


def tune(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="LAUNCH.toml|DIR|IN.cl...", help="Launch files, or folders of them."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.json", help="The tuning file to add to.")
    ] = Path(DEFAULT_NAME),
    budget: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="For each kernel.")
    ] = 60.0,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=8,16", help="Also try these values of a macro. Repeatable."),
    ] = None,
    timeout: launch_options.Timeout = 20.0,
    kernel: launch_options.Kernel = None,
    global_size: launch_options.GlobalSize = None,
    local_size: launch_options.LocalSize = None,
    global_offset: launch_options.GlobalOffset = None,
    args: launch_options.Arguments = None,
    tolerance: launch_options.Tolerance = None,
    as_json: launch_options.Json = False,
    html: launch_options.Html = None,
    defines: common.DefineOption = None,
    undefines: common.UndefineOption = None,
    includes: common.IncludeOption = None,
    more: common.MoreOptions = "",
) -> None:
    """Search for each kernel's fastest passes. PYOPENCL_CTX picks the device."""
    # Imported here, since the other commands must work without a driver.
    from cltrans.reports.tuned import TunedKernels
    from cltrans.runtime.devices import driver_errors_as_usage
    from cltrans.tuning import tuner

    options = common.build_options(defines, undefines, includes, more)
    sizes, files = (global_size, local_size, global_offset), [f for p in paths for f in _files(p)]
    macros = _macro_values(vary or [])
    existing_tuning(output)
    if html:
        require_writable(html)
    results, launches, status = [], {}, 0
    for file in files:  # all first, so that nobody waits to hear of a typing error
        try:
            launches[file] = launch_options.launch_from(
                file, kernel, sizes, args, tolerance, options
            )
        except Error as error:
            common.complain(error)
            status = common.BAD_INPUT
    for number, (file, launch) in enumerate(launches.items(), 1):
        if len(files) > 1:
            common.say(f"[{number}/{len(launches)}] {file}", error=True)
        try:
            with driver_errors_as_usage():
                name, keywords = launch.on_device()
                keywords |= {"budget": budget, "timeout": timeout, "tuning": output, "vary": macros}
                results.append(tuner.tune(launch.source, name, **keywords))
        except Error as error:  # one launch's fault must not cost the others
            if isinstance(error, tuner.NotSavedError):
                results.append(error.tuned)
            common.complain(error)
            status = common.BAD_INPUT
        except KeyboardInterrupt:
            status = common.INTERRUPTED
        if status == common.INTERRUPTED or (results and results[-1].interrupted):
            status = common.INTERRUPTED
            break
    if results:
        launch_options.show(TunedKernels(results), as_json, html)
    raise typer.Exit(status)


def _macro_values(texts: list[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for name, _, values in (each.partition("=") for each in texts):
        try:
            found.setdefault(name, []).extend(int(each, 0) for each in values.split(","))
        except ValueError:
            raise UsageError(f"--vary takes whole numbers, as in {name}=8,16,32") from None
    return found


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # A name with a leading dot is an editor's or an archiver's.
    found = [p for p in path.glob("[!.]*.toml") if p.name not in FILE_NAMES]
    if not found:
        raise UsageError(f"{path} holds no launch file; cltrans record writes them")
    return sorted(found)

"""`cltrans compare`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common, launch_options
from cltrans.errors import UsageError
from cltrans.files import require_writable
from cltrans.location import encode
from cltrans.presets import standard_passes
from cltrans.target.properties import Target


def compare(
    path: Annotated[
        Path, typer.Argument(metavar="IN.cl|LAUNCH.toml", help="OpenCL C, or a launch file.")
    ],
    passes: common.PassOption = None,
    versus: Annotated[
        list[str] | None,
        typer.Option("--vs", metavar="'SPEC ...'", help="One more pipeline. Repeatable."),
    ] = None,
    other: Annotated[
        Path | None, typer.Option(metavar="NEW.cl", help="Hold this file's kernel against it.")
    ] = None,
    draft: Annotated[
        Path | None, typer.Option(metavar="LAUNCH.toml", help="Only write a launch file to edit.")
    ] = None,
    kernel: launch_options.Kernel = None,
    global_size: launch_options.GlobalSize = None,
    local_size: launch_options.LocalSize = None,
    global_offset: launch_options.GlobalOffset = None,
    args: launch_options.Arguments = None,
    tolerance: launch_options.Tolerance = None,
    fast_math: Annotated[
        bool, typer.Option("--fast-math", help="Build the new versions with inexact arithmetic.")
    ] = False,
    budget: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Of timing.")] = 3.0,
    timeout: launch_options.Timeout = 120.0,
    as_json: launch_options.Json = False,
    html: launch_options.Html = None,
    target: Annotated[str | None, typer.Option(help="Default: the device.")] = None,
    defines: common.DefineOption = None,
    undefines: common.UndefineOption = None,
    includes: common.IncludeOption = None,
    more: common.MoreOptions = "",
) -> None:
    """Verify a kernel against its original and time both. PYOPENCL_CTX picks the device.

    With no pass and nothing else to compare, it uses the standard passes.
    """
    # Imported here, since the other commands must work without a driver.
    from cltrans.launches.draft import draft_text
    from cltrans.runtime.devices import driver_errors_as_usage
    from cltrans.tuning import comparison

    options = common.build_options(defines, undefines, includes, more)
    sizes = global_size, local_size, global_offset
    launch = launch_options.launch_from(path, kernel, sizes, args, tolerance, options)
    if draft:
        if os.path.lexists(draft) and not draft.is_char_device():
            raise UsageError(f"{draft} exists, and a draft must not replace it")
        return common.write(draft, encode(draft_text(launch, draft.parent, target or "gpu")))
    chosen = [*([passes] if passes else []), *(each.split() for each in versus or ())]
    if html:
        require_writable(html)
    with driver_errors_as_usage():
        name, keywords = launch.on_device()
        if not (chosen or other or fast_math):
            kind = Target.of(target or keywords["queue"].device)
            chosen = [list(map(str, standard_passes(kind)["*"]))]
        several = [{name: each} for each in chosen or [[]]]
        report = comparison.compare(
            launch.source,
            name,
            several if len(several) > 1 else several[0],
            **keywords,
            target=target,
            other=other,
            fast_math=fast_math,
            budget=budget,
            timeout=timeout,
        )
    for each in () if as_json else report if len(several) > 1 else [report]:
        label = f"[{each.label}] " * (len(several) > 1)
        for line in dict.fromkeys(str(x) for x in each.result.remarks if not x.is_routine):
            common.say(label + line)
    launch_options.show(report, as_json, html)
    if not report.matches:
        raise typer.Exit(common.CHECK_FAILED)

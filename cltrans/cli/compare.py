"""`cltrans compare`."""

import os
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.errors import UsageError
from cltrans.pipeline import parameters, transform

_Sizes = str | None


def compare(
    source: common.SourceArgument,
    global_size: Annotated[str, typer.Option("--global-size", "-g", metavar="X[,Y[,Z]]")],
    passes: common.PassOption = None,
    kernel: Annotated[
        str | None, typer.Option("--kernel", "-k", help="Needed where the file has several.")
    ] = None,
    args: Annotated[
        list[str] | None,
        typer.Option(
            "--arg",
            "-a",
            metavar="NAME=VALUE",
            help="A number, or for a buffer random:COUNT, zeros:COUNT or FILE.npy. Repeatable.",
        ),
    ] = None,
    local_size: Annotated[_Sizes, typer.Option("--local-size", "-l", metavar="X[,Y[,Z]]")] = None,
    global_offset: Annotated[_Sizes, typer.Option(metavar="X[,Y[,Z]]")] = None,
    tolerance: Annotated[float | None, typer.Option(min=0, help="For floats.")] = None,
    target: Annotated[str | None, typer.Option(help="Default: the device.")] = None,
    defines: common.DefineOption = None,
    undefines: common.UndefineOption = None,
    includes: common.IncludeOption = None,
    more: common.MoreOptions = "",
) -> None:
    """Verify a kernel against its original and time both. PYOPENCL_CTX picks the device."""
    if not passes:
        raise UsageError("give a pass to compare, such as -p widen")
    os.environ.setdefault("POCL_AFFINITY", "1")  # unpinned, PoCL's times swing by half
    # Imported here, since the other commands must work without a driver.
    from cltrans.runtime import devices
    from cltrans.tuning import comparison
    from cltrans.tuning.arguments import make_arguments

    options = common.build_options(defines, undefines, includes, more)
    try:
        queue = devices.default_queue()
        original = transform(source, options=options, target=queue.device)
        if kernel is None and len(original.plans) != 1:
            raise UsageError(f"choose a kernel with -k from: {', '.join(original.plans) or 'none'}")
        kernel = kernel or next(iter(original.plans))
        described = dict(each.partition("=")[::2] for each in args or ())
        report = comparison.compare(
            source,
            kernel,
            {kernel: passes},
            global_size=_sizes(global_size),
            local_size=_sizes(local_size) if local_size else None,
            global_offset=_sizes(global_offset) if global_offset else None,
            args=make_arguments(parameters(original, kernel), described),
            queue=queue,
            options=options,
            target=target,
            tolerance=tolerance,
        )
    except devices.DriverError as error:
        raise UsageError(str(error)) from None
    for line in (*report.result.remarks, report):
        common.say(str(line))
    if not report.matches:
        raise typer.Exit(common.CHECK_FAILED)


def _sizes(text: str) -> tuple[int, ...]:
    words = text.split(",")
    if len(words) > 3 or not all(word.strip().isdecimal() and len(word) < 19 for word in words):
        raise UsageError(f"'{text}' is not one to three sizes, such as 1024,768")
    return tuple(map(int, words))

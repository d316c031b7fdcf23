"""The options and the output that commands share."""

import inspect
import sys
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Annotated

import typer

from cltrans.errors import Error, SourceError, UsageError
from cltrans.files import write_whole
from cltrans.location import printable

CHECK_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
TARGETS = "gpu (the default), nvidia, amd, intel-gpu, cpu, or a characterize file."
DEVICES = "Part of a name, where the tuning file has several devices."

SourceArgument = Annotated[Path, typer.Argument(metavar="IN.cl", help="The OpenCL C file.")]
PassOption = Annotated[
    list[str] | None,
    typer.Option("--pass", "-p", metavar="SPEC", help="A pass, such as widen:width=8. Repeatable."),
]
TargetOption = Annotated[str | None, typer.Option(help=TARGETS)]
ConfigOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Default: the one nearest to the source.")
]
TuningOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use the winners that tune found.")
]
DeviceOption = Annotated[str | None, typer.Option(metavar="NAME", help=DEVICES)]
ProgramArgument = Annotated[
    list[str],
    typer.Argument(metavar="COMMAND...", help="A program or a Python script, and its arguments."),
]
ModuleOption = Annotated[bool, typer.Option("-m", help="The program is a module, as for python.")]
DefineOption = Annotated[
    list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="Define a macro.")
]
UndefineOption = Annotated[
    list[str] | None, typer.Option("-U", metavar="NAME", help="Undefine a macro.")
]
IncludeOption = Annotated[
    list[str] | None, typer.Option("-I", metavar="DIR", help="Look for includes here.")
]
MoreOptions = Annotated[
    str, typer.Option("--options", help="Further options, as clBuildProgram takes them.")
]


def build_options(
    defines: list[str] | None, undefines: list[str] | None, includes: list[str] | None, more: str
) -> list[str]:
    from cltrans.frontend.options import driver_words  # slow to load, and `run` must start fast

    words = []
    for flag, values in (("-D", defines), ("-U", undefines), ("-I", includes)):
        for value in values or ():
            words += [flag, f'"{value}"' if " " in value and '"' not in value else value]
    return words + driver_words(more)


def say(text: str, *, error: bool = False) -> None:
    typer.echo(printable(text), err=error)


def tell(lines: Iterable[str]) -> None:
    """Beside a program's own output."""
    for line in lines:
        say(f"cltrans: {line}", error=True)


def complain(error: Error) -> None:
    say(str(error) if isinstance(error, SourceError) else f"error: {error}", error=True)


def passes_help() -> str:
    from cltrans.passes.registry import registered

    lines = ["Passes:"]
    for name, point in sorted(registered().items()):
        kind = point.load()
        options = ",".join(
            f"{'NAME' if f.name == kind.open_options else f.name}=..." for f in fields(kind)
        )
        summary = (inspect.getdoc(kind) or "").partition("\n")[0]
        lines.append(f"`{name}{':' * bool(options)}{options}` {summary}")
    return "\n\n".join(lines)


def write(path: Path | None, data: bytes) -> None:
    """To a file, or else to standard output."""
    if path:
        return write_whole(path, data)
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.write(data)
    except OSError as error:
        raise UsageError(f"cannot write the output: {error.strerror}") from None

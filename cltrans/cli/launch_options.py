"""How `compare` and `tune` are told of a launch, and how they show what they found."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cltrans.cli import common
from cltrans.errors import UsageError
from cltrans.location import encode

if TYPE_CHECKING:
    from cltrans.launches.file import LaunchFile
    from cltrans.reports.display import Displayable

_Text = str | None
_SIZES = "X[,Y[,Z]]"
Kernel = Annotated[_Text, typer.Option("--kernel", "-k", help="Needed where the file has several.")]
GlobalSize = Annotated[_Text, typer.Option("--global-size", "-g", metavar=_SIZES)]
LocalSize = Annotated[_Text, typer.Option("--local-size", "-l", metavar=_SIZES)]
GlobalOffset = Annotated[_Text, typer.Option(metavar=_SIZES)]
Arguments = Annotated[
    list[str] | None,
    typer.Option(
        "--arg",
        "-a",
        metavar="NAME=VALUE",
        help="A number, or for a buffer random:COUNT, zeros:COUNT or FILE.npy. Repeatable.",
    ),
]
Tolerance = Annotated[float | None, typer.Option(min=0, help="For floats.")]
Timeout = Annotated[float, typer.Option(min=0, metavar="SECONDS", help="For a build or a launch.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")]
Html = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a page.")]


def launch_from(
    path: Path,
    kernel: _Text,
    sizes: tuple[_Text, _Text, _Text],
    args: list[str] | None,
    tolerance: float | None,
    options: list[str],
) -> "LaunchFile":
    """`path` is a launch file, which the rest overrides, or else OpenCL C."""
    from cltrans.launches.file import LaunchFile, read_launch

    launch = read_launch(path) if path.suffix.lower() == ".toml" else LaunchFile(path)
    keys = ("global_size", "local_size", "global_offset")
    given: dict[str, Any] = {
        key: _sizes(text) for key, text in zip(keys, sizes, strict=True) if text
    }
    given |= {"kernel": kernel} if kernel else {}
    given |= {} if tolerance is None else {"tolerance": tolerance}
    pairs = (each.partition("=")[::2] for each in args or ())
    described = {n: str(Path(v).absolute()) if v.endswith(".npy") else v for n, v in pairs}
    return replace(
        launch, options=(*launch.options, *options), arguments=launch.arguments | described, **given
    )


def _sizes(text: str) -> tuple[int, ...]:
    words = text.split(",")
    if len(words) > 3 or not all(word.strip().isdecimal() and len(word) < 19 for word in words):
        raise UsageError(f"'{text}' is not one to three sizes, such as 1024,768")
    return tuple(map(int, words))


def show(report: "Displayable", as_json: bool, page: Path | None) -> None:
    common.say(report.json().rstrip() if as_json else str(report))
    if page:
        common.write(page, encode(report.html()))

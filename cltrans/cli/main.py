"""The `cltrans` command."""

import atexit
import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli.common import BAD_INPUT, complain, passes_help, say
from cltrans.errors import Error

# Each is a module with a function of its name.
_WITH_PASSES = "apply", "explain", "compare"
_WITH_A_PROGRAM = "profile", "optimize", "record", "run"
_COMMANDS = (*_WITH_PASSES, "tune", *_WITH_A_PROGRAM, "characterize", "doctor")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"cltrans {version('cltrans')}")
        raise typer.Exit


def _show_cmake_folder(asked: bool) -> None:
    if asked:
        say(str(Path(__file__).parents[1] / "hosts" / "cmake"))
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
    __: Annotated[
        bool,
        typer.Option("--cmake-dir", callback=_show_cmake_folder, help="Show CMake's cltrans_DIR."),
    ] = False,
) -> None:
    """Rewrite OpenCL C into faster, readable OpenCL C."""


def main() -> None:
    atexit.register(gc.freeze)  # a last collection of a large source's trees is slow
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )
    epilog = passes_help() if "--help" in sys.argv else None
    app.callback(epilog=epilog)(_root)
    # Only the one that is wanted is loaded, since the others take a third of a second.
    for name in [each for each in sys.argv[1:2] if each in _COMMANDS] or _COMMANDS:
        app.command(
            epilog=epilog if name in _WITH_PASSES else None,
            # What follows a program's name is the program's.
            context_settings={"allow_interspersed_args": name not in _WITH_A_PROGRAM},
        )(getattr(import_module(f"cltrans.cli.{name}"), name))
    try:
        app(prog_name="cltrans")
    except Error as error:
        complain(error)
        sys.exit(BAD_INPUT)

"""The `cltrans` command."""

import sys
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated

import typer

from cltrans.cli.apply import apply
from cltrans.cli.characterize import characterize
from cltrans.cli.common import BAD_INPUT, complain, passes_help, say
from cltrans.cli.compare import compare
from cltrans.cli.doctor import doctor
from cltrans.cli.explain import explain
from cltrans.cli.record import record
from cltrans.cli.run import run
from cltrans.cli.tune import tune
from cltrans.errors import Error


def _show_version(asked: bool) -> None:
    if asked:
        say(f"cltrans {version('cltrans')}")
        raise typer.Exit


def _show_cmake_folder(asked: bool) -> None:
    if asked:
        say(str(files("cltrans.hosts") / "cmake"))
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
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )
    epilog = passes_help() if "--help" in sys.argv else None
    app.callback(epilog=epilog)(_root)
    for command in (apply, explain, compare):
        app.command(epilog=epilog)(command)
    app.command()(tune)
    for host in (record, run):
        # What follows the program's name is the program's.
        app.command(context_settings={"allow_interspersed_args": False})(host)
    for tool in (characterize, doctor):
        app.command()(tool)
    try:
        app(prog_name="cltrans")
    except Error as error:
        complain(error)
        sys.exit(BAD_INPUT)

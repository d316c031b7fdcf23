"""`cltrans apply`."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.errors import UsageError
from cltrans.location import encode
from cltrans.pipeline import transform


def apply(
    source: common.SourceArgument,
    passes: common.PassOption = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.cl", help="Default: standard output."),
    ] = None,
    target: common.TargetOption = "gpu",
    defines: common.DefineOption = None,
    undefines: common.UndefineOption = None,
    includes: common.IncludeOption = None,
    more: common.MoreOptions = "",
) -> None:
    """Transform a file. No driver is needed."""
    options = common.build_options(defines, undefines, includes, more)
    result = transform(source, passes or (), options=options, target=target)
    for remark in result.remarks if passes else ["no pass given with -p, so nothing changes"]:
        common.say(str(remark), error=True)
    try:
        if output is None:
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.write(encode(result.source))
        else:
            _write(output, encode(result.source))
    except OSError as error:
        raise UsageError(f"cannot write {output or 'the output'}: {error.strerror}") from None


def _write(path: Path, data: bytes) -> None:
    """All or nothing, so that a failure leaves the old file whole."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # a pipe or a device, which must not be replaced
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

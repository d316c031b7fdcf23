"""`cltrans apply`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.cli.request import STANDARD_INPUT, Answer, Request
from cltrans.cli.requirements import unmet
from cltrans.errors import UsageError
from cltrans.files import make_folder
from cltrans.hosts.products import Outputs, headers_of, products
from cltrans.location import encode
from cltrans.passes.registry import registered

_File = Path | None


def apply(
    sources: Annotated[
        list[Path], typer.Argument(metavar="IN.cl...", help="OpenCL C files, or - to read stdin.")
    ],
    passes: common.PassOption = None,
    output: Annotated[
        _File, typer.Option("--output", "-o", metavar="OUT.cl", help="A file or a folder.")
    ] = None,
    header: Annotated[_File, typer.Option(metavar="OUT.h", help="For a C or C++ host.")] = None,
    prefix: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of the header's names. Default: its own.")
    ] = None,
    plan: Annotated[_File, typer.Option(metavar="OUT.json", help="The launch plans.")] = None,
    depfile: Annotated[_File, typer.Option(metavar="OUT.d", help="For make or Ninja.")] = None,
    absolute_paths: Annotated[bool, typer.Option("--absolute-paths", hidden=True)] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Print a unified diff.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; fail if anything would change.")
    ] = False,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="PASS[:KERNELS]", help="Fail if it declines a kernel. Repeatable."),
    ] = None,
    auto: Annotated[
        bool, typer.Option("--auto", help="Use the standard passes where nothing names any.")
    ] = False,
    target: common.TargetOption = None,
    config: common.ConfigOption = None,
    tuning: common.TuningOption = None,
    device: common.DeviceOption = None,
    defines: common.DefineOption = None,
    undefines: common.UndefineOption = None,
    includes: common.IncludeOption = None,
    more: common.MoreOptions = "",
) -> None:
    """Transform files. No driver is needed."""
    several, prints_source = len(sources) > 1, not (output or header or plan or diff or check)
    if several and (prints_source or prefix):
        raise UsageError("with several files, give a folder with -o or --header, and no --prefix")
    options = common.build_options(defines, undefines, includes, more)
    request = Request(passes, options, target, config, tuning, device, auto)
    answers = [_told(request.answer(source)) for source in sources]
    results = [answer.result for answer in answers]
    _fail_on([line for each in require or () for line in unmet(each, results, list(registered()))])

    outputs, files = Outputs(output, header, plan, depfile), list[tuple[Path, bytes]]()
    for source, (result, settings, _) in zip(sources, answers, strict=True):
        own = outputs.for_file(None if source == STANDARD_INPUT else source.name, several)
        files += products(result, own, prefix, settings, absolute_paths)
    inputs = [
        *sources,
        *(p for each in answers for p in (*each.settings, *headers_of(each.result))),
    ]
    _refuse_clashes([path for path, _ in files], inputs, None if several else (output, sources[0]))
    if diff or prints_source:
        common.write(None, encode("".join(r.diff() if diff else r.source for r in results)))
    if check:
        changed = [
            f"{r.original.name} would change" for r in results if r.source != r.original.text
        ]
        stale = [f"{path} is out of date" for path, data in files if _contents(path) != data]
        return _fail_on(stale if files else changed)
    for path, data in reversed(files):  # a depfile first: a new output must not keep an old one
        if several:
            make_folder(path.parent)
        common.write(path, data)


def _told(answer: Answer) -> Answer:
    lines = [
        *map(str, answer.result.remarks),
        *(f"warning: {s}" for s in answer.result.tuning_warnings),
    ]
    for line in lines if answer.has_passes else ["no pass given with -p, so nothing changes"]:
        common.say(line, error=True)
    return answer


def _fail_on(complaints: list[str]) -> None:
    for line in complaints:
        common.say(line, error=True)
    if complaints:
        raise typer.Exit(common.CHECK_FAILED)


def _refuse_clashes(
    outputs: list[Path], inputs: list[Path], in_place: tuple[_File, Path] | None
) -> None:
    """Only `-o` with the one source's own name may replace an input."""
    taken = {os.path.realpath(path): "an input" for path in inputs}
    for path in outputs:
        real = os.path.realpath(path)
        is_meant = in_place and path == in_place[0] and real == os.path.realpath(in_place[1])
        if real in taken and not is_meant and not Path(real).is_char_device():
            raise UsageError(f"{path} would replace {taken[real]}")
        taken[real] = "another output"


def _contents(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None

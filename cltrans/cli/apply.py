"""`cltrans apply`."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.cli.jobs import Done, run_jobs
from cltrans.cli.request import STANDARD_INPUT, Request
from cltrans.cli.requirements import unmet
from cltrans.errors import UsageError
from cltrans.files import make_folder
from cltrans.hosts.products import Outputs, headers_of, products
from cltrans.location import encode
from cltrans.passes.registry import built_in, registered
from cltrans.pipeline import Result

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
    targets: Annotated[
        list[str] | None, typer.Option("--target", help=f"{common.TARGETS} A header takes several.")
    ] = None,
    config: common.ConfigOption = None,
    tuning: common.TuningOption = None,
    devices: Annotated[
        list[str] | None, typer.Option("--device", metavar="NAME", help=common.DEVICES)
    ] = None,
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
    request = Request(passes, options, targets or (), config, tuning, devices or (), auto, auto)
    for_one = bool(output or plan or diff or not header)
    jobs = [request.jobs(source, for_one=for_one, for_header=bool(header)) for source in sources]
    finished = iter(run_jobs([job for own in jobs for job in own], bool(header)))
    groups = [_told([next(finished) for _ in own]) for own in jobs]
    results = [_joined(each) for each in groups]
    named = [x.result for own in groups for x in own if x is own[0] or not x.job.is_implied]
    remarking = [each for each in registered() if each != built_in("standard")]
    _fail_on([line for each in require or () for line in unmet(each, named, remarking)])

    outputs, files = Outputs(output, header, plan, depfile), list[tuple[Path, bytes]]()
    for source, result, group in zip(sources, results, groups, strict=True):
        own = outputs.for_file(None if source == STANDARD_INPUT else source.name, several)
        builds = [each.build for each in group if each.build]
        files += products(result, builds, own, prefix, group[0].job.settings, absolute_paths)
    inputs = [*sources, *(p for own in jobs for p in own[0].settings)]
    inputs += (path for each in results for path in headers_of(each))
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


def _told(group: list[Done]) -> list[Done]:
    """What all targets agree on is said once."""
    labels: dict[str, list[str]] = defaultdict(list)
    for job, result, _ in group:
        told = (each for each in result.remarks if job.has_given_passes or not each.is_routine)
        lines = [*map(str, told), *(f"warning: {x}" for x in result.tuning_warnings)]
        for line in (
            lines if job.selection.passes else ["no pass given with -p, so nothing changes"]
        ):
            labels[line].append(job.tuned_device or job.target.name)
    for line, own in labels.items():
        common.say(line + f" [{', '.join(own)}]" * (len(own) < len(group)), error=True)
    return group


def _joined(group: list[Done]) -> Result:
    """The first target's result, with the headers of all."""
    headers = {path: text for each in group for path, text in each.result.headers.items()}
    return replace(group[0].result, headers=headers)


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

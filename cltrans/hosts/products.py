"""What `apply` makes of one source, before anything is written."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cltrans.errors import UsageError
from cltrans.hosts.builds import Build
from cltrans.hosts.depfile import depfile_text
from cltrans.hosts.header import header_text, prefix_for
from cltrans.location import encode
from cltrans.pipeline import Result
from cltrans.storage.plan_file import plans_text


@dataclass(frozen=True)
class Outputs:
    """Where each product goes, if it is wanted."""

    source: Path | None
    header: Path | None
    plan: Path | None
    depfile: Path | None

    def for_file(self, name: str | None, is_one_of_several: bool) -> "Outputs":
        """The paths for one input. In a folder, each file is named after the input."""

        def placed(path: Path | None, suffix: str) -> Path | None:
            if path is None or not (is_one_of_several or os.path.isdir(path)):  # noqa: PTH112
                return path
            if name is None:
                raise UsageError(f"standard input has no name to give a file in {path}")
            return path / (name + suffix)

        return Outputs(*map(placed, vars(self).values(), ("", ".h", ".plan.json", ".d")))


def products(
    result: Result,
    builds: Sequence[Build],
    outputs: Outputs,
    prefix: str | None,
    settings: Sequence[Path],
    absolute: bool,
) -> Iterator[tuple[Path, bytes]]:
    """The path and contents of each file to write.

    `settings` are the other files that steered the passes.
    """
    if outputs.source:
        yield outputs.source, encode(result.source)
    if outputs.header:
        yield outputs.header, encode(header_text(builds, prefix or prefix_for(outputs.header.name)))
    if outputs.plan:
        yield outputs.plan, encode(plans_text(result.plans))
    if outputs.depfile:
        targets = [path for path in (outputs.source, outputs.header, outputs.plan) if path]
        if not targets:
            raise UsageError("--depfile needs a file to depend: give -o, --header or --plan")
        others = [
            path.absolute() if absolute else path for path in (*headers_of(result), *settings)
        ]
        yield outputs.depfile, encode(depfile_text(targets, result.original.path, others))


def headers_of(result: Result) -> list[Path]:
    return [path for path, text in result.headers.items() if text is not None]

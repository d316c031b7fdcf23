"""Transforming a source for the devices that will build it."""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import pyopencl as cl

from cltrans.errors import SourceError
from cltrans.frontend.options import BuildOptions, Options
from cltrans.frontend.preprocess import header_text
from cltrans.frontend.unit import Unit
from cltrans.location import SourceFile
from cltrans.pipeline import Result, read
from cltrans.runtime.devices import described, driver_name
from cltrans.runtime.macros import with_driver_macros
from cltrans.storage.cache import cached
from cltrans.storage.selection import Selection
from cltrans.target.properties import Target


class SourceOnDevices:
    """`target` steers the passes' choices. The devices' own limits and macros always hold."""

    def __init__(
        self,
        file: SourceFile,
        options: Options,
        context: cl.Context,
        devices: Sequence[cl.Device],
        target: Any = None,
    ) -> None:
        self.file, self.options, self.device, self._context = file, options, devices[0], context
        given = described(target) if isinstance(target, cl.Device) else target
        limits = [described(device) for device in devices]
        self.choices = reduce(Target.limited_by, limits[::-1], Target.of(given or limits[0]))
        self.is_read = False

    @cached_property
    def target(self) -> Target:
        return with_driver_macros(self.choices, self.file, self.options, self._context, self.device)

    @cached_property
    def unit(self) -> Unit:
        unit = read(self.file, self.options, self.target)
        self.is_read = True
        return unit

    def transformed(self, selection: Selection) -> Result:
        """From the cache if it can be, and then without reading the source."""
        options = BuildOptions.read(self.options)
        settings = (
            (options.directives, options.include_dirs, sorted(options.flags), self.file.path),
            (self.choices, driver_name(self.device), selection.tuning, selection.device),
        )
        result = cached(
            self.file, selection.passes, settings, lambda: selection.apply(self.unit, self.target)
        )
        beside = [self.file.path.parent] if self.file.path else []
        _require_unambiguous(result.headers, [*beside, *options.include_dirs])
        return result


def _require_unambiguous(headers: Mapping[Path, str | None], folders: Sequence[Path]) -> None:
    """PoCL looks in the working folder first, and other drivers last."""
    for path, text in headers.items():
        for name in (path.relative_to(each) for each in folders if path.is_relative_to(each)):
            if text is not None and header_text(name) not in (None, text):
                raise SourceError(
                    f"drivers differ on whether an #include means {path} or the working folder's "
                    f"{name}; rename one"
                )

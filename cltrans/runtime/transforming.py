"""Transforming a source for the devices that will build it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import pyopencl as cl

from cltrans.errors import SourceError
from cltrans.frontend.inlining import inlined
from cltrans.frontend.narrowing import WholeSource
from cltrans.frontend.options import BuildOptions, Options, option_words
from cltrans.frontend.preprocess import header_text
from cltrans.frontend.unit import Unit, parse
from cltrans.location import SourceFile
from cltrans.pipeline import Result
from cltrans.runtime.devices import described, driver_name
from cltrans.runtime.driver_input import added_options
from cltrans.runtime.macros import with_driver_macros
from cltrans.storage import shelf
from cltrans.storage.cache import cached
from cltrans.storage.selection import Selection
from cltrans.target.properties import Target


class SourceOnDevices:
    """A source file and its options, read as the devices' driver will read them.

    `target` steers the passes' choices. The devices' own limits and macros always hold.
    Without a `context`, one is made if the driver must be asked.
    """

    def __init__(
        self,
        file: SourceFile,
        options: Options,
        context: cl.Context | None,
        devices: Sequence[cl.Device],
        target: Any = None,
    ) -> None:
        self.file, self.options, self.device, self._context = file, options, devices[0], context
        given = described(target) if isinstance(target, cl.Device) else target
        limits = [described(device) for device in devices]
        self.choices = reduce(Target.limited_by, limits[::-1], Target.of(given or limits[0]))
        self.is_read = False

    @cached_property
    def _build_options(self) -> BuildOptions:
        """The options, with the file's folder first among the `-I`, as in `driver_options`."""
        options = BuildOptions.read([*option_words(self.options), *added_options(self.device)])
        beside = [self.file.path.parent] if self.file.path else []
        return replace(options, include_dirs=(*beside, *options.include_dirs))

    @cached_property
    def target(self) -> Target:
        """`choices`, with the macros that the driver had to be asked for."""
        options = self._build_options
        return with_driver_macros(self.choices, self.file, options, self._context, self.device)

    @cached_property
    def unit(self) -> Unit:
        unit = parse(self.file, self._build_options, dict(self.target.macros))
        self.is_read = True
        return unit

    @cached_property
    def _whole(self) -> WholeSource:
        return WholeSource(self.file, self._build_options, dict(self.target.macros))

    def unit_of(self, kernel: str) -> Unit:
        """With little else of the source."""
        return self._whole.unit_of(kernel)

    def without_includes(self) -> "SourceOnDevices":
        if "include" not in self.file.text:
            return self
        key = "inlined", shelf.package_digest(), Path.cwd(), self.file.text, self._settings
        if not (text := shelf.taken(key)):
            state = self._whole.state
            _require_unambiguous(state.headers, self._build_options.include_dirs)
            shelf.put(key, text := inlined(self.file, state), self.places_searched(state.headers))
        file = SourceFile(self.file.name, text)
        return SourceOnDevices(file, self.options, self._context, [self.device], self.choices)

    def places_searched(self, headers: Mapping[Path, str | None]) -> list[Path]:
        """By any driver. Some look in the working folder first."""
        folders = self._build_options.include_dirs
        names = (x.relative_to(each) for x in headers for each in folders if x.is_relative_to(each))
        return [*dict.fromkeys([*headers, *names])]

    @property
    def _settings(self) -> object:
        """All but the text that reading it depends on."""
        options = self._build_options
        build = options.directives, options.include_dirs, sorted(options.flags), self.file.path
        return build, self.choices, driver_name(self.device)

    def transformed(
        self, selection: Selection, kernel: str | None = None, is_apart: bool = False
    ) -> Result:
        """As `Selection.apply`. A hit in the cache needs no parse."""

        def compute() -> Result:
            unit = self.unit_of(kernel) if kernel else self.unit
            return selection.apply(unit, self.target, kernel, is_apart)

        settings = self._settings, selection.tuning, selection.device, kernel, is_apart
        result = cached(self.file, selection.passes, settings, compute)
        _require_unambiguous(result.headers, self._build_options.include_dirs)
        return result


def _require_unambiguous(headers: Mapping[Path, str | None], folders: Sequence[Path]) -> None:
    """Refuse a source for which drivers would find different headers.

    PoCL looks in the working folder first, and other drivers last.
    """
    for path, text in headers.items():
        for name in (path.relative_to(each) for each in folders if path.is_relative_to(each)):
            if text is not None and header_text(name) not in (None, text):
                raise SourceError(
                    f"drivers differ on whether an #include means {path} or the working folder's "
                    f"{name}; rename one"
                )

"""A `pyopencl.Program` that transforms its source as it builds."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, Self

import pyopencl as cl
from pyopencl.tools import is_spirv

from cltrans.errors import FallbackWarning, SourceError, StaleTuningWarning, UsageError
from cltrans.frontend.options import BuildOptions, Options, option_words
from cltrans.frontend.unit import load
from cltrans.location import SourceFile
from cltrans.passes.remark import Remark
from cltrans.pipeline import Passes, Result, pipelines, undone
from cltrans.runtime.devices import device_name
from cltrans.runtime.driver_input import driver_options, driver_text
from cltrans.runtime.on_demand import OnDemand, source_for_later
from cltrans.runtime.planned import PlannedProgram
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.config import Config, nearest_config
from cltrans.storage.selection import Selection, select
from cltrans.storage.tuning_file import Tuning, read_tuning

_Build = Callable[[str], None]


class Program(PlannedProgram):
    """A drop-in `pyopencl.Program` that runs the passes as it builds.

    `program.name(...)` takes the original's arguments and grid, and launches the plan.

    Without `passes` or `tuning`, the project's configuration counts, or else the standard passes.
    `target` steers the passes' choices. `strict` raises where the original would run with a
    warning. pyopencl's other forms, for binaries and SPIR-V, build as they are.
    """

    def __init__(
        self,
        context: Any,
        source: Any = None,
        passes: Passes | Sequence[bytes] | None = None,
        *,
        target: Any = None,
        tuning: str | os.PathLike[str] | Tuning | None = None,
        strict: bool = False,
    ) -> None:
        self._result: Callable[[], Result] | None = None
        self._on_demand: OnDemand | None = None
        self._file: SourceFile | None = None
        self._owner, self._target, self._strict = context, target, strict
        given: Any = passes
        if isinstance(source, list | tuple):
            super().__init__(context, source, given)
        elif not isinstance(context, cl.Context) or (
            isinstance(source, bytes) and is_spirv(source)
        ):
            super().__init__(context, source)
        else:
            self._file = load(source)
            is_open = passes is None and tuning is None
            config = nearest_config(self._file.path) if is_open else Config()
            self._passes = config.passes if passes is None else pipelines(given)
            tuning = config.tuning if tuning is None else tuning
            self._tuning = tuning if isinstance(tuning, Tuning | None) else read_tuning(tuning)
            super().__init__(context, driver_text(self._file.text))

    @property
    def result(self) -> Result:
        """What the passes made of the source."""
        if self._result is None:
            raise UsageError("the program has no result until it is built from source")
        return self._result()

    @property
    def source(self) -> str:  # type: ignore[override]
        """The user's source. `result.source` is the transformed one."""
        return driver_text(self._file.text) if self._file else super().source

    def get_info(self, arg: Any) -> Any:
        return self.source if arg == cl.program_info.SOURCE else super().get_info(arg)

    def compile(self, options: Options = None, devices: Any = None, headers: Any = None) -> Self:
        """Compile the source untransformed, since a pass must see the whole call graph."""
        if self._file is None:
            super().compile(options, devices, headers)
            return self
        self._reset(self._file.text)
        with driver_options(self._file, options) as words:
            super().compile(words, devices, headers)
        return self

    def build(
        self,
        options: Options = None,
        devices: Sequence[cl.Device] | None = None,
        cache_dir: str | None = None,
    ) -> Self:
        file, plain_build = self._file, super().build
        if file is None:
            plain_build(options, devices, cache_dir)
            return self

        def build_text(text: str) -> None:
            self._reset(text)
            try:
                with driver_options(file, options) as words:
                    plain_build(words, devices, cache_dir)
            except cl.Error as error:
                if text == file.text:
                    error.add_note(f"The log's line numbers are those of {file.name}.")
                raise

        chosen = list(devices or self._owner.devices)
        source = SourceOnDevices(file, options, self._owner, chosen, self._target)
        selection = select(self._passes, self._tuning, device_name(chosen[0]), source.choices)
        if not self._strict and self._builds_on_demand(
            source, selection, build_text, devices, cache_dir
        ):
            return self
        try:
            _require_readable(options)
            result = source.transformed(selection)
        except SourceError as error:
            self._build_untransformed(file, build_text, error, source.is_read)
            result = _unread(file, selection, error)
        else:
            result = self._build_or_fall_back(file, build_text, result)
        self._result, self._source = lambda: result, self.source  # which `capture_call` writes out
        self._adopt(result.plans)
        for message in result.tuning_warnings:
            self._warn(message, StaleTuningWarning, 1)
        return self

    def all_kernels(self) -> list[cl.Kernel]:
        if self._on_demand:
            self._on_demand.make_all(self, partial(self._warn, depth=3))
        return super().all_kernels()

    def _builds_on_demand(
        self, source: SourceOnDevices, selection: Selection, build: _Build, *where: Any
    ) -> bool:
        """Build a large source as it is, if that works. `where` are the devices and the cache."""
        try:
            _require_readable(source.options)
            if not (later := source_for_later(source, selection)):
                return False
            build(source.file.text)
        except (SourceError, cl.Error):  # a pass may be needed to make it buildable
            return False
        context, words = self._owner, option_words(source.options)

        def built(text: str) -> PlannedProgram:
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
                return PlannedProgram(context, driver_text(text)).build(words, *where)

        def whole() -> Result:
            try:
                return source.transformed(selection)
            except SourceError as error:
                return _unread(source.file, selection, error)

        self._on_demand = OnDemand(later, selection, self._kernel_names(), built)
        self._result, self._source = cache(whole), self.source
        return True

    def _home_of(self, name: str) -> PlannedProgram:
        if not self._on_demand:
            return self
        return self._on_demand.program_of(name, self, partial(self._warn, depth=5))

    def _warn(self, message: str, category: type[Warning], depth: int) -> None:
        warnings.warn(message, category, stacklevel=depth + 2)

    def _reset(self, text: str) -> None:
        self._result = self._on_demand = None
        self._adopt({})
        super().__init__(self._owner, driver_text(text))

    def _build_untransformed(
        self, file: SourceFile, build: _Build, error: SourceError, is_read: bool
    ) -> None:
        if self._strict:
            raise error
        try:
            build(file.text)
        except cl.Error:
            if is_read:  # a pass was needed to make it buildable, and says what is in the way
                raise error from None
            raise
        message = f"cltrans cannot read this source, so it is built as it is:\n{error}"
        self._warn(message, FallbackWarning, 2)

    def _build_or_fall_back(self, file: SourceFile, build: _Build, result: Result) -> Result:
        try:
            build(result.source)
        except cl.Error as error:
            if result.source == file.text:
                raise
            rejection = error
        else:
            return result
        plain = undone(result, "the driver rejected the transformed source")
        build(plain.source)
        if self._strict:
            self._reset(file.text)
            raise rejection
        specs = {plan.baseline for plan in plain.plans.values() if plan.baseline}
        runs = " and ".join(sorted(specs)) or "the original"
        message = f"the driver rejected the transformed source, so {runs} runs:\n{rejection}"
        self._warn(message, FallbackWarning, 2)
        return replace(plain, tuning_warnings=result.tuning_warnings)


def _unread(file: SourceFile, selection: Selection, error: SourceError) -> Result:
    names = dict.fromkeys(each.name for found in selection.passes.values() for each in found)
    remarks = [Remark(name, "*", False, error.location, error.message) for name in names]

    def no_trees() -> Any:
        raise error

    return Result(file.text, {}, remarks, file, {}, no_trees)


def _require_readable(options: Options) -> None:
    """Raise `SourceError` for options that only the driver knows, such as C++ for OpenCL."""
    try:
        BuildOptions.read(options)
    except UsageError as error:
        raise SourceError(str(error)) from None

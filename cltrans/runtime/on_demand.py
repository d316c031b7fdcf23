"""The kernels of a large program, each transformed and built when it is first asked for."""

import re
from collections.abc import Callable, Sequence
from threading import Lock

import pyopencl as cl

from cltrans.errors import FallbackWarning, SourceError, StaleTuningWarning
from cltrans.passes.registry import is_built_in
from cltrans.runtime.planned import PlannedProgram
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage import shelf
from cltrans.storage.selection import Selection

_FEWEST_KERNELS = 6  # with fewer, one build of all costs less than a build for each
_MOST_ALONE = 3  # or a tenth; a program that uses more probably uses most
_COMMENT_OR_KERNEL = re.compile(r"//.*|/\*(?s:.*?)\*/|\b(?:__)?(kernel)\b")

Warn = Callable[[str, type[Warning]], None]
_ASKS_FOR_ITS_PLACE = re.compile(r"__(LINE|FILE|FILE_NAME|BASE_FILE|INCLUDE_LEVEL)__")


def source_for_later(source: SourceOnDevices, selection: Selection) -> SourceOnDevices | None:
    """The source as it reads now, whatever becomes of its headers. None if waiting does not pay.

    An outside pass may need to see all kernels, and a result of version 1 the original files.
    """
    passes = (each for pipeline in selection.passes.values() for each in pipeline)
    entries = selection.tuning.entries if selection.tuning else ()
    if not all(is_built_in(type(each)) for each in passes) or not all(x.key.code for x in entries):
        return None
    later = source.without_includes()
    text = later.file.text
    is_large = _COMMENT_OR_KERNEL.findall(text).count("kernel") >= _FEWEST_KERNELS
    sees_files = later is not source and _ASKS_FOR_ITS_PLACE.search(text)
    return later if is_large and not sees_files and "__has_include" not in text else None


class OnDemand:
    """`build` makes a program of a text."""

    def __init__(
        self,
        source: SourceOnDevices,
        selection: Selection,
        kernels: Sequence[str],
        build: Callable[[str], PlannedProgram],
    ) -> None:
        self._source, self._selection, self._build = source, selection, build
        self._waiting, self._lock = set(kernels), Lock()
        self._rest_at = len(kernels) - max(_MOST_ALONE, len(kernels) // 10)
        self._key = "all kernels are used", source.file.text, source.options
        self._programs: dict[str, PlannedProgram] = {}
        self._warned: set[str] = set()

    def program_of(self, kernel: str, original: PlannedProgram, warn: Warn) -> PlannedProgram:
        with self._lock:
            if kernel in self._waiting:
                if len(self._waiting) <= self._rest_at or shelf.taken(self._key):
                    self._make_rest(original, warn)
                else:
                    self._make(kernel, original, warn)
                    self._waiting.remove(kernel)
        return self._programs.get(kernel, original)

    def make_all(self, original: PlannedProgram, warn: Warn) -> None:
        with self._lock:
            if self._waiting:
                self._make_rest(original, warn)

    def _make_rest(self, original: PlannedProgram, warn: Warn) -> None:
        """In one build, as the next start will do at once."""
        self._make(None, original, warn)
        self._waiting.clear()
        shelf.put(self._key, True)

    def _make(self, kernel: str | None, original: PlannedProgram, warn: Warn) -> None:
        try:
            result = self._source.transformed(self._selection, kernel, is_apart=True)
            plans = {
                k: result.plans[k]
                for k in ([kernel] if kernel else self._waiting)
                if k in result.plans
            }
            changed = {each.kernel for each in result.remarks if each.applied} & plans.keys()
            if changed:
                program = self._build(result.source)
                program._adopt(plans, original._scratch)
                self._programs |= dict.fromkeys(changed, program)
        except SourceError as error:
            self._warn_once(warn, "cltrans cannot read this source, so it runs as it is", error)
        except cl.Error as error:
            self._warn_once(
                warn, "the driver rejected the transformed source, so the original runs", error
            )
        else:
            original._plans = {**original._plans, **{k: plans[k] for k in plans.keys() - changed}}
            for message in result.tuning_warnings:
                warn(message, StaleTuningWarning)

    def _warn_once(self, warn: Warn, cause: str, error: Exception) -> None:
        if cause not in self._warned:
            self._warned.add(cause)
            warn(f"{cause}:\n{error}", FallbackWarning)

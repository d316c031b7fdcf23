"""Handing a source file to a driver: its text, its options, and the build."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyopencl as cl

from cltrans.frontend.options import Options, driver_words, option_words
from cltrans.location import SourceFile, encode

_BUILD_ATTEMPTS = 8
# By words from a platform's name. `cltrans_has_added_options` in C tests for all of them.
_OPTION_VARIABLES = {
    "Portable Computing Language": ("POCL_EXTRA_BUILD_FLAGS",),
    "AMD": ("AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"),
    "Clover": ("CLOVER_EXTRA_BUILD_OPTIONS",),
}


def driver_text(text: str) -> str:
    """The text as valid UTF-8, which pyopencl needs. Other bytes become octal escapes."""
    text = text.removeprefix("\ufeff")
    if text.isascii():
        return text
    return re.sub("[\udc80-\udcff]", lambda found: f"\\{encode(found[0])[0]:o}", text)


@contextmanager
def driver_options(file: SourceFile, options: Options) -> Iterator[list[str]]:
    """The options, after an `-I` for the file's own folder, which the driver cannot know."""
    words = option_words(options)
    if file.path is None or "include" not in file.text:
        yield words
    elif " " not in str(folder := file.path.parent.resolve()):
        yield ["-I", str(folder), *words]
    else:  # PoCL splits its options at spaces, quoted or not
        with tempfile.TemporaryDirectory() as scratch:
            (link := Path(scratch) / "source").symlink_to(folder)
            yield ["-I", str(link), *words]


def added_options(device: cl.Device) -> list[str]:
    """What the device's driver adds to every build, from the environment."""
    own = (names for words, names in _OPTION_VARIABLES.items() if words in device.platform.name)
    return driver_words(" ".join(os.environ.get(name, "") for names in own for name in names))


def build_with_retries(build: Callable[[], object]) -> None:
    """Call `build`, and again for as long as it loses a race for PoCL's cache.

    Processes that compile one new source at once can fail each other's builds there. The log of
    such a build reports no error in the source. `cltrans_build` in the C header does the same.
    """
    for attempts_left in reversed(range(_BUILD_ATTEMPTS)):
        try:
            build()
        except cl.RuntimeError as error:
            if not attempts_left or not _is_lost_race(str(error)):
                raise
        else:
            return


def _is_lost_race(log: str) -> bool:
    has_cause = "error:" in log or "Error(s)" in log  # from the compiler or the linker
    return "failed to build the program" in log and not has_cause

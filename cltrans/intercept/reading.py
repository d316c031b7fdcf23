"""Reading a launched kernel's source as its driver did."""

import os
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import pyopencl as cl

from cltrans.frontend.options import driver_words
from cltrans.frontend.unit import load
from cltrans.intercept.news import Launched
from cltrans.intercept.service import UnusableError
from cltrans.launches.file import include_words, split_folders
from cltrans.runtime.transforming import SourceOnDevices


def source_of(kernel: Launched, built_at: int = 0) -> SourceOnDevices:
    """It also enters the folder of the build, where some drivers look first for a header."""
    with suppress(OSError):
        os.chdir(kernel.folder)
    return _source(kernel._replace(name=""), built_at * ("include" in kernel.source))


def options_of(kernel: Launched) -> tuple[str, ...]:
    """With folders that hold from anywhere. Drivers look in the working folder too."""
    rest, folders = split_folders(tuple(driver_words(kernel.options)))
    folders += [Path()] * ("include" in kernel.source)
    return (*rest, *(word for each in folders for word in include_words(kernel.folder / each)))


def device_of(kernel: Launched) -> cl.Device:
    return _device(kernel.platform, kernel.device, kernel.driver)


@lru_cache(maxsize=32)
def _source(program: Launched, built_at: int) -> SourceOnDevices:
    """`built_at` only parts the cache: each build of one text may have seen other headers."""
    return SourceOnDevices(load(program.source), options_of(program), None, [device_of(program)])


@cache
def _device(platform: str, name: str, driver: str) -> cl.Device:
    for each in (each for each in cl.get_platforms() if each.name == platform):
        for device in each.get_devices():
            if (device.name, device.driver_version) == (name, driver):
                return device
    raise UnusableError(f"pyopencl does not find its device, {name} ({platform})")

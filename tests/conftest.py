"""Tests that take `queue` run on every OpenCL device found. `PYOPENCL_TEST` narrows that."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pyopencl as cl
import pytest
from harness import is_too_old
from pyopencl import tools

from cltrans import Target

os.environ["CLTRANS_CACHE_DIR"] = ""  # tests of the cache give it a folder
# PoCL would compile a kernel again for every local size. CI lets it, as users do.
if not os.environ.get("CI"):
    os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")

# It takes three processes to lose a race in PoCL 3.1's cache, so workers share one in pairs.
if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    caches = os.environ.get("POCL_CACHE_DIR", Path(__file__).parents[1] / ".cache" / "pocl")
    os.environ["POCL_CACHE_DIR"] = str(Path(caches, f"pair-{int(worker.removeprefix('gw')) // 2}"))


def pytest_generate_tests(metafunc):
    tools.pytest_generate_tests_for_pyopencl(metafunc)


@cache
def _queue_on(device):
    context = cl.Context([device])
    return context, cl.CommandQueue(context)


def pytest_runtest_setup(item):
    factory = hasattr(item, "callspec") and item.callspec.params.get("ctx_factory")
    if factory and is_too_old(factory.device):
        devices = (device for platform in cl.get_platforms() for device in platform.get_devices())
        verdict = pytest.fail if all(map(is_too_old, devices)) else pytest.skip
        verdict("the driver is older than this processor; install a newer PoCL")
    if factory and item.get_closest_marker("on_a_cpu") and factory.device.type & cl.device_type.GPU:
        pytest.skip("it is about a CPU's driver")
    for mark in item.iter_markers("declined_with") if factory else ():
        if met := mark.args[0] & Target.of(factory.device).faults:
            pytest.skip(f"such code is left alone on a driver with {met}")


@pytest.fixture
def queue(ctx_factory):
    return _queue_on(ctx_factory.device)[1]


@pytest.fixture(scope="session")
def tool():
    """Finds a program. Where it is missing the test is skipped, or fails in CI."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def opencl_headers(tool):
    """For C programs. With no driver in the system, its loader is shown pyopencl's."""
    command = [tool("g++"), "-E", "-xc++", "-"]
    if subprocess.run(command, input=b"#include <CL/cl.h>", capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OpenCL's headers are not installed")
    with pytest.MonkeyPatch.context() as patch:
        own = Path(cl.__file__).parent / ".libs" / "pocl.icd"
        if own.exists() and not any(Path("/etc/OpenCL/vendors").glob("*.icd")):
            driver = own.parent / own.read_text().strip()
            patch.setenv("OCL_ICD_VENDORS", os.environ.get("OCL_ICD_VENDORS", str(driver)))
        yield

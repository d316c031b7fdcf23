"""Tests that take `queue` run on every OpenCL device found. `PYOPENCL_TEST` narrows that."""

import os
import shutil
from functools import cache

import pyopencl as cl
import pytest
from pyopencl import tools


def pytest_generate_tests(metafunc):
    tools.pytest_generate_tests_for_pyopencl(metafunc)


@cache
def _queue_on(device):
    context = cl.Context([device])
    return context, cl.CommandQueue(context)


@pytest.fixture
def queue(ctx_factory):
    return _queue_on(ctx_factory.device)[1]


@pytest.fixture
def tool():
    """Finds a program. Where it is missing the test is skipped, or fails in CI."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find

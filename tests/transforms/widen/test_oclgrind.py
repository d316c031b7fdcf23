"""Widened kernels make no invalid or misaligned access and have no race."""

import os
import re
import subprocess
import sys

import pytest
import widen_cases


def run_clean(oclgrind, case, width, target, options=""):
    command = [oclgrind, "--data-races", sys.executable, "-W", "ignore", widen_cases.__file__]
    done = subprocess.run(
        [*command, str(case), str(width), target],
        env={**os.environ, "PYOPENCL_BUILD_OPTIONS": options, "PYOPENCL_NO_CACHE": "1"},
        capture_output=True,
        text=True,
    )
    # Oclgrind exits with 0 whatever it finds.
    findings = re.sub(r"\d+ warnings? generated.\n", "", done.stderr)
    assert (done.stdout, findings[:3000]) == ("checked\n", "")


@pytest.mark.parametrize(("width", "target"), [(2, "cpu"), (4, "gpu"), (8, "cpu"), (16, "gpu")])
@pytest.mark.parametrize("name", widen_cases.SUITE_ULPS)
def test_suite(tool, name, width, target):
    run_clean(tool("oclgrind"), name, width, target)


@pytest.mark.parametrize(("width", "target"), [(4, "gpu"), (16, "cpu")])
@pytest.mark.parametrize("path", widen_cases.TRAPS, ids=lambda path: path.stem)
def test_traps(tool, path, width, target):
    # Oclgrind misreads some of what LLVM's optimiser produces, such as negated vectors of i1.
    run_clean(tool("oclgrind"), path, width, target, "-cl-opt-disable")

"""Widened kernels make no invalid or misaligned access and have no race."""

import pytest
import widen_cases
from harness import assert_clean


def run_clean(oclgrind, case, width, target, options=""):
    assert_clean(oclgrind, widen_cases.__file__, case, width, target, options=options)


MORE = [pytest.param(*each, marks=pytest.mark.slow) for each in ((2, "cpu"), (16, "gpu"))]


@pytest.mark.parametrize(("width", "target"), [(4, "gpu"), (8, "cpu"), *MORE])
@pytest.mark.parametrize("name", widen_cases.SUITE_ULPS)
@pytest.mark.slow
def test_suite(tool, name, width, target):
    run_clean(tool("oclgrind"), name, width, target)


SLOW = [pytest.param(width, "cpu", marks=pytest.mark.slow) for width in (2, 8, 32, 64)]


@pytest.mark.parametrize(("width", "target"), [(4, "gpu"), (16, "cpu"), *SLOW])
@pytest.mark.parametrize("path", widen_cases.TRAPS, ids=lambda path: path.stem)
@pytest.mark.thorough
def test_traps(tool, path, width, target):
    # Oclgrind misreads some of what LLVM's optimiser produces, such as negated vectors of i1.
    run_clean(tool("oclgrind"), path, width, target, "-cl-opt-disable")

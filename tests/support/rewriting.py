"""Trying one rewrite of the toolkit on a small source, whose kernel is called `k`."""

from dataclasses import dataclass

import numpy as np
import pyopencl as cl
from harness import launch

import cltrans
from cltrans import toolkit as tk


def rewritten(source, change):
    """The result of a pass whose `transform_kernel` is `change(kernel, context)`."""

    @dataclass(frozen=True)
    class Trial(tk.Transformation):
        name = "trial"

        def transform_kernel(self, kernel, context):
            return change(kernel, context)

    return cltrans.transform(source, {"k": [Trial()]})


def text_of(source, change):
    """The new source on one line."""
    result = rewritten(source, change)
    assert all(each.applied for each in result.remarks), list(map(str, result.remarks))
    return " ".join(result.source.split())


def assert_same_results(queue, source, new, grid=(16,)):
    """For a kernel that takes one buffer of integers."""
    data = np.arange(1024, dtype=np.int32) * 7 % 23
    programs = [cl.Program(queue.context, text).build() for text in (source, new)]
    (want,), (got,) = (launch(queue, cl.Kernel(each, "k"), grid, [data]) for each in programs)
    assert (want != data).any()
    np.testing.assert_array_equal(got, want)

"""PoCL 7 takes -60 for 196 in `convert_float4(convert_uint4(chars))`."""

import numpy as np
import pyopencl as cl
import pytest
from harness import launch

import cltrans

SOURCE = """uint whole(char c) { return c; }
__kernel void k(__global float *out, __global const char *a, __global const uint *b)
{
    int i = get_global_id(0);
    out[i] = VALUE;
}"""
RISKY = ["(uint)a[i]", "(ulong)a[i]", "whole(a[i])", "(uint)a[b[i] & 63]", "(uint)(char)b[i]"]
HARMLESS = ["a[i]", "(uint)(uchar)a[i]", "b[i] + a[i]", "b[a[i]]", "a[i] ? b[i] : 7"]


@pytest.mark.parametrize("value", [*RISKY, "a[i] % (b[i] | 1)", "a[i] / (b[i] % 16 + 1)"])
def test_negative_ones_keep_their_value(queue, value):
    source, rng = SOURCE.replace("VALUE", value), np.random.default_rng(0)
    args = [np.zeros(64, "f4"), rng.integers(-128, 128, 64, "i1"), rng.integers(0, 999, 64, "u4")]
    programs = (
        cl.Program(queue.context, source),
        cltrans.Program(queue.context, source, ["widen:width=4"]),
    )
    want, got = (launch(queue, each.build().k, (64,), args)[0] for each in programs)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("value", [*RISKY, *HARMLESS])
def test_only_those_are_left_alone(value):
    result = cltrans.transform(SOURCE.replace("VALUE", value), ["widen:width=4"], target="cpu")
    assert result.remarks[0].applied == (value in HARMLESS)

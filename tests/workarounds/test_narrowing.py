"""Shapes in which NVIDIA's compiler gives other bits once a pass has changed the code."""

import numpy as np
import pyopencl as cl
import pytest
from harness import launch

import cltrans

SOURCE = """
__kernel void k(__global const short *s, __global const double *d, __global short *last,
                __global uint *sum, int n) {
    int i = get_global_id(0);
    for (int k = 0; k < n; k++) { BODY }
}"""
NEGATED = "last[i] = 0 - (s[k] + s[i]); sum[i] = sum[i] * 31 + last[i];"
HALF = "if (n) sum[i] += as_ulong(fmax(d[k], -1e30));"


@pytest.mark.parametrize(
    ("body", "is_left_alone"),
    [
        (NEGATED, True),
        ("last[i] += -s[k];", True),
        (HALF, True),
        ("sum[i] = rhadd(4, (int)as_ulong(fmax(d[k], -1e30)));", True),
        ("sum[i] = convert_uint2(as_ulong2(fmax((double2)(d[k]), 1.0))).y / 3;", True),
        ("double m = fmin(d[k], 2.0); ulong bits = as_ulong(m); sum[i] = (uint)bits / 3;", True),
        ("sum[i] = (as_ulong(fmax(d[k], 1.0)) & 0xffff) / 3;", True),
        ("sum[i] = as_uint2(fmax(d[k], 1.0)).x;", True),
        ("sum[i] = (int)fmin(fmax(d[k], 1.0), 9.0) + s[i];", False),
        ("last[i] -= s[k] + -3;", False),
        ("last[k * n + i] = -s[k]; sum[i]++;", False),
        ("sum[i] += as_ulong(fmax(d[k], -1e30)) >> 32;", False),
    ],
)
def test_only_these_shapes_are_left_alone_and_only_for_that_driver(body, is_left_alone):
    source = SOURCE.replace("BODY", body)
    gpu, cpu = (cltrans.transform(source, ["promote"], target=each) for each in ("nvidia", "cpu"))
    assert (gpu.source == source, cpu.source == source) == (is_left_alone, False)


@pytest.mark.parametrize(("body", "output"), [(NEGATED, 2), (HALF, 3)])
def test_the_results_are_right(queue, body, output):
    s, d = np.full(32, -16384, np.int16), np.arange(32) / 7
    args = [s, d, s * 0, np.zeros(32, np.uint32), np.int32(32)]
    kernel = cltrans.Program(queue.context, SOURCE.replace("BODY", body)).build().k
    expected = -32768 if body is NEGATED else d.view(np.uint64).sum() % 2**32
    assert set(launch(queue, kernel, (32,), args)[output]) == {expected}


BITS = """
float same(float v) { return v; }
__kernel void k(__global const float *a, __global long *out) {
    int i = get_global_id(0);
    float x = a[i], y = a[i + 1];
    BODY
}"""
WIDENED = [
    ("out[i] = as_uint((float)(x != y));", False),
    ("float r; r = x && y; float s = i ? r : x; out[i] = as_uint(s);", False),
    ("out[i] = as_uint(same(x < y));", False),
    ("out[i] = as_uint(x * (x != y));", True),
    ("out[i] = as_uint(y) + (float)i;", True),
    ("uchar r = x * 300; out[i] = r;", False),
    ("uchar r = clamp(x * 300, 0.0f, 255.0f); out[i] = r;", True),
    ("((__global uchar *)out)[i] = (uchar)(x * 300);", True),
]


@pytest.mark.parametrize(("body", "is_widened"), WIDENED)
def test_stray_bits_keep_a_kernel_as_it_is_for_that_driver(body, is_widened):
    source = BITS.replace("BODY", body)
    result = cltrans.transform(source, ["widen:width=4"], target="nvidia")
    assert (result.source != source) == is_widened, result.remarks


@pytest.mark.parametrize("body", [WIDENED[0][0], WIDENED[5][0]])
def test_stray_bits_are_the_originals(queue, body):
    source = BITS.replace("BODY", body)
    args = [np.arange(65, dtype=np.float32) // 2, np.zeros(64, np.int64)]
    ours = cltrans.Program(queue.context, source, ["widen:width=4"]).build().k
    plain = cl.Program(queue.context, source).build().k
    np.testing.assert_array_equal(*(launch(queue, each, (64,), args)[1] for each in (ours, plain)))

"""NVIDIA's compiler got these wrong once `promote` had put their sums into registers."""

import numpy as np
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

"""On a CPU, an operand that reads only what its test has read needs no masked load."""

from dataclasses import replace

import numpy as np
import pytest
from harness import Pair

import cltrans
from cltrans.toolkit import Fault

SOURCE = """
typedef struct { uchar x, y; } Two;
int twice(global const uchar *p) { return 2 * *p; }
kernel void k(global const uchar *a, global const uchar *b, global uchar *o, int n)
{
    int i = get_global_id(0), j = i;
    global const Two *s = (global const Two *)a;
    o[i] = VALUE;
}"""
CPU = cltrans.Target.of("cpu")


def transformed(value, spec, target=CPU):
    return cltrans.transform(SOURCE.replace("VALUE", value), [spec], target=target)


def check(queue, value):
    a, b = np.random.default_rng(1).integers(0, 256, (2, 200), "u1")
    pair = Pair(queue, SOURCE.replace("VALUE", value), ["widen:width=8"])
    pair.check("k", (99,), [a, b, np.zeros(99, "u1"), np.int32(50)])


@pytest.mark.parametrize(
    "value",
    [
        "a[i] > b[i] ? a[i] - b[i] : b[i] - a[i]",
        "a[i] > 128 ? a[i] : 0",
        "a[i] > 40 && a[i] < 200",
        "*(a + i) < 40 || *(a + i) > 200",
        "a[i] < 40 ? 40 : a[i] > 200 ? 200 : a[i]",
        "a[i] > 9 && n > 3 ? a[i] : 1",
        "s[i].x > 99 ? s[i].x : 7",
    ],
)
def test_a_repeated_read_needs_no_mask(queue, value):
    assert "if (any" not in transformed(value, "widen:width=8").source
    check(queue, value)


@pytest.mark.parametrize(
    "value",
    [
        "a[i] > 128 ? b[i] : 0",
        "a[i] > 128 ? a[i + 1] : 0",
        "a[i + 1] > 128 ? a[i + 2] : 0",
        "a[i + 1] > 128 ? a[i - -2] : 0",
        "i < n && a[i] > 128 ? a[i] : 0",
        "(i < n ? a[i] : 0) > 128 ? a[i] : 0",
        "sizeof a[i] + i < n ? a[i] : 0",
        "&a[i] < a + n ? a[i] : 0",
        "a[j++] > 128 ? a[j] : 0",
        "s[i].x > 128 ? s[i].y : 0",
        pytest.param("a[i] ? 255 / a[i] : 0", marks=pytest.mark.declined_with(Fault.ZERO_DIVISOR)),
        "a[i] > 128 ? twice(b + i) : 0",
    ],
)
def test_any_other_risk_stays_under_its_test(queue, value):
    assert "if (any" in transformed(value, "widen:width=8").source
    check(queue, value)


@pytest.mark.parametrize("keeps_loops_scalar", [False, True])
@pytest.mark.parametrize("value", ["o[i] & 1 ? a[i] : b[i]", "a[i] > 128 && b[i] > 128"])
def test_bytes_that_data_chooses_are_left_alone(value, keeps_loops_scalar):
    target = replace(CPU, keeps_loops_scalar=keeps_loops_scalar)
    assert not transformed(value, "widen", target).remarks[0].applied

"""On a CPU, a store that ends every arm needs no mask, nor does a read that the test has made."""

import re
from dataclasses import replace

import numpy as np
import pytest
from harness import Pair

import cltrans
from cltrans.toolkit import Fault

SOURCE = """
void put(global T *p, T v) { *p = v; }
kernel void k(global T *a, global const T *b, global T *o, global T *p, int n)
{
    int i = get_global_id(0), j = i;
    global T *same = a;
    BODY
}"""
UNMASKED = [
    "if (a[i] > 60) o[i] = 100; else o[i] = 0;",
    "if (a[i] > 60) { o[i] = a[i]; } else { o[i] = -a[i]; }",
    "if (a[i] < 20) o[i] = 20; else if (a[i] > 80) o[i] = 80; else o[i] = a[i];",
    "if (a[i] > b[i]) { T d = a[i] - b[i]; o[i] = d; } else o[i] = b[i] - a[i];",
    "if (a[i] > 60) { o[i] = a[i]; p[i] = 1; } else { o[i] = 0; p[i] = 2; }",
    "if (a[i] > 60) { if (n) o[i] = 1; else { o[i] = 2; } } else o[i] = 3;",
    "switch ((int)a[i] & 3) { case 0: o[i] = 5; break; case 1: o[i] = 9; break; default: o[i] = 1; }",
    "T v = a[i]; if (v < 9) { o[i] = 0; return; } if (v > 99) { o[i] = 1; return; } v *= 2; o[i] = v;",
    "if (a[i] > 60) a[i] = a[i] - 60; else a[i] = a[i] + 1;",
    "T sum = 0; for (int r = 0; r < 2; r++) if (a[i + r] > 60) sum += a[i + r]; o[i] = sum;",
]
OTHERS = [
    "if (a[i] > 60) o[i] = 1;",
    "if (a[i] > 60) o[i] = 1; else if (a[i] < 20) o[i] = 2;",
    "if (a[i] > 60) o[i] = 1; else p[i] = 2;",
    "if (a[i] > 60) o[i] += 1; else o[i] = 2;",
    "if (a[i] > 60) { j += 99; o[j] = 1; } else o[j] = 2;",
    "if (a[i] > 60) { int j = i + 99; o[j] = 1; } else { int j = i; o[j] = 2; }",
    "if (a[i] > 60) { if (b[i] > 60) return; o[i] = 1; } else o[i] = 2;",
    "if (a[i] > 60) { o[i] = 1; p[i] = o[i]; } else { o[i] = 2; p[i] = o[i] + 1; }",
    "if (a[i] > 60) { o[i] = 1; p[i] = 3; } else { p[i] = 4; o[i] = 2; }",
    "if (a[i] > 60) { o[i] = 1; o[i] = 3; } else { o[i] = 2; }",
    "if (a[i] > 60) { typedef int I; o[(I)i] = 1; } else { typedef int I; o[(I)i] = 2; }",
    "if (a[i] > 60) { same[i] = 7; o[i] = a[i]; } else o[i] = a[i];",
    "if (a[i] > 60) { put(&a[i], 7); o[i] = a[i]; }",
    "if (a[i] > 60) o[i] = a[i]++;",
    "{ if (a[i] > 60) { o[i] = 0; return; } o[i] = 1; } p[i] = 2;",
    "if (i < 50) { if (a[i] > 60) { o[i] = 0; return; } o[i] = 1; } else o[i] = 2;",
    "for (int r = 0; r < 2; r++) { if (a[i + r] > 60) { o[i] = r; return; } o[i] = 9; }",
    "if (a[i] > 60) { o[j] = 0; return; } j += 99; p[j] = 4; o[j] = 1;",
    "if (a[i] > 60) { o[i] = 0; return; } if (b[i] > 60) return; o[i] = 1;",
    "if (a[i] > 60) o[i] = (a[i] -= 3) + 1; else o[i] = 0;",
    "if (a[j] > 60) { j++; o[i] = a[j]; }",
    "int *q = &j; if (a[*q] > 60) { j++; o[i] = a[*q]; }",
    "int *q = &j; if (a[j] > 60) { ++*q; o[i] = a[j]; }",
    "if (a[i] > 60) for (int r = 0; r < 3; r++) { o[i] += a[i]; a[i] = r; }",
    "if (a[i] > 60) { if (b[i] > 60) a[i] = 0; o[i] = a[i]; }",
    "if (a[i] > 60) o[i] = *(&a[i] + 1) + sizeof a[i];",
]


def source(body, element):
    return f"typedef {element} T;" + SOURCE.replace("BODY", body)


def check(queue, body, element, width):
    kind = {"uchar": "u1", "short": "i2", "float": "f4"}[element]
    arrays = np.random.default_rng(1).integers(0, 120, (4, 200)).astype(kind)
    pair = Pair(queue, source(body, element), [f"widen:width={width}"])
    pair.check("k", (99,), [*arrays, np.int32(1)])


@pytest.mark.parametrize("body", UNMASKED)
def test_these_need_no_mask(queue, body):
    assert (
        "_if("
        not in cltrans.transform(source(body, "uchar"), ["widen:width=8"], target="cpu").source
    )
    check(queue, body, "uchar", 16)


@pytest.mark.parametrize("body", OTHERS)
def test_any_other_access_keeps_its_meaning(queue, body):
    check(queue, body, "float", 8)


def test_hundreds_of_early_returns_stay_shallow_enough_to_build(queue):
    returns = (f"if (v == {n}) {{ o[i] = {n % 7}; return; }} v--;" for n in range(300))
    check(queue, f"T v = a[i]; {''.join(returns)} o[i] = 9;", "short", 8)


@pytest.mark.parametrize("body", UNMASKED[:5])
def test_thresholds_on_bytes_are_widened_by_default(body):
    guarded = source(f"if (i >= n) return; {body}", "uchar")
    assert cltrans.transform(guarded, ["widen"], target="cpu").remarks[0].applied


@pytest.mark.parametrize(("element", "width"), [("uchar", 8), ("uchar", 32), ("short", 16)])
def test_inactive_lanes_leave_narrow_elements_as_they_are(queue, element, width):
    body = "if (a[i] > 100) o[i] = b[i]; if (a[i] > 10) p[i] += b[i]; if (i == 32) a[i] = b[i];"
    check(queue, body, element, width)


@pytest.mark.parametrize("options", ["-cl-finite-math-only", "-cl-denorms-are-zero"])
@pytest.mark.parametrize("body", ["if (a[i]) o[i] = 3;", "for (T v = a[i]; v; v /= 2) o[i]++;"])
def test_no_mask_is_taken_for_a_float(queue, body, options):
    """PoCL 7 took one whose last two lanes were active for a NaN."""
    masks = np.unpackbits(np.arange(256, dtype="u1"))
    arrays = [masks * np.uint8(9), masks, 0 * masks, masks]
    pair = Pair(queue, source(body, "uchar"), ["widen:width=8"], [options])
    pair.check("k", masks.shape, [*arrays, np.int32(1)])
    assert "convert_char8(mask)" not in pair.result.source


def test_a_pointer_under_a_mask_is_set_in_every_lane(queue):
    """PoCL 7's compiler crashed on some that were not."""
    body = "for (T v = a[i]; v > 1; v /= 2) { global const T *q = v > 9 ? a : b; o[i] += q[i]; }"
    assert "q[8] = {0};" in cltrans.transform(source(body, "short"), ["widen:width=8"]).source
    check(queue, body, "short", 8)


@pytest.mark.parametrize("width", [2, 4, 32])
def test_a_mask_that_a_loop_keeps_is_tested_without_any_and_all(queue, width):
    """NVIDIA's assembler gave `any` the result of `all` there, and lanes lost their stores."""
    text = """__kernel void k(__global const int *a, __global int *o, int m)
    {
        int i = get_global_id(0), x = a[i] & 255, r = x;
        for (int t = 0; t < (a[0] & 3) + m; t++) {
            if (m == 1) continue;
            for (int u = 0; u < m; u++) {
                if ((x & 1) == 0 && x > 2) o[i] ^= r + 1;
                r = (r + a[u]) & 65535;
            }
        }
    }"""
    passes = [f"widen:width={width}"]
    assert not re.search(
        r"\b(any|all)\(\w", cltrans.transform(text, passes, target="nvidia").source
    )
    a, o = np.random.default_rng(0).integers(0, 999, (2, 64), np.int32)
    target = replace(cltrans.Target.of("nvidia"), driver_faults=Fault.ANY_BESIDE_ALL)
    Pair(queue, text, passes, target=target).check("k", (64,), [a, o, np.int32(3)])

"""The size of the stack, as the host works it out."""

import numpy as np
import pytest
from cltrans.transforms import PoolAllocator
from harness import launch

import cltrans
from cltrans.plan.formula import Launch

DIAMOND = """
float bottom(int n) { float d[n + 1]; d[0] = 1; return d[0]; }
float left(int n) { float b[2 * n]; b[0] = bottom(n); return b[0]; }
float right(int n, int m) { int c[m][3]; c[0][0] = bottom(4 * n); return c[0][0]; }
__kernel void top(__global float *out, int n, int m)
{
    float a[100];
    a[0] = left(n);
    { float e[m]; e[0] = 2; a[1] = e[0]; }
    a[2] = right(n, m);
    out[get_global_id(0)] = a[0] + a[1] + a[2];
}"""


def sizes_of(source, spec="pool:placement=global", **more):
    return cltrans.transform(source, [spec], **more).remarks[0].details


@pytest.mark.parametrize("layout", ["interleaved", "contiguous"])
@pytest.mark.parametrize(("n", "m"), [(10, 1), (1, 50), (1000, 7), (0, 0)])
def test_a_diamond_needs_its_own_arrays_and_its_hungriest_call(layout, n, m):
    result = cltrans.transform(DIAMOND, [PoolAllocator("global", layout)])
    left, right = 8 * n + 4 * (n + 1), 12 * m + 4 * (4 * n + 1)
    by_hand = 400 + max(left, 4 * m, right)
    sizes = result.remarks[0].details
    assert list(sizes) == ["bottom", "left", "right", "top"]
    assert sizes["left"].bytes({"n": n}) == left
    assert sizes["right"].bytes({"n": n, "m": m}) == right
    assert sizes["top"].bytes({"n": n, "m": m}) == by_hand
    _, real = result.plans["top"].choose(Launch((64,), (64,), arguments=(0, n, m)))
    assert real.hidden[:2] == (64 * by_hand, by_hand)


def test_forty_diamonds_deep_is_a_short_sum():
    levels = ["float f0(int n) { float t[n]; t[0] = 1; return t[0]; }"]
    for k in range(1, 41):
        levels += [
            f"float {side}{k}(int n) {{ float t[{length}]; t[0] = f{k - 1}(n); return t[0]; }}"
            for side, length in (("a", "n"), ("b", "30"))
        ]
        levels.append(f"float f{k}(int n) {{ return a{k}(n) + b{k}(n); }}")
    source = "\n".join(levels) + "__kernel void k(__global float *a, int n) { *a = f40(n); }"
    size = sizes_of(source)["k"]
    assert size.bytes({"n": 7}) == 28 + 40 * 120
    assert len(str(size.total)) < 100


KERNEL = """
typedef struct {{ char tag; int2 shape; }} settings;
int padded(int n) {{ return (n + 7) & ~7; }}
int hungry(int n) {{ char own[1000]; own[n] = 3; return own[n]; }}
__kernel void k(__global int *a, int n, uint u, uchar small, settings s)
{{
    {before} {{ char t[{length}]; t[0] = 1; a[1] = t[0]; }}
}}"""


@pytest.mark.parametrize(
    ("before", "length", "expected"),
    [
        ("", "(n - 45) / 2 + 20", 15),  # the quotient rounds towards zero
        ("", "(n - 45) % 7 + 20", 16),
        ("", "u * 1000003u % 97", 4000000000 * 1000003 % 2**32 % 97),
        ("", "(uchar)(n * 10)", 340 % 256),
        ("", "1 << small", 1 << 200 % 32),
        ("", "n > 30 && !u ? 1 : padded(n)", 40),
        ("", "get_local_size(0) * get_num_groups(0) + s.shape.y", 64 + 9),
        ("", "clamp(a[0], 1, n)", 34),
        ("", "a[0] % n + 1", 34),
        ("", "(a[0] & 15) * 2 + get_local_id(0)", 30 + 15),
        ("int m = a[0];", "m < 50 ? m : 50", 50),
        ("int m; m = n + 1; if (a[0]) m = 3;", "m", 35),
        ("for (int i = 1; i <= n; i += 2)", "2 * i", 66),
        ("for (int i = n; i > 0; i /= 2)", "i", 34),
        ("char other[n][2];", "sizeof other", 68 + 68),
        ("if (n < 30)", "n", 0),
        ("if (u > 5) return;", "u - 1", 0),
        ("", "-n", 0),
        ("", "abs(n - 40) + convert_uint(n)", 40),
        ("int i = get_global_id(0);", "n - i", 34),
        ("", "n - a[0] % 8", 41),
        ("int i; for (i = 1; i < n; i++) a[i] = 0; for (i = 0; i < 9; i++)", "i", 8),
        ("for (int i = 0; i < n; i += 2)", "i / 2 + 1", 17),
        ("for (int i = get_global_id(0); i < n; i += get_global_size(0))", "i", 33),
        ("int i; for (i = 0; i < n; i++) a[i] = 0;", "i", 34),
        ("n *= 2;", "n", 68),
        ("int m = a[0]; if (m > n) m = n;", "m", 34),
        ("int m = a[0]; if (m < 50)", "m", 49),
        ("", "(a[0] & 3) * n", 102),
        ("", "clamp(a[0], 0, n) * clamp(a[1], 0, 3) / 2", 51),
        ("", "mad24(n, 3, 1)", 103),
        ("", "n + (int)ceil(10 / 4.0f)", 37),
        ("const float slack = 1.25f;", "n + (int)(slack * 8)", 44),
        ("for (uint i = n; i > 0; i--)", "i", 34),
        ("", "hungry(n) & 7", 1007),
    ],
)
def test_lengths_that_the_host_can_bound(before, length, expected):
    size = sizes_of(KERNEL.format(before=before, length=length))["k"]
    given = {"n": 34, "u": 4000000000, "small": 200, "s": 9 << 96}
    assert size.bytes(given, global_size=(64,), local_size=(16,)) == expected


@pytest.mark.parametrize(
    ("before", "length", "cause"),
    [
        ("", "a[0] + 1", r"a\[0\]"),
        ("", "n - a[0]", r"a\[0\]"),
        ("int i; for (i = 0; a[i]; i++) a[i] = 0;", "i", r"i\+\+"),
        ("n *= a[0];", "n", r"a\[0\]"),
        ("int m = n, *p = &m; *p = a[0];", "m", "m"),
        ("", "(int)(n * 1.5f)", r"\(int\)"),
        ("for (int i = 0; i != n; i++)", "i", r"i\+\+"),
    ],
)
def test_a_length_that_the_host_cannot_bound_is_an_error(before, length, cause):
    source = KERNEL.format(before=before, length=length)
    with pytest.raises(cltrans.SourceError, match=f"'t' depends on {cause}.*stack_bytes"):
        cltrans.transform(source, ["pool"])
    assert sizes_of(source, "pool:stack_bytes=64")["k"].total is None


def test_a_helper_gets_the_bounds_of_its_arguments():
    source = """
    int inner(int n) { char t[n]; t[0] = 1; return t[0]; }
    int outer(int n, int less) { return inner(2 * n - less); }
    __kernel void k(__global int *a, int n) { *a = outer(min(a[1], n), a[2] & 7); }"""
    assert sizes_of(source)["k"].bytes({"n": 30}) == 60


def test_arrays_that_nothing_uses_get_no_room():
    source = """__kernel void k(__global float *y, int n)
    {
        float used[n], forgotten[100 * n], fixed[500], filled[500] = {1}, from_data[(int)y[0]];
        used[0] = y[1];
        y[0] = used[n - 1];
    }"""
    assert sizes_of(source)["k"].bytes({"n": 100}) == 400
    (remark,) = cltrans.transform("__kernel void k() { float fixed[500]; }", ["pool"]).remarks
    assert not remark.applied


def test_lengths_that_change_come_from_floats_or_go_unused(queue):
    source = """
    #define SUM(t, n) for (int j = 0; j < (n); j++) t[j] = i + j; \\
                      for (int j = 0; j < (n); j++) a[i] += t[(n) - 1 - j]
    __constant float SLACK = 1.5f;
    int idle(int n) { int unused[n]; return n; }
    __kernel void changing(__global int *a, int n)
    {
        int i = get_global_id(0), first[n];
        n *= 2;
        int second[n];
        n = a[i];
        SUM(first, sizeof first / 4);
        SUM(second, sizeof second / 4);
        a[i] += first[0];
    }
    __kernel void floats(__global int *a, int n)
    {
        const int count = SLACK > 1 ? 20 * SLACK : 20;
        int i = get_global_id(0), small[(int)(2 * 2.5f)], large[count];
        __local int shared[(int)(SLACK * 2)];
        shared[0] = 0;
        SUM(small, 5);
        SUM(large, sizeof large / 4);
    }
    __kernel void declined(__global int *a, int n)
    {
        int i = get_global_id(0), small[(int)(2 * 2.5f)];
        SUM(small, 5);
    }
    __kernel void unused(__global int *a, int n)
    {
        int i = get_global_id(0), forgotten[n], t[1];
        SUM(t, 1) + idle(0);
    }"""
    program = cltrans.Program(queue.context, source, ["pool"], strict=True).build()
    ids = np.arange(64)
    lengths = {"changing": (7, 14, 1), "floats": (5, 30), "declined": (5,), "unused": (1,)}
    for name, each in lengths.items():
        args = [np.zeros(64, np.int32), np.int32(7)]
        (result,) = launch(queue, getattr(program, name), (64,), args, (8,))
        expected = sum(n * ids + n * (n - 1) // 2 for n in each)
        np.testing.assert_array_equal(result, expected, name)


def test_a_length_in_a_struct_argument(queue):
    source = """
    typedef struct { char tag; int2 shape; } settings;
    __kernel void k(__global int *a, settings s)
    {
        int t[s.shape.y];
        for (int i = 0; i < s.shape.y; i++) t[i] = i + get_global_id(0);
        barrier(CLK_GLOBAL_MEM_FENCE);
        a[get_global_id(0)] = t[s.shape.y - 1] + t[0];
    }"""
    program = cltrans.Program(queue.context, source, ["pool"]).build()
    settings = np.array([1, 0, 2, 300], np.int32).tobytes()
    (result,) = launch(queue, program.k, (64,), [np.zeros(64, np.int32), settings], (32,))
    np.testing.assert_array_equal(result, 299 + 2 * np.arange(64))

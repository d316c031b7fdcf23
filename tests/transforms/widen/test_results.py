"""Widened kernels give the originals' results."""

import numpy as np
import pyopencl as cl
import pytest
import widen_cases
from harness import Pair, launch

i32 = np.int32


@pytest.mark.parametrize("width", [2, 4, 8, 16])
@pytest.mark.parametrize("name", widen_cases.SUITE_ULPS)
def test_suite(queue, name, width):
    widen_cases.check_suite(queue, name, width)


@pytest.mark.parametrize("name", widen_cases.SUITE_ULPS)
def test_suite_as_made_for_a_gpu(queue, name):
    widen_cases.check_suite(queue, name, 4, "nvidia")


SLOW = [
    pytest.param(*each, marks=pytest.mark.slow)
    for each in ((2, None), (8, "cpu"), (32, "gpu"), (64, None))
]


@pytest.mark.parametrize(("width", "target"), [(4, "gpu"), (16, "cpu"), *SLOW])
@pytest.mark.parametrize("path", widen_cases.TRAPS, ids=lambda path: path.stem)
def test_traps(queue, path, width, target):
    widen_cases.check_traps(queue, path, width, target)


GRID = """
__kernel void grid(__global int *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int sizes = get_global_size(0) + 10 * get_global_size(1) + 100 * get_global_size(2);
    int offsets = get_global_offset(0) + get_global_offset(1) + get_global_offset(2);
    out[(z * height + y) * width + x] += x + 3 * y + 7 * z + sizes + offsets + get_work_dim();
}"""


def test_every_grid(queue):
    pair = Pair(queue, GRID, ["widen:width=4"])
    args = [np.zeros(40 * 9 * 5, i32), i32(40), i32(9)]
    pair.check("grid", (37,), args, offset=(2,))
    pair.check("grid", (3, 7), args)
    pair.check("grid", (30, 6, 3), args, offset=(5, 2, 1))
    pair.check("grid", (30, 6, 4), args, local=(5, 3, 2))


def test_two_arguments_may_be_one_buffer(queue):
    source = """
    __kernel void k(__global int *a, __global int *b)
    {
        int i = get_global_id(0);
        a[i] += 1;
        b[i] *= 2;
        a[i] += b[i];
    }"""
    both = np.arange(50, dtype=i32)
    (result,) = Pair(queue, source, ["widen:width=8"]).check("k", (50,), [both, both])
    assert result[3] == 16


def test_ids_past_int_max_run_the_original(queue):
    source = """
    __kernel void k(__global long *out)
    {
        int narrowed = get_global_id(0);
        out[get_global_id(0) - get_global_offset(0)] = narrowed;
    }"""
    kernel = Pair(queue, source, ["widen:width=4"]).program.k
    start = 2**31 - 6
    assert kernel.choose(queue, (12,), None, (), (start,))[0].entry == "k"
    (result,) = launch(queue, kernel, (12,), [np.zeros(12, np.int64)], offset=(start,))
    assert list(result) == list(np.arange(start, start + 12).astype(i32))


def test_required_group_size_is_no_obstacle(queue):
    source = """
    __kernel __attribute__((reqd_work_group_size(8, 1, 1))) __attribute__((vec_type_hint(int)))
    void k(__global int *a) { a[get_global_id(0)] *= 3; }"""
    Pair(queue, source, ["widen:width=4"]).check("k", (24,), [np.arange(24, dtype=i32)], local=(8,))


def test_images_are_read_lane_by_lane(queue):
    source = """
    __kernel void k(__read_only image2d_t image, __global float *out)
    {
        const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        int x = get_global_id(0);
        if (x % 3)
            out[x] = 2 * read_imagef(image, nearest, (int2)(x - 1, 1)).y;
    }"""
    pixels = np.arange(2 * 20 * 4, dtype=np.float32).reshape(2, 20, 4)
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    image = cl.create_image(queue.context, flags, layout, (20, 2), hostbuf=pixels)
    Pair(queue, source, ["widen:width=4"]).check("k", (21,), [image, np.zeros(21, np.float32)])


def test_the_size_of_a_packed_struct_is_not_guessed(queue):
    source = """
    #pragma pack(push, 1)
    struct P { char c; int x; };
    #pragma pack(pop)
    __kernel void k(__global int *a) { int i = get_global_id(0); a[i * (int)(sizeof(struct P) - 7) + 40] = i * a[41]; }"""
    Pair(queue, source, ["widen:width=4"]).check("k", (20,), [np.arange(64, dtype=i32)])


@pytest.mark.parametrize(("length", "value"), [(2048, "a[i]"), (16384, "1")])
def test_large_private_arrays_get_small_groups(queue, length, value):
    source = f"""
    __kernel void k(__global int *a, int n)
    {{
        int i = get_global_id(0), t[{length}];
        for (int k = 0; k <= n; k++)
            t[k * 7] = k + {value};
        a[i] = a[i] * 2 + t[n * 7];
    }}"""
    args = [np.arange(1 << 18, dtype=i32), i32(2)]
    Pair(queue, source, ["widen:width=16"], target="cpu").check("k", (1 << 18,), args, local=(4,))


def test_widening_twice(queue):
    pair = Pair(queue, GRID, ["widen:width=2", "widen:width=4"])
    assert [v.entry for v in pair.result.plans["grid"].variants] == [
        "grid_x2_x4",
        "grid_x2",
        "grid",
    ]
    pair.check("grid", (37, 2), [np.zeros(80, i32), i32(40), i32(2)], offset=(2, 0))


def test_a_helper_keeps_the_contraction_mode_it_was_written_under(queue):
    source = """
    #pragma OPENCL FP_CONTRACT OFF
    float separate(float x) { return x * x - 1.0f; }
    #pragma OPENCL FP_CONTRACT ON
    __kernel void k(__global float *a)
    {
        int i = get_global_id(0);
        a[i] = separate(a[i]);
    }"""
    near_one = 1 + np.arange(64, dtype=np.float32) * np.float32(2**-16)
    pair = Pair(queue, source, ["widen:width=4"])
    pair.check("k", (64,), [near_one])
    assert pair.result.source.index("separate_x4") < pair.result.source.index("FP_CONTRACT ON")


@pytest.mark.parametrize("width", [2, 16])
def test_a_float_added_by_compare_and_swap(queue, width):
    """Not among the traps, since its first read is a race to Oclgrind in the original too."""
    source = """
    __kernel void k(__global const int *a, __global float *sums)
    {
        int i = get_global_id(0);
        volatile __global int *sum = (volatile __global int *)sums + (a[i] & 3);
        int seen = *sum, expected;
        do {
            expected = seen;
            seen = atomic_cmpxchg(sum, expected, as_int(as_float(expected) + a[i]));
        } while (seen != expected);
    }"""
    args = [np.arange(203, dtype=i32), np.zeros(4, np.float32)]
    Pair(queue, source, [f"widen:width={width}"]).check("k", (203,), args)


DEAD_OPERANDS = """
__kernel void k(__global int *out, __global const uchar *in)
{
    int i = get_global_id(0);
    uchar v = in[i];
    bool is_odd = ONE & 1;
    int sum = is_odd + (ONE + 2) + (ONE * 200 >> 1) + (v * (ONE + 2) >> ONE) + v / (ONE + ONE);
    sum += in[i * ONE] + in[i + ONE] + in[i << ONE] + in[get_global_id(ONE - 1)] + in[ONE];
    sum += (ONE - 1 < ONE + 1) + min(ONE + 1, 5) + (short)(ONE * 7) + (int)(0.5f * (ONE + 3));
    for (int j = ONE; j < 3 * ONE; j += ONE)
        sum += in[i + j * ONE];
    switch (ONE + 1) { case 2: sum *= 3; }
    if (ONE & 1)
        out[i * ONE] = sum % (ONE + 100) + (ONE & 2 ? v : -v);
}"""


@pytest.mark.parametrize("target", ["cpu", "gpu"])
@pytest.mark.parametrize(
    "one", ["(1?1:v)", "(0?in[i]:1)", "(1||v)", "(!(0&&v))", "((int)sizeof(v))"]
)
def test_constants_whose_dead_operands_vary(queue, one, target):
    pair = Pair(queue, DEAD_OPERANDS, ["widen:width=4"], ["-w", f"-DONE={one}"], target)
    pair.check("k", (37,), [np.zeros(37, i32), np.arange(0, 240, 3).astype(np.uint8)])

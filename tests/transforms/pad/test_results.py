"""Padded kernels give their originals' results."""

import numpy as np
import pad_cases
import pyopencl as cl
import pytest
from harness import assert_clean, launch

import cltrans

i32 = np.int32
SPECS = ["pad", "pad:method=skew", "pad:method=swizzle"]


@pytest.mark.parametrize("source", [pad_cases.SOURCE, pad_cases.STRAYING], ids=["all", "straying"])
def test_each_kernel_is_fixed_or_declined_as_expected(queue, source):
    remarks = pad_cases.check_kernels(queue, "pad", source)
    for name, (kind, word) in pad_cases.expectations(source).items():
        assert remarks[name].applied == (kind == "FIXED"), remarks[name]
        assert {"padding": "padded", "skew": "skewed"}.get(word, word) in remarks[name].message


@pytest.mark.parametrize(
    "spec",
    [
        *SPECS[1:],
        "pad:local_size=7x3,banks=8",
        pytest.param("pad:method=padding", marks=pytest.mark.slow),
    ],
)
@pytest.mark.thorough
def test_any_layout_and_any_guess_give_the_same_results(queue, spec):
    assert sum(r.applied for r in pad_cases.check_kernels(queue, spec).values()) >= 8


@pytest.mark.parametrize("method", ["padding", "swizzle"])
def test_a_given_method_keeps_subscripts_that_leave_their_rows(queue, method):
    pad_cases.check_kernels(queue, f"pad:method={method}", pad_cases.STRAYING)


@pytest.mark.parametrize("spec", SPECS)
def test_the_suite(queue, spec):
    pad_cases.check_suite(queue, spec)


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("cases", ["kernels", pytest.param("suite", marks=pytest.mark.slow)])
@pytest.mark.thorough
def test_clean_under_oclgrind(tool, cases, spec):
    assert_clean(tool("oclgrind"), pad_cases.__file__, cases, spec, options="-cl-opt-disable")


def same_results(queue, source, passes, args, grid=(32, 8)):
    program = cltrans.Program(queue.context, source, passes, target="nvidia").build()
    original = cl.Program(queue.context, source).build()
    expected = launch(queue, cl.Kernel(original, "k"), grid, args, (32, 8))
    np.testing.assert_array_equal(launch(queue, program.k, grid, args, (32, 8))[0], expected[0])
    return program


SHIFTED = """
__kernel {attribute} void k(__global int *a)
{{
    __local int tile[34][32];
    int x = get_local_id(0), y = get_local_id(1), lid = y * get_local_size(0) + x;
    for (int i = lid; i < 34 * 32; i += get_local_size(0) * get_local_size(1))
        tile[i >> 5 & 63][i & 31] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[lid] = tile[x + 1][0] + tile[x + 1][1] + tile[x + 1][{column}];
}}
{caller}"""


@pytest.mark.parametrize("spec", ["pad", "pad:method=swizzle"])
def test_a_group_in_which_a_subscript_may_leave_its_row_runs_the_original(queue, spec):
    source = SHIFTED.format(attribute="", column="y + 20", caller="")
    program = cltrans.Program(queue.context, source, [spec], target="nvidia").build()
    assert "at most 12 in dimension 1" in program.result.remarks[0].message
    original, args = cl.Program(queue.context, source).build(), [np.zeros(512, i32)]
    for group, entry in ((32, 12), "k_padded"), ((32, 13), "k"), (None, "k"):
        grid = group or (32, 16)
        chosen = program.k.choose(queue, grid, group, args).variant
        assert chosen.entry.removesuffix("_phased") == entry
        if group:
            expected = launch(queue, cl.Kernel(original, "k"), grid, args, group)
            np.testing.assert_array_equal(launch(queue, program.k, grid, args, group), expected)


def test_a_smaller_group_than_the_assumed_one_keeps_its_results(queue):
    source = SHIFTED.format(attribute="", column="(int)get_local_size(1) - 16", caller="")
    program = same_results(queue, source, ["pad:local_size=32x16"], [np.zeros(256, i32)])
    assert program.result.remarks[0].applied


def test_a_required_group_does_not_bind_a_kernel_that_calls_this_one():
    source = SHIFTED.format(
        attribute="__attribute__((reqd_work_group_size(32, 8, 1)))",
        column="y + 20",
        caller="__kernel void outer(__global int *a) { k(a); }",
    )
    result = cltrans.transform(source, ["pad"], target="nvidia")
    assert [each.entry for each in result.plans["k"].variants] == ["k_padded", "k"]
    assert source[: source.index("__kernel void outer")] in result.source


FULL = """
__kernel void k(__global int *a{parameter})
{{
    {declaration}
    int x = get_local_id(0), y = get_local_id(1);
    for (int row = y; row < 96; row += 8)
        for (int column = x; column < 128; column += 32)
            {written} = a[row * 128 + column];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (int column = y; column < 128; column += 8)
        for (int row = x; row < 96; row += 32)
            a[column * 96 + row] = {written};
}}"""


@pytest.mark.parametrize(
    ("declaration", "written"),
    [
        ("__local int tile[96][128];", "tile[row][column]"),
        ("__local int tile[96 * 128];", "tile[row * 128 + column]"),
    ],
)
def test_a_tile_that_fills_local_memory_is_fixed_without_growing(queue, declaration, written):
    source = FULL.format(parameter="", declaration=declaration, written=written)
    result = same_results(queue, source, ["pad"], [np.arange(96 * 128, dtype=i32)]).result
    assert declaration in result.source
    assert "swizzled" in result.remarks[0].message
    assert [(each.before, each.after) for each in result.remarks[0].details.accesses] == [
        (1, 1),
        (32, 1),
    ]


def test_a_block_from_the_host_grows_only_while_it_fits(queue):
    source = """
    __kernel void k(__global int *a, __local int *tile, int width)
    {
        int x = get_local_id(0), y = get_local_id(1);
        tile[x * width + y] = a[y * 32 + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[y * 32 + x] = tile[(31 - x) * width + y];
    }"""
    nearly_all = queue.device.local_mem_size - 256
    for size, width, entry in ((4096, 32, "k_padded"), (nearly_all, 32, "k"), (4224, 33, "k")):
        args = [np.arange(256, dtype=i32), cl.LocalMemory(size), i32(width)]
        variant, real = same_results(queue, source, ["pad"], args).k.choose(
            queue, (32, 8), (32, 8), args
        )
        assert variant.entry.removesuffix("_phased") == entry
        assert real is None or real.arguments[1] == 4096 + 31 * 4


@pytest.mark.parametrize(
    "passes", [["pad", "pool"], ["pool", "pad"], ["pool:placement=global", "pad"]]
)
@pytest.mark.parametrize("is_given", [False, True])
def test_with_the_pool(queue, passes, is_given):
    source = f"""
    __kernel void k(__global int *a{", __local int *tile" * is_given})
    {{
        {"__local int tile[1024];" * (not is_given)}
        int own[20], x = get_local_id(0), y = get_local_id(1), i = y * get_global_size(0) + get_global_id(0);
        own[i % 20] = tile[x * 32 + y] = a[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = tile[(31 - x) * 32 + y] + own[i % 20];
    }}"""
    args = [np.arange(1024, dtype=i32), *[cl.LocalMemory(4096)] * is_given]
    program = same_results(queue, source, passes, args, (128, 8))
    assert [remark.applied for remark in program.result.remarks] == [True, True]
    variants = program.result.plans["k"].variants
    assert program.k.choose(queue, (128, 8), (32, 8), args)[0] is variants[0]


@pytest.mark.parametrize("passes", [["pad", "pool"], ["pool", "pad"]])
@pytest.mark.parametrize("n", [20, 2000])
def test_with_a_run_time_size_every_entry_gets_both_passes(queue, passes, n):
    source = """
    __kernel void k(__global int *a, __local int *tile, int n)
    {
        int own[n], x = get_local_id(0);
        own[x % n] = tile[x * 32] = a[x];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[x] = tile[(31 - x) * 32] + own[x % n];
    }"""
    kernel = cltrans.Program(queue.context, source, passes, target="nvidia").build().k
    args = [np.arange(32, dtype=i32), cl.LocalMemory(4096), i32(n)]
    words = set(kernel.choose(queue, (32,), (32,), args)[0].entry.split("_")) - {"phased"}
    assert words == {"k", "padded", "local" if n == 20 else "global"}
    assert (launch(queue, kernel, (32,), args, (32,))[0] == 31).all()

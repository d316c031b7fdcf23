"""Padded kernels give their originals' results."""

import numpy as np
import pad_cases
import pyopencl as cl
import pytest
from harness import assert_clean, launch

import cltrans

i32 = np.int32
SPECS = ["pad", "pad:method=skew", "pad:method=swizzle"]


def test_each_kernel_is_fixed_or_declined_as_expected(queue):
    remarks = pad_cases.check_kernels(queue, "pad")
    for name, (kind, word) in pad_cases.EXPECTED.items():
        assert remarks[name].applied == (kind == "FIXED"), remarks[name]
        assert {"padding": "padded", "skew": "skewed"}.get(word, word) in remarks[name].message


@pytest.mark.parametrize("spec", [*SPECS[1:], "pad:method=padding", "pad:local_size=7x3,banks=8"])
def test_any_layout_and_any_guess_give_the_same_results(queue, spec):
    assert sum(r.applied for r in pad_cases.check_kernels(queue, spec).values()) >= 8


@pytest.mark.parametrize("spec", SPECS)
def test_the_suite(queue, spec):
    pad_cases.check_suite(queue, spec)


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("cases", ["kernels", "suite"])
def test_clean_under_oclgrind(tool, cases, spec):
    assert_clean(tool("oclgrind"), pad_cases.__file__, cases, spec, options="-cl-opt-disable")


def same_results(queue, source, passes, args, grid=(32, 8)):
    program = cltrans.Program(queue.context, source, passes, target="nvidia").build()
    original = cl.Program(queue.context, source).build()
    expected = launch(queue, cl.Kernel(original, "k"), grid, args, (32, 8))
    np.testing.assert_array_equal(launch(queue, program.k, grid, args, (32, 8))[0], expected[0])
    return program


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
        assert variant.entry == entry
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
    words = set(kernel.choose(queue, (32,), (32,), args)[0].entry.split("_"))
    assert words == {"k", "padded", "local" if n == 20 else "global"}
    assert (launch(queue, kernel, (32,), args, (32,))[0] == 31).all()

"""Pooled kernels give their originals' results."""

from pathlib import Path

import numpy as np
import pool_cases
import pytest
from harness import Pair, assert_clean, launch

import cltrans

i32, f32 = np.int32, np.float32
SUITE = Path(__file__).parents[3] / "benchmarks" / "kernels"
PLACES = [
    f"placement={placement},layout={layout}"
    for placement in ("global", "local")
    for layout in ("interleaved", "contiguous")
]
each_trap = pytest.mark.parametrize("path", pool_cases.TRAPS, ids=lambda path: path.stem)
each_place = pytest.mark.parametrize(
    "place", [PLACES[0], PLACES[3], *(pytest.param(p, marks=pytest.mark.slow) for p in PLACES[1:3])]
)


@each_trap
@each_place
def test_run_time_sizes_in_every_place(queue, path, place):
    spec = f"pool:{place},max_bytes=100000"
    launches = pool_cases.check_traps(queue, path, spec, "nvidia", run_time=True)
    assert {placement for placement, _ in launches} == {"local" if "local" in place else "global"}


@each_trap
@pytest.mark.parametrize("target", [pytest.param("cpu", marks=pytest.mark.slow), "gpu"])
def test_fixed_sizes_with_the_targets_choices(queue, path, target):
    pool_cases.check_traps(queue, path, "pool", target, run_time=False)


@pytest.mark.parametrize("target", ["cpu", "gpu"])
def test_groups_that_loop_give_every_work_item_function_its_value(queue, target):
    grids = [pool_cases.FLAT, pool_cases.SOLID, ((16, 10), (2, 5), (7, 0))]
    path = next(path for path in pool_cases.TRAPS if path.stem == "groups")
    spec = "pool:placement=global,max_bytes=13000"
    launches = pool_cases.check_traps(queue, path, spec, target, True, grids)
    assert all(looped for _, looped in launches)


@each_trap
@each_place
@pytest.mark.thorough
def test_clean_under_oclgrind(tool, path, place):
    words = path, f"{place},max_bytes=100000", "gpu"
    assert_clean(tool("oclgrind"), pool_cases.__file__, *words, options="-cl-opt-disable")


@pytest.mark.parametrize("options", ["max_bytes=13000", "placement=local,layout=contiguous"])
def test_an_overflow_is_an_error_and_the_next_launch_works(queue, options):
    pool_cases.check_overflow(queue, options, "gpu" if "local" in options else None)


@pytest.mark.parametrize("options", [f"{PLACES[0]},max_bytes=13000", PLACES[3]])
def test_an_overflow_writes_nothing_out_of_bounds_and_strands_nobody(tool, options):
    words = "overflow", options, "gpu"
    assert_clean(tool("oclgrind"), pool_cases.__file__, *words, options="-cl-opt-disable")


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("local", [None, (4,)])
def test_the_suite(queue, place, local):
    rng = np.random.default_rng(1)
    count, length = 1003, 19
    words, query = (rng.integers(0, 4, n, dtype=np.uint8) for n in (count * length, length))
    field, r = rng.random(count * length, dtype=f32), rng.random(count, dtype=f32)
    for name, macro, args in (
        ("edit_distance", "MAX_LEN=len", [words, query, np.zeros(count, i32)]),
        ("tridiagonal", "MAX_LEVELS=levels", [field, r]),
    ):
        args, source = [*args, i32(length), i32(count)], (SUITE / f"{name}.cl").read_text()
        pair = Pair(queue, source, [f"pool:{place}"], f"-D{macro.split('=')[0]}=32")
        expected = pair.check(name, (1004,), args, local=local)
        sized = cltrans.Program(queue.context, source, [f"pool:{place}"]).build(f"-D{macro}")
        actual = launch(queue, getattr(sized, name), (1004,), args, local)
        for want, got in zip(expected, actual, strict=True):
            np.testing.assert_array_equal(got, want)


def test_an_array_that_overflows_the_stack_of_pocl(queue):
    source = """
    __kernel void k(__global float *a)
    {
        float t[16384];
        __local float shared[256];
        int i = get_global_id(0), lid = get_local_id(0);
        for (int j = 0; j < 16384; j++)
            t[j] = a[i] + j;
        shared[lid] = t[i * 7];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = shared[255 - lid] + t[16383 - i];
    }"""
    program = cltrans.Program(queue.context, source, ["pool"]).build()
    ids = np.arange(1024)
    (result,) = launch(queue, program.k, (1024,), [ids.astype(f32)], (256,))
    np.testing.assert_array_equal(result, (8 * ids).reshape(4, 256)[:, ::-1].ravel() + 16383)


def test_the_widest_alignment(queue):
    source = """
    __kernel void k(__global ulong *a, __local char *odd)
    {
        char before[67];
        long16 wide[2];
        int i = get_global_id(0);
        odd[0] = before[i % 67] = 0;
        a[i] = (size_t)wide % 128 + ((size_t)before & 0) + before[i % 67];
    }"""
    for placement in ("global", "local"):
        pair = Pair(queue, source, [f"pool:placement={placement}"])
        args = [np.ones(8, np.uint64), pool_cases.cl.LocalMemory(3)]
        assert not pair.check("k", (8,), args, local=(4,))[0].any()


def test_the_linear_ids_of_opencl_2(queue):
    source = """
    __kernel void k(__global int *a)
    {
        int t[40];
        t[get_local_linear_id()] = get_global_linear_id();
        a[get_global_linear_id()] = t[get_local_linear_id()] * 100 + get_local_linear_id();
    }"""
    if "NVIDIA" in queue.device.platform.name:
        pytest.skip("NVIDIA's compiler is for OpenCL C 1.2")
    pair = Pair(queue, source, ["pool:placement=global,max_bytes=6000"], "-cl-std=CL3.0")
    pair.check("k", (12, 4, 6), [np.zeros(288, i32)], local=(4, 2, 2), offset=(3, 1, 5))


def test_a_kernel_that_sees_its_group_keeps_the_drivers_choice_of_it(queue):
    source = """
    __kernel void k(__global int *a, int n)
    {
        int t[LEN];
        t[n - 1] = get_group_id(0) * get_local_size(0) + get_local_id(0);
        a[get_global_id(0)] = t[n - 1];
    }"""
    for length, entry in (("40", "k"), ("n", "k_global")):
        program = cltrans.Program(queue.context, source, ["pool:placement=global"])
        kernel, args = program.build(f"-DLEN={length}").k, [np.zeros(1000, i32), i32(40)]
        assert kernel.choose(queue, (1000,), None, args)[0].entry == entry
        np.testing.assert_array_equal(launch(queue, kernel, (1000,), args)[0], np.arange(1000))


@pytest.mark.parametrize("passes", [["widen:width=4", "pool"], ["pool", "pool:min_bytes=0"]])
def test_after_another_pass(queue, passes):
    source = """
    __kernel void k(__global int *a, int n)
    {
        int i = get_global_id(0), large[40], small[2] = {i, 1};
        for (int j = 0; j < n; j++)
            large[j] = a[i] * j + small[j & 1]++;
        a[i] += large[i % max(n, 1)];
    }"""
    pair = Pair(queue, source, passes, target="cpu")
    assert [remark.applied for remark in pair.result.remarks] == [True, True]
    pair.check("k", (1003,), [np.arange(1010, dtype=i32), i32(40)], local=(17,), offset=(5,))


def test_a_member_of_a_struct_that_the_kernel_defines_is_no_array_of_its_own(queue):
    source = """__kernel void k(__global int *a) {
        int t[40], i = get_global_id(0);
        again: t[i] = a[i]++;
        struct { int y[30]; } s = {{1, 2}};
        if (t[i] < 2) goto again;
        a[i] += s.y[i];
    }"""
    pair = Pair(queue, source, ["pool"])
    pair.check("k", (4,), [np.zeros(4, np.int32)])
    assert "160 bytes" in pair.result.remarks[0].message

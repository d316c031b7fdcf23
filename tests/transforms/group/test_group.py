import numpy as np
import pyopencl as cl
import pytest
import reorder_cases
from harness import Pair

import cltrans

SOURCE = "__kernel void k(__global int *a) { int x = get_global_id(0), y = get_global_id(1); a[y * 64 + x] += x * y; }"


@pytest.mark.parametrize(
    "passes",
    [["group:size=4x2"], ["widen:width=4", "group:size=4x2"], ["group:size=4x2", "widen:width=4"]],
)
def test_results_stay_the_same(queue, passes):
    Pair(queue, SOURCE, passes).check(
        "k", (48, 6), [np.ones(64 * 8, np.int32)], local=(1, 3), offset=(3, 1)
    )


def test_a_grid_that_it_does_not_divide_keeps_its_own_groups(queue):
    program = cltrans.Program(queue.context, SOURCE, ["group:size=4x2"]).build()
    assert program.k.choose(queue, (8, 4), None, ()).real.local_size == (4, 2)
    assert [program.k.choose(queue, grid, None, ()).real for grid in ((8, 3), (8,))] == [None, None]
    assert [kernel.function_name for kernel in program.all_kernels()] == ["k"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("x * y", "get_local_id(0)", "depends on its work-groups"),
        ("x * y;", "1; barrier(CLK_GLOBAL_MEM_FENCE);", "depends on its work-groups"),
        ("__kernel", "__kernel __attribute__((reqd_work_group_size(1, 1, 1)))", "of its own"),
        ("x * y;", "1; while (atomic_xchg(a, 1));", "may wait"),
        ("x * y;", "1; again: if (!atomic_add(a, 0)) goto again;", "may wait"),
        ("int *a", "volatile int *a", "volatile"),
        ("x * y;", "1; int t[x];", "run pool first"),
    ],
)
def test_a_kernel_that_could_tell_is_left_alone(old, new, reason):
    result = cltrans.transform(SOURCE.replace(old, new), ["group:size=8"])
    assert reason in result.remarks[0].message
    assert len(result.plans["k"].variants) == 1


def test_other_macros_that_would_let_it_tell_are_refused(queue):
    source = SOURCE.replace("x * y", "WHAT")
    result = cltrans.transform(source, ["group:size=8"], options="-DWHAT=x")
    assert result.plans["k"].variants[0].entry == "k_grouped"
    cl.Program(queue.context, source).build(other := "-DWHAT=get_local_id(0)")
    with pytest.raises(cl.RuntimeError, match="BUILD_PROGRAM_FAILURE"):
        cl.Program(queue.context, result.source).build(other)


def test_a_cpus_stack_must_hold_the_group():
    source = SOURCE.replace("x * y;", "1; int t[16384];")
    small, large = (cltrans.transform(source, [f"group:size={n}"], target="cpu") for n in (4, 256))
    assert (small.remarks[0].applied, "overflow" in large.remarks[0].message) == (True, True)


def test_each_call_of_a_helper_takes_its_own_room():
    helper = "int f(int x) { int t[240]; t[x % 240] = x; return t[x % 240]; }\n"
    calls = helper + SOURCE.replace("x * y", " + ".join(["f(x)"] * 16))
    assert (
        "overflow" in cltrans.transform(calls, "group:size=1024", target="cpu").remarks[0].message
    )
    loop = helper + SOURCE.replace("x * y;", "0; for (int n = 0; n < 16; n++) a[x] += f(n);")
    remarks = cltrans.transform(loop, ["group:size=1024", "unroll"], target="cpu").remarks
    assert [each.applied for each in remarks] == [True, False]


def test_a_parameter_may_have_the_kernels_name(queue):
    source = SOURCE.replace("*a)", "*a, int k)").replace("x * y", "k")
    Pair(queue, source, ["group:size=4"]).check("k", (8,), [np.ones(8, np.int32), np.int32(3)])


def test_groups_of_its_own_choice_change_no_result(queue):
    reorder_cases.check_grids(queue, "group:force=true")


@pytest.mark.parametrize(
    ("grid", "local", "is_replaced"),
    [
        ((4096, 4096), (32, 8), False),
        ((4096, 4096), None, False),
        ((4096, 4096), (1, 1), True),
        ((4096, 4096), (2, 128), True),
        ((4099, 64), None, True),
        ((1000, 640), None, False),
    ],
)
def test_only_poor_groups_are_replaced(queue, grid, local, is_replaced):
    program = cltrans.Program(queue.context, SOURCE, ["group"], target="gpu").build()
    assert (program.k.choose(queue, grid, local, ()).variant.entry != "k") == is_replaced


@pytest.mark.parametrize(("row", "group"), [(10, (10, 16)), (56, (56, 4)), (4099, (32, 8))])
def test_a_short_row_stays_whole(queue, row, group):
    program = cltrans.Program(queue.context, SOURCE, ["group"], target="gpu").build()
    assert program.k.choose(queue, (row, 65536), None, ()).real.local_size[:2] == group


@pytest.mark.parametrize(("test", "width"), [("", 8), ("if (p[i * n + t] > 0)", 32)])
def test_rows_that_branch_as_one_stay_together(test, width):
    source = f"""kernel void k(global float *p, global float *q, global float *o, int n) {{
        int j = get_global_id(0), i = get_global_id(1); float s = 0;
        for (int t = 0; t < n; t++) {test} s += sqrt(q[j * n + t]);
        o[i * n + j] = s; }}"""
    (remark,) = cltrans.transform(source, ["group"], target="nvidia").remarks
    assert f"groups {width} wide" in remark.message

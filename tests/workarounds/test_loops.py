"""PoCL 7 puts barriers in loops that a group runs alike, and gets what follows them wrong."""

from dataclasses import replace

import numpy as np
import pytest
from harness import Pair

import cltrans
from cltrans.pipeline import for_any_driver
from cltrans.target.faults import Fault, possible_faults

SOURCE = """#define ROW ((int)get_global_id(0) * 37)
void count(__global int *sums, __global int *counts, __global const int *a, int n)
{
    for (int k = 0; k < n; k++) sums[ROW + 5] += sums[ROW + k];
}
__kernel void k(__global int *sums, __global int *counts, __global const int *a, int n)
{
    int i = get_global_id(0);
    BODY
}"""
LOOP = "for (int k = 0; k < n; k++) { counts[ROW] += a[k]; counts[ROW + (a[ROW + k] & 3)] ^= 21; }"
TEST = "if (get_local_id(0) >= get_local_size(0))"


def on_pocl(version):
    faults = possible_faults(False, "Portable Computing Language", version)
    return replace(cltrans.Target.of("cpu"), driver_faults=faults)


def unrolled(body, target="cpu"):
    result = cltrans.transform(SOURCE.replace("BODY", body), ["unroll:factor=2"], target=target)
    assert any(each.applied for each in result.remarks)
    return result


@pytest.mark.parametrize("local", [1, 6])
def test_new_loops_after_an_old_one_run_once_in_each_work_item(queue, local):
    source = SOURCE.replace("BODY", "count(sums, counts, a, n);" + LOOP)
    pair = Pair(queue, source, ["promote:ahead=4,force=true"], target="cpu")
    arrays = np.random.default_rng(0).integers(-20, 21, (3, 6 * 37), np.int32)
    pair.check("k", (6,), [*arrays, np.int32(37)], local=(local,))


@pytest.mark.parametrize(
    ("body", "is_cured"),
    [
        (LOOP, True),
        ("count(sums, counts, a, n);", True),
        ("if (n > 3) return;" + LOOP, True),
        ("if (i < n) sums[i] = 0;" + LOOP, True),
        ("i = n; if (i > 3) return;" + LOOP, True),
        ("if (i >= n) return;" + LOOP, False),
        ("if (i < n)" + LOOP + "else count(sums, counts, a, n);", False),
        (LOOP + "barrier(CLK_GLOBAL_MEM_FENCE);", False),
    ],
)
def test_a_kernel_with_a_test_of_its_own_needs_none(body, is_cured):
    only = replace(cltrans.Target.of("cpu"), driver_faults=Fault.UNIFORM_LOOPS)
    assert (TEST in unrolled(body, only).source) == is_cured


def test_older_versions_get_it_only_in_a_header():
    assert TEST in unrolled(LOOP, on_pocl((7, 1))).source
    result = unrolled(LOOP, on_pocl((6, 0)))
    source, work = for_any_driver(result)
    assert (TEST in result.source, TEST in source, work.unfit_for) == (False, True, {})

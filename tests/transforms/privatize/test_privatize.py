import numpy as np
import privatize_cases
import pyopencl as cl
import pytest
from harness import assert_clean
from privatize_cases import arguments

import cltrans

HISTOGRAM = """
__kernel void k(__global const int *a, __global int *bins) {
    int i = get_global_id(0);
    atomic_inc(bins + a[i]);
}"""


@pytest.mark.parametrize("target", ["gpu", "cpu"])
def test_traps_give_the_same_bits(queue, target):
    pair = privatize_cases.check_traps(queue, target)
    # Each further row would count again, though the kernel never asks for it.
    pair.check("beside_one_that_stays", (8, 3), arguments(), falls_back=True)
    a, _, *rest = arguments()
    pair.check("beside_one_that_stays", (1,), [a, a, *rest], falls_back=True)


def test_traps_are_clean_under_oclgrind(tool):
    assert_clean(tool("oclgrind"), privatize_cases.__file__, options="-cl-opt-disable")


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ("bins[i] = 1;", "it has no atomics"),
        ("i = atomic_inc(bins);", "the old value is used"),
        ("if (atomic_inc(bins)) return;", "the old value is used"),
        ("if (bins[0] < 9) atomic_inc(bins);", "also reads"),
        ("atomic_xchg(bins, i);", "exchanges"),
        ("atomic_inc(bins + a[i]); atomic_max(bins, i);", "may meet"),
        ("atomic_inc(bins); atomic_max(bins, i);", "may meet"),
        ("atomic_inc((__global uint *)bins);", "no buffer of int or uint"),
        ("atomic_inc(bins); mem_fence(CLK_GLOBAL_MEM_FENCE);", "fence"),
        ("atomic_inc(i % 2 ? bins : (__global int *)a);", "cannot be traced"),
        ("if (a[i] > 9) atomic_inc(bins); ((__global int *)a)[i] = 0;", "rare events"),
        ("atomic_inc(bins + get_local_id(0));", "work-groups"),
        (
            "float v = a[i]; for (int j = 0; j < 999; j++) v = sin(v); atomic_add(bins, (int)v);",
            "a small part of its work",
        ),
    ],
)
def test_it_says_why_not(new, reason):
    source = HISTOGRAM.replace("atomic_inc(bins + a[i]);", new)
    (remark,) = cltrans.transform(source, ["privatize"]).remarks
    assert (remark.applied, reason in remark.message) == (False, True), remark


@pytest.mark.parametrize(
    ("items", "bins", "is_taken"),
    [(1 << 22, 256, True), (4096, 256, False), (1 << 30, 9000, False)],
)
def test_it_waits_for_many_work_items_and_few_bins(queue, items, bins, is_taken):
    program = cltrans.Program(queue.context, HISTOGRAM, ["privatize"], target="gpu").build()
    args = [cl.Buffer(queue.context, 0, size * np.int32().nbytes) for size in (1, bins)]
    assert (program.k.choose(queue, (items,), None, args).variant.entry != "k") == is_taken


def test_a_count_that_may_be_rare_is_gathered_on_a_gpu_only():
    source = HISTOGRAM.replace("atomic_inc(bins + a[i]);", "if (a[i] == 255) atomic_inc(bins);")
    results = (cltrans.transform(source, ["privatize"], target=each) for each in ("gpu", "cpu"))
    assert [each.remarks[0].applied for each in results] == [True, False]

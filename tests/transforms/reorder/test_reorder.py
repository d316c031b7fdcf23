import numpy as np
import pytest
import reorder_cases
from harness import Pair, assert_clean
from reorder_cases import arguments

import cltrans

ROWS_FIRST = """
__kernel void k(__global const float *a, __global float *b, int n) {
    int row = get_global_id(0), col = get_global_id(1);
    b[row * n + col] = 2 * a[row * n + col];
}"""


def remark_on(source, target="gpu"):
    return cltrans.transform(source, ["reorder"], target=target).remarks[0]


def test_every_work_item_function_keeps_its_answer(queue):
    pair = reorder_cases.check_grids(queue, "reorder:force=true")
    pair.check("two_digits", (50,), arguments(), offset=(3,), falls_back=True)
    pair.check("two_digits", (50,), arguments(rows=60), falls_back=True)


def test_it_is_clean_under_oclgrind(tool):
    assert_clean(tool("oclgrind"), reorder_cases.__file__)


@pytest.mark.parametrize("target", ["gpu", "cpu"])
def test_it_turns_a_grid_that_walks_down_columns(target):
    remark = remark_on(ROWS_FIRST, target)
    assert (remark.applied, remark.location.line) == (True, 4)
    assert "in the order 1, 0" in remark.message


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("row * n + col", "col * n + row", "already walks along memory"),
        ("a[row * n + col]", "a[col * n + row]", "already walks along memory"),
        ("get_global_id(1)", "0", "one dimension"),
        ("2 *", "get_local_id(1) *", "depends on its work-groups"),
        ("__kernel", "__kernel __attribute__((reqd_work_group_size(8, 2, 1)))", "of its own"),
    ],
)
def test_it_says_why_not(old, new, reason):
    remark = remark_on(ROWS_FIRST.replace(old, new))
    assert (remark.applied, reason in remark.message) == (False, True), remark


def test_short_rows_keep_their_order(queue):
    pair, a = Pair(queue, ROWS_FIRST, ["reorder"]), np.arange(1024, dtype=np.float32)
    pair.check("k", (32, 32), [a, a * 0, np.int32(32)])
    pair.check("k", (256, 4), [a, a * 0, np.int32(4)], falls_back=True)


def test_widen_follows_the_new_order(queue):
    pair = Pair(queue, ROWS_FIRST, ["reorder", "widen:width=4"])
    assert "vload4" in pair.result.source
    a = np.arange(1024, dtype=np.float32)
    pair.check("k", (9, 30), [a, a * 0, np.int32(33)], offset=(2, 1))


CONTIGUOUS_BESIDE = """
__kernel void k(__global const float *a, __global const float *t, __global float *o, int h, int n) {
    int r = get_global_id(0), c = get_global_id(1);
    float v = a[c * h + r];
    OTHER;
    o[c * h + r] = v;
}"""


@pytest.mark.parametrize("element", ["t[r * n + k]", "t[((r & 63) * n + k) * 64 + c % 64]"])
def test_only_a_long_loop_outweighs_what_was_contiguous(queue, element):
    source = CONTIGUOUS_BESIDE.replace("OTHER", f"for (int k = 0; k < n; k++) v += {element}")
    kernel = cltrans.Program(queue.context, source, ["reorder"], target="cpu").build().k
    launches = ([None, None, None, np.int32(64), np.int32(n)] for n in (2, 64))
    entries = [kernel.choose(queue, (64, 64), None, args).variant.entry for args in launches]
    assert entries == ["k", "k_reordered"]


def test_a_branch_on_data_does_not_outweigh_it():
    loads = " + ".join(f"t[(r + {n}) * n + c]" for n in range(6))
    remark = remark_on(CONTIGUOUS_BESIDE.replace("OTHER", f"if (v > 9) v = {loads}"), "cpu")
    assert (remark.applied, "would scatter" in remark.message) == (False, True)


def test_a_mask_alone_is_no_reason_to_split_a_grid():
    source = "kernel void k(global int *a) { int i = get_global_id(0); a[i] = a[i & 8191]; }"
    assert "shifts and masks" in remark_on(source).message


def test_helpers_that_are_written_in_twice_keep_their_names_apart():
    source = """int low(int id) { int part = id & 15; return part; }
        void item(global int *a) {
            int part = get_group_id(0) * get_local_size(0) + get_local_id(0);
            a[low(part) * 999 + part / 16] = part; }
        kernel void k(global int *a) { int part = 0; item(a + part); }"""
    (remark,) = cltrans.transform(source, ["reorder:force=true"], target="gpu").remarks
    assert remark.applied, remark

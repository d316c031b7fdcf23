"""NVIDIA can lose the address of a `__constant` array in a program with `__constant` arguments."""

import pytest

import cltrans

SOURCE = """
__constant short table[4] = {3, -1, 400, 7};
__kernel void other(__global int *a, SPACE int *b) { a[0] = b[0]; }
__kernel void k(__global int *a) { a[get_global_id(0)] += table[INDEX]; }"""


@pytest.mark.parametrize(
    ("space", "index", "target", "is_changed"),
    [
        ("__constant", "a[0] & 3", "nvidia", False),
        ("__constant", "2", "nvidia", True),
        ("__global const", "a[0] & 3", "nvidia", True),
        ("__constant", "a[0] & 3", "cpu", True),
    ],
)
def test_the_original_runs_where_the_fault_could_show(space, index, target, is_changed):
    source = SOURCE.replace("SPACE", space).replace("INDEX", index)
    result = cltrans.transform(source, {"k": "widen:width=4"}, target=target)
    (remark,) = result.remarks
    assert (remark.applied, result.source != source) == (is_changed, is_changed)
    assert is_changed or "make those __global const" in remark.message

import numpy as np
import pytest
from cltrans_specialize import Specialize

import cltrans
from cltrans.testing import check_pass

SOURCE = """
__kernel void sum(__global const int *in, __global int *out, int taps)
{
    int i = get_global_id(0);
    for (int k = 0; k < abs(taps); k++)
        out[i] += in[i + k] / taps;
}
"""


@pytest.mark.parametrize("taps", [5, -3])
def test_results_stay_the_same(taps):
    args = [np.arange(100, dtype=np.int32), np.zeros(64, np.int32), taps]
    check_pass([Specialize("taps", taps), "unroll"], SOURCE, "sum", global_size=(64,), args=args)


def test_another_value_runs_the_original():
    args = [np.arange(100, dtype=np.int32), np.zeros(64, np.int32), 4]
    with pytest.raises(AssertionError, match="falls back to the original"):
        check_pass([Specialize("taps", 5)], SOURCE, "sum", global_size=(64,), args=args)


def test_an_argument_that_changes_is_left_alone():
    result = cltrans.transform(SOURCE.replace("k++", "taps--"), [Specialize("taps", 5)])
    assert [remark.message for remark in result.remarks] == ["it may change 'taps'"]


def test_two_values_and_the_general_kernel_are_all_widened():
    result = cltrans.transform(
        SOURCE, [Specialize("taps", 3), Specialize("taps", 5), "widen:width=4"]
    )
    plan = result.plans["sum"]
    launches = [cltrans.toolkit.Launch((64,), arguments=(0, 0, taps)) for taps in (3, 5, 7)]
    assert [plan.choose(each)[0] for each in launches] == list(plan.variants[::2])
    assert all(each.entry.endswith("_x4") for each in plan.variants[::2])
    assert [remark.applied for remark in result.remarks] == [True] * 4

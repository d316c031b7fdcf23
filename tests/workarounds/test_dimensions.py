"""PoCL aborts where the optimiser chooses between two answers of a work-item function."""

from dataclasses import replace

import numpy as np
import pytest
from differential.case import Argument, Case, Kernel, Launch
from differential.worker import Worker, devices
from harness import Pair

import cltrans

SOURCE = """ulong asked(int along) { return get_group_id(along) + 10 * get_num_groups(along); }

__kernel void kernel0(__global int *out, __global const int *data, int m)
{
    ulong found = 0;
    for (int k = 0; k < 3; k++)
        if (data[k] == m) {
            found = ASKED;
            break;
        }
    out[get_global_id(0)] = found;
}"""
QUESTIONS = [
    "get_group_id(k)",
    "asked(k)",
    "k == 0 ? get_num_groups(0) : k == 1 ? get_num_groups(1) : get_num_groups(2)",
]


def test_an_unrolled_loop_over_dimensions_runs(queue):
    arguments = [
        Argument("data", "int32", 8),
        Argument("permutation", "int32", 3),
        Argument("scalar", "int32"),
    ]
    launches = [Launch([8], [4], None, [m], 0) for m in range(3)]
    case = Case("", [Kernel("kernel0", arguments, launches)], ["unroll:factor=3"], None, None, [])
    with Worker(devices()[queue.device]) as worker:
        for question in QUESTIONS:
            (outcome,) = worker.run(replace(case, source=SOURCE.replace("ASKED", question)))
            assert (outcome.fault, outcome.changed_by) == (None, ["unroll"]), question


@pytest.mark.parametrize("question", ["asked(1)", "m ? get_global_id(0) : get_local_id(0)"])
def test_constant_dimensions_stay_as_they_are(question):
    result = cltrans.transform(SOURCE.replace("ASKED", question), ["unroll:factor=3"], target="cpu")
    assert result.remarks[0].applied
    assert "volatile" not in result.source


def test_a_kernel_that_calls_a_kernel_is_cured_beside_it(queue):
    source = SOURCE.replace("ASKED", "asked(k)").replace("kernel0", "inner")
    source += """
    __kernel void outer(__global int *out, __global const int *data, int m)
    { inner(out, data, m); }"""
    pair = Pair(queue, source, ["unroll:factor=3"], target="cpu")
    args = [np.zeros(8, np.int32), np.arange(3, dtype=np.int32), np.int32(0)]
    for name in "inner", "outer":
        pair.check(name, (8,), args, local=(4,))

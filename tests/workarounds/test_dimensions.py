"""PoCL aborts where the optimiser chooses between two answers of a work-item function."""

import numpy as np
import pytest
from harness import launch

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
# What each gives in the two groups for dimension 0, and for the others.
QUESTIONS = {
    "get_group_id(k)": ((0, 1), 0),
    "as_int((int)get_group_id(k))": ((0, 1), 0),  # a macro, which splits at bare commas
    "asked(k)": ((20, 21), 10),
    "k == 0 ? get_num_groups(0) : k == 1 ? get_num_groups(1) : get_num_groups(2)": ((2, 2), 1),
}


def found_by(queue, source, name, m):
    """Some drivers abort on the original, so it cannot be the judge."""
    program = cltrans.Program(queue.context, source, ["unroll:factor=3"]).build()
    assert program.result.remarks[0].applied
    args = [np.zeros(8, np.int32), np.arange(3, dtype=np.int32), np.int32(m)]
    return launch(queue, getattr(program, name), (8,), args, (4,))[0].tolist()


@pytest.mark.parametrize("question", QUESTIONS)
def test_an_unrolled_loop_over_dimensions_runs(queue, question):
    source, (first, others) = SOURCE.replace("ASKED", question), QUESTIONS[question]
    assert found_by(queue, source, "kernel0", 0) == [first[0]] * 4 + [first[1]] * 4
    for m in 1, 2:
        assert found_by(queue, source, "kernel0", m) == [others] * 8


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
    for name in "inner", "outer":
        assert found_by(queue, source, name, 0) == [20] * 4 + [21] * 4

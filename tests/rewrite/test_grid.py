"""The grid map."""

import numpy as np
import pyopencl as cl
import pytest
from harness import launch
from rewriting import rewritten, text_of

from cltrans import toolkit as tk
from cltrans.toolkit import symbols, types

SOURCE = """
int ask(long d) { return get_global_id(d) + 16 * get_num_groups(d) + 256 * get_local_id(d); }
__kernel void inner(__global int *out) { out[0] = get_work_dim() + 4 * get_global_offset(0); }
__kernel void k(__global int *out)
{
    out += 8 * (get_global_id(0) + 10 * get_global_id(1));
    inner(out);
    for (int d = 0; d < 3; d++)
        out[1 + d] = ask(d);
    int d = 0;
    out[4] = get_global_size(d++);
    out[5] = get_local_size(d++);
    out[6] = d;
}
"""


def swapped(kernel, context):
    rank = symbols.Variable("rank", types.ULONG)
    answers = {
        f"{f}({d})": tk.expression(f"{f}({1 - d})") for f in tk.GRID_FUNCTIONS for d in (0, 1)
    }
    answers["get_work_dim()"] = tk.expression("$rank", rank=rank)
    *helpers, mapped = tk.map_grid(kernel, answers, context.analyses, context.names, "swapped")
    return kernel, *helpers, tk.new_entry(mapped, "swapped", hidden=[rank])


def test_every_question_gets_the_originals_answer(queue):
    program = cl.Program(queue.context, rewritten(SOURCE, swapped).source).build()
    out = np.zeros(800, np.int32)
    for grid, local, offset in [((6, 4), (3, 2), (2, 1)), ((6,), (2,), (3,))]:
        want = launch(queue, cl.Kernel(program, "k"), grid, [out], local, offset)
        grid2, local2, offset2 = (*grid, 1)[1::-1], (*local, 1)[1::-1], (*offset, 0)[1::-1]
        args = [out, np.uint64(len(grid))]
        got = launch(queue, cl.Kernel(program, "swapped"), grid2, args, local2, offset2)
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("get_global_id(2) + get_global_id(7)", "get_global_id(2) + get_global_id(7);"),
        ("get_enqueued_local_size(0)", "get_local_size(1);"),
        ("get_local_linear_id()", "get_local_id(0)) * get_local_size(1) + get_local_id(1);"),
        ("get_num_groups(*a)", "*a == 2 ? get_num_groups(2) : (size_t)1;"),
    ],
)
def test_rarer_questions(question, expected):
    text = text_of(f"__kernel void k(__global int *a) {{ *a = {question}; }}", swapped)
    assert expected in text.split("void swapped")[1]


def test_sub_groups_are_refused():
    result = rewritten("__kernel void k(__global int *a) { *a = get_sub_group_id(); }", swapped)
    assert "sub-groups" in result.remarks[0].message

"""The routes to a kernel, and what it tells of itself."""

import io
import subprocess
import sys

import numpy as np
import pyopencl as cl
import pytest
from drop_in import ONE, SOURCE, N, zeros

import cltrans


def test_the_twins_take_the_plan_and_the_rest_the_original(queue, program, launched):
    a = zeros(queue)
    for kernel in (cltrans.Kernel(program, "add"), program.all_kernels()[0], program.add.clone()):
        kernel.set_args(a.data, ONE)
        cltrans.enqueue_nd_range_kernel(queue, kernel, [N], None)
        kernel.set_arg(1, 10)
        cl.enqueue_nd_range_kernel(queue, kernel, (N,), None)
        cltrans.enqueue_nd_range_kernel(queue, kernel, np.array([N]), None)
    plain = cl.Kernel(program, "add")
    plain.set_args(a.data, np.int32(100))
    cltrans.enqueue_nd_range_kernel(queue, plain, (N,), None)
    assert (set(a.get()), launched) == ({163}, ["add_x4"] * 6)


def test_a_clone_keeps_the_arguments(queue, program):
    a, kernel = zeros(queue), program.add
    kernel.set_args(a.data, 5)
    try:
        twin = kernel.clone()
    except cl.Error:
        pytest.skip("this driver cannot clone")
    kernel.set_arg(1, 7)
    cltrans.enqueue_nd_range_kernel(queue, twin, (N,), None)
    assert set(a.get()) == {5}


def test_each_retrieval_has_its_own_arguments(queue, program):
    a, first, second = zeros(queue), program.add, program.add
    first.set_args(a.data, 1)
    second.set_args(a.data, 100)
    cltrans.enqueue_nd_range_kernel(queue, first, (N,), None)
    del first, second
    with pytest.raises(cl.LogicError, match="INVALID_KERNEL_ARGS"):
        cltrans.enqueue_nd_range_kernel(queue, program.add, (N,), None)
    assert set(a.get()) == {1}


@pytest.mark.parametrize(
    ("grid", "group", "offset"), [((2,), (4,), (3,)), ((3,), (4, 1), None), ((6,), None, (2,))]
)
def test_g_times_l_means_what_it_does_in_pyopencl(queue, program, launched, grid, group, offset):
    results = [zeros(queue), zeros(queue)]
    for kernel, a in zip((cl.Kernel(program, "add"), program.add), results, strict=True):
        kernel(queue, grid, group, a.data, ONE, g_times_l=True, global_offset=offset)
    assert (list(results[0].get()), launched) == (list(results[1].get()), ["add_x4"])


def test_queries_give_the_originals_answers(queue, program):
    kernel, plain, info = program.turn, cl.Kernel(program, "turn"), cl.kernel_work_group_info
    for question in (info.WORK_GROUP_SIZE, info.LOCAL_MEM_SIZE):
        answers = [each.get_work_group_info(question, queue.device) for each in (kernel, plain)]
        assert answers[0] == answers[1]
    assert (kernel.get_info(cl.kernel_info.NUM_ARGS), kernel.program) == (2, program)
    assert (program.source, program.get_info(cl.program_info.NUM_KERNELS)) == (SOURCE, 4)


def test_capture_call_writes_a_script_for_plain_pyopencl(queue, program):
    program.add.capture_call(script := io.StringIO(), queue, (N,), None, zeros(queue), 7)
    assert "add_x4" not in script.getvalue()
    subprocess.run([sys.executable, "-c", script.getvalue()], check=True, stdin=subprocess.DEVNULL)


def test_a_host_that_patches_the_call_sees_its_own_launch(queue, program, launched, monkeypatch):
    seen, call = [], cl.Kernel.__call__
    monkeypatch.setattr(cl.Kernel, "__call__", lambda *given: seen.append(given) or call(*given))
    program.add(queue, (N,), None, (a := zeros(queue)).data, ONE)
    monkeypatch.setattr(cl.Kernel, "__call__", call)
    ((kernel, *rest),) = seen
    kernel(*rest)
    assert (set(a.get()), launched) == ({2}, ["add_x4"] * 2)

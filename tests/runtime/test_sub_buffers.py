"""The sub-buffers behind array slices go in an order that every driver survives, and all go."""

import gc
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

import cltrans
from cltrans.runtime import sub_buffers

SOURCE = """kernel void add(global int *to, global const int *from, int rounds)
{ for (int j = 0; j < rounds; j++) to[get_global_id(0)] += from[get_global_id(0)]; }"""
ONCE = np.int32(1)


@pytest.fixture
def step(queue):
    return queue.device.mem_base_addr_align // 32


def alive(array):
    return len(sub_buffers._parts.get(array.base_data.int_ptr, ()))


def test_an_earlier_slice_waits_for_a_later_one_that_overlaps_it(queue, step):
    program = cltrans.Program(queue.context, SOURCE).build()
    first, second = (cltrans.Kernel(program, "add") for _ in range(2))
    a, ones = cl.array.zeros(queue, 8 * step, "i4"), cl.array.zeros(queue, 8 * step, "i4") + 1
    for _ in range(3):
        first(queue, (2 * step,), None, a[step : 3 * step], ones, ONCE)
        second(queue, (2 * step,), None, a[2 * step : 4 * step], ones, ONCE)
    assert list(a.get()[::step]) == [0, 3, 6, 3, 0, 0, 0, 0]
    first.set_args(ones, ones, ONCE)
    assert alive(a) == 2
    del second
    gc.collect()
    assert alive(a) == 0


@pytest.mark.parametrize("direction", [1, -1])
def test_a_sliding_window_keeps_one_slice(queue, step, direction):
    add = cltrans.Program(queue.context, SOURCE, []).build().add
    a, ones = cl.array.zeros(queue, 8 * step, "i4"), cl.array.zeros(queue, 8 * step, "i4") + 1
    for at in range(step, 7 * step, step)[::direction]:
        add(queue, (2 * step,), None, a[at : at + 2 * step], ones, np.int32(50_000))
    assert alive(a) == 1
    assert list(a.get()[::step] // 50_000) == [0, 1, 2, 2, 2, 2, 2, 1]


def test_two_slices_may_overlap_and_change_places(queue, step):
    add = cltrans.Program(queue.context, SOURCE).build().add
    a = cl.array.zeros(queue, 8 * step, "i4") + 1
    low, high = a[step : 3 * step], a[2 * step :]
    for to, source in (high, low), (low, high), (high, high):
        add(queue, (step,), None, to, source, ONCE)
    assert list(a.get()[: 4 * step : step]) == [1, 3, 4, 1]
    del add
    gc.collect()
    assert alive(a) == 0


@pytest.mark.parametrize("direction", [1, -1])
def test_the_collector_may_free_another_kernel_at_any_moment(queue, step, direction):
    program = cltrans.Program(queue.context, SOURCE, []).build()
    a, ones = cl.array.zeros(queue, 8 * step, "i4"), cl.array.zeros(queue, 8 * step, "i4") + 1
    slices = a[step : 3 * step], a[2 * step : 4 * step]
    lines_left = rounds = 0

    def drop_the_other_kernel_at_one_line(frame, event, arg):
        nonlocal lines_left
        lines_left -= 1
        if not lines_left:
            others.clear()
        return drop_the_other_kernel_at_one_line

    while lines_left <= 0:
        rounds += 1
        add, others = cltrans.Kernel(program, "add"), [cltrans.Kernel(program, "add")]
        others[0](queue, (step,), None, *slices[::direction], np.int32(0))
        add.set_args(ones, ones, ONCE)
        lines_left, tracer = rounds, sys.gettrace()
        sys.settrace(drop_the_other_kernel_at_one_line)
        try:
            add.set_args(slices[0], ones, ONCE)
        finally:
            sys.settrace(tracer)
        cl.enqueue_nd_range_kernel(queue, add, (step,), None).wait()
        del add
        others.clear()
        assert alive(a) == 0
    assert list(a.get()[: 3 * step : step]) == [0, rounds, 0]

"""Launches that need scratch memory, and kernels that have no buildable original."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest
from harness import launch

import cltrans
from cltrans.runtime import kernel as kernel_module
from cltrans.runtime import scratch

i32 = np.int32
SOURCE = """
__kernel void sums(__global int *out, int n, int seed)
{
    int t[n], i = get_global_id(0);
    for (int j = 0; j < n; j++)
        t[j] = seed + i + j;
    out[i] = 0;
    for (int j = 0; j < n; j++)
        out[i] += t[(j + i) % n];
}
__kernel void plain(__global int *out) { out[get_global_id(0)] = 7; }"""
ITEMS = 512


def built(queue, options=""):
    return cltrans.Program(queue.context, SOURCE, [f"pool:placement=global,{options}"]).build()


def expected(n, seed):
    return n * (seed + np.arange(ITEMS)) + n * (n - 1) // 2


def result(queue, buffer, event):
    found = np.empty(ITEMS, i32)
    cl.enqueue_copy(queue, found, buffer, wait_for=[event])
    return found


def new_buffer(queue):
    return cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 * ITEMS)


def test_launches_stay_asynchronous_and_one_queue_reuses_its_scratch(queue):
    program, out = built(queue), new_buffer(queue)
    own = cl.CommandQueue(queue.context)
    gate = cl.UserEvent(queue.context)
    try:
        program.sums(own, (ITEMS,), None, out, i32(100), i32(0), wait_for=[gate])
        held = program.sums.scratch_bytes
        events = [program.sums(own, (ITEMS,), None, out, i32(100), i32(k)) for k in range(20)]
        assert program.sums.scratch_bytes == held > 0
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    np.testing.assert_array_equal(result(own, out, events[-1]), expected(100, 19))


@pytest.mark.parametrize("out_of_order", [False, True])
def test_launches_in_flight_do_not_share_scratch(queue, out_of_order):
    program, gate = built(queue), cl.UserEvent(queue.context)
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    queues = [cl.CommandQueue(queue.context) for _ in range(3)]
    queues = [cl.CommandQueue(queue.context, properties=unordered)] * 3 if out_of_order else queues
    outs, events, held = [new_buffer(queue) for _ in queues], [], []
    try:
        for seed, (own, out) in enumerate(zip(queues, outs, strict=True)):
            events.append(
                program.sums(own, (ITEMS,), None, out, i32(500), i32(seed), wait_for=[gate])
            )
            held.append(program.sums.scratch_bytes)
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert held == [held[0], 2 * held[0], 3 * held[0]]
    for seed, (own, out, event) in enumerate(zip(queues, outs, events, strict=True)):
        np.testing.assert_array_equal(result(own, out, event), expected(500, seed))
    program.sums(queue, (ITEMS,), None, outs[0], i32(500), i32(0)).wait()
    assert program.sums.scratch_bytes <= held[-1]
    program.sums(queue, (ITEMS,), None, outs[0], i32(5), i32(0)).wait()
    assert program.sums.scratch_bytes == held[0]


def test_launches_that_wait_for_each_other_share_scratch(queue):
    program, out = built(queue), new_buffer(queue)
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    own, held = cl.CommandQueue(queue.context, properties=unordered), set()
    event = gate = cl.UserEvent(queue.context)
    try:
        for seed in range(5):
            event = program.sums(own, (ITEMS,), None, out, i32(99), i32(seed), wait_for=[event])
            held.add(program.sums.scratch_bytes)
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    np.testing.assert_array_equal(result(own, out, event), expected(99, 4))
    assert len(held) == 1


def test_a_variant_that_the_driver_refuses_gives_way_to_the_next(queue, monkeypatch):
    kernel = cltrans.Program(queue.context, SOURCE, ["pool:placement=local"]).build().sums
    launch_variant, tried = kernel_module.launch_entry, []

    def refusing(queue, planner, entries, prepared, waits):
        variant = prepared.choice.variant
        tried.append(variant.entry)
        assert waits is None or len(list(waits)) == 1
        if variant.entry == "sums_local":
            raise cl.MemoryError(
                cl._cl._ErrorRecord("enqueue", cl.status_code.OUT_OF_RESOURCES, "")
            )
        return launch_variant(queue, planner, entries, prepared, waits)

    monkeypatch.setattr(kernel_module, "launch_entry", refusing)
    for _ in range(2):
        (found,) = launch(queue, kernel, (ITEMS,), [np.zeros(ITEMS, i32), i32(9), i32(1)])
        np.testing.assert_array_equal(found, expected(9, 1))
    assert tried == ["sums_local", "sums_global", "sums_global"]
    # The second variant must wait as well, although the first has used up the iterator.
    kernel(queue, (8,), None, new_buffer(queue), 9, 1, wait_for=iter([cl.enqueue_marker(queue)]))


def test_an_exhausted_device_gives_a_clear_error_and_the_next_launch_works(queue, monkeypatch):
    """A CPU driver promises memory that it does not have, so the pool is made to fail."""

    class Full(scratch.MemoryPool):
        def allocate(self, size):
            if size > 1 << 20:
                code = cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE
                raise cl.MemoryError(cl._cl._ErrorRecord("allocate", code, ""))
            return super().allocate(size)

    monkeypatch.setattr(scratch, "MemoryPool", Full)
    kernel, out = built(queue).sums, new_buffer(queue)
    with pytest.raises(cltrans.LaunchError, match=r"no room for the \d+ bytes of scratch"):
        kernel(queue, (ITEMS,), None, out, 100_000, 1)
    event = kernel(queue, (ITEMS,), None, out, 9, 1)
    np.testing.assert_array_equal(result(queue, out, event), expected(9, 1))


def test_threads_share_a_kernel(queue):
    kernel = built(queue).sums

    def work(thread):
        own, out = cl.CommandQueue(queue.context), new_buffer(queue)
        for turn in range(20):
            n, seed = 50 + 31 * (turn % 4), 100 * thread + turn
            event = kernel(own, (ITEMS,), None, out, i32(n), i32(seed))
            np.testing.assert_array_equal(result(own, out, event), expected(n, seed))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.parametrize("most", [1 << 17, 200_001])
def test_scratch_stays_within_max_bytes(queue, most):
    program = built(queue, f"max_bytes={most}")
    (found,) = launch(queue, program.sums, (ITEMS,), [np.zeros(ITEMS, i32), i32(512), i32(1)])
    np.testing.assert_array_equal(found, expected(512, 1))
    assert 0 < program.sums.scratch_bytes <= most


@pytest.mark.parametrize(
    ("options", "n", "complaint"),
    [
        ("stack_bytes=100", 26, "needs 104 bytes for each work-item, but stack_bytes is 100"),
        ("max_bytes=1000,layout=contiguous", 320, "needs 1280 bytes .* max_bytes is 1000"),
        ("", 2**31 - 1, "needs 8589934"),
    ],
)
def test_a_size_that_does_not_fit_is_refused_before_the_launch(queue, options, n, complaint):
    with pytest.raises(cltrans.LaunchError, match=f"'sums' {complaint}"):
        built(queue, options).sums(queue, (ITEMS,), None, new_buffer(queue), i32(n), i32(0))


def test_it_behaves_like_any_kernel(queue):
    program, out = built(queue), new_buffer(queue)
    assert sorted(k.function_name for k in program.all_kernels()) == ["plain", "sums"]
    kernel = program.sums
    kernel.set_scalar_arg_dtypes([None, i32, i32])
    kernel = kernel.clone()
    assert kernel.num_args == 3
    with pytest.raises(cltrans.LaunchError, match=r"needs its argument '__global int \*out'"):
        cltrans.enqueue_nd_range_kernel(queue, kernel, (ITEMS,), None)
    kernel.set_args(out, 20, 3)
    event = cltrans.enqueue_nd_range_kernel(queue, kernel, (ITEMS,), None)
    np.testing.assert_array_equal(result(queue, out, event), expected(20, 3))
    with pytest.raises(cl.LogicError, match="INVALID_KERNEL_ARGS"):
        cl.enqueue_nd_range_kernel(queue, program.sums, (ITEMS,), None)
    event = kernel(queue, (ITEMS // 4,), (4,), out, 30, 2, g_times_l=True)
    np.testing.assert_array_equal(result(queue, out, event), expected(30, 2))
    kernel(queue, (0,), None, out, 30, 2, allow_empty_ndrange=True).wait()
    with pytest.raises(cltrans.LaunchError, match="3 arguments, not 2"):
        kernel(queue, (ITEMS,), None, out, 30)
    with pytest.raises(cltrans.LaunchError, match="divides the global size"):
        kernel(queue, (ITEMS,), (7,), out, 30, 2)


def test_compare_measures_against_the_baseline(queue):
    args = [np.zeros(ITEMS, i32), i32(20), i32(1)]
    report = cltrans.compare(
        SOURCE, "sums", ["pool:placement=local"], global_size=(ITEMS,), args=args, queue=queue
    )
    assert (report.matches, report.entry) == (True, "sums_local")
    assert "against pool:placement=global,layout=contiguous" in str(report)
    assert cltrans.compare(
        SOURCE, "plain", ["pool"], global_size=(ITEMS,), args=args[:1], queue=queue
    ).matches

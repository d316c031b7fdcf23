"""What may be passed to a kernel."""

import gc
import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from drop_in import ADD, N, zeros
from pyopencl import cltypes, elementwise
from pyopencl.tools import match_dtype_to_c_struct

import cltrans


def test_values_of_every_kind(queue, program, launched):
    item, _ = match_dtype_to_c_struct(
        queue.device, "item", np.dtype([("tag", "i1"), ("weight", "f4")])
    )
    out, s, kernel = zeros(queue, np.float32), np.array([(3, 0.5)], item)[0], program.mixed
    kernel(
        queue,
        (N,),
        None,
        out.data,
        None,
        s,
        cltypes.make_float3(0, 0, 10),
        np.uint8(200),
        np.int64(1 << 41),
    )
    assert set(out.get()) == {212.5}
    kernel(queue, (N,), None, out, out.copy(), s, (0, 0, 20.5), True, 1 << 42)
    assert set(out.get()) == {239.5}
    kernel.set_scalar_arg_dtypes([None, None, item, cltypes.float3, np.uint8, np.int64])
    kernel(queue, (N,), None, out.data, None, s, cltypes.make_float3(0, 0, 1), 257, np.int32(0))
    assert (set(out.get()), launched) == ({2.5}, ["mixed_x4"] * 3)


def test_local_memory_may_change_between_launches(queue, program, launched):
    kernel = program.turn
    for group in (4, 12, 4):
        a = cla.arange(queue, N, dtype=np.int32)
        kernel(queue, (N,), (group,), a, cl.LocalMemory(4 * group))
        assert list(a.get()) == list(np.arange(N).reshape(-1, group)[:, ::-1].ravel())
    assert [each.removesuffix("_phased") for each in launched] == ["turn_x4"] * 3


def test_images_and_samplers(queue, program, launched):
    image = cl.image_from_array(queue.context, np.full((1, 8, 4), 3, np.float32), 4)
    how = cl.Sampler(queue.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    program.sample(queue, (N,), None, image, how, out := zeros(queue, np.float32))
    assert (list(out.get() - np.arange(N)), launched) == ([6] * 8 + [0] * 16, ["sample_x4"])


def test_sub_buffers_and_slices(queue, program):
    step = queue.device.mem_base_addr_align // 32
    a = zeros(queue, count=step + N)
    program.add(queue, (N,), None, a.data.get_sub_region(4 * step, 4 * N), 1)
    program.add(queue, (N,), None, a[step:], 2)
    assert list(a.get()) == [0] * step + [3] * N


def test_a_slice_of_an_array_that_lies_in_a_sub_buffer(queue, program):
    step = queue.device.mem_base_addr_align // 32
    whole = zeros(queue, count=2 * step + N)
    part = whole.data.get_sub_region(4 * step, 4 * (step + N))
    program.add(queue, (N,), None, cla.Array(queue, step + N, np.int32, data=part)[step:], 2)
    assert list(whole.get()) == [0] * 2 * step + [2] * N


def test_shared_virtual_memory(queue, program, launched):
    if not cl.characterize.has_coarse_grain_buffer_svm(queue.device):
        pytest.skip("no SVM")
    memory = cl.SVM(cl.csvm_empty(queue.context, N, np.int32))
    cl.enqueue_copy(queue, memory, np.arange(N, dtype=np.int32))
    program.add(queue, (N,), None, memory, 4)
    cl.enqueue_copy(queue, found := np.empty(N, np.int32), memory)
    assert (list(found), launched) == (list(range(4, N + 4)), ["add_x4"])


def test_arrays_order_launches_on_an_out_of_order_queue_without_waiting(queue, program):
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    own, gate = cl.CommandQueue(queue.context, properties=unordered), cl.UserEvent(queue.context)
    a = cla.to_device(own, np.zeros(N, np.int32))
    try:
        program.add(own, (N,), None, a, 1, wait_for=[gate])
        events = [program.add(own, (N,), None, a, 1) for _ in range(30)]
        own.flush()
        assert events[-1].command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert set(a.get()) == {31}


def test_a_kernel_keeps_no_memory_alive(queue, program):
    kernel, a = program.add, zeros(queue)
    kernel(queue, (N,), None, a, 1).wait()
    reference, a = weakref.ref(a), None
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (
            lambda a: [a],
            TypeError,
            r"'add\(a, amount\)' takes 2 arguments, not 1: 'int amount' is missing",
        ),
        (lambda a: [a, 1, 2], cltrans.Error, "takes 2 arguments, not 3"),
        (lambda a: [a, 1.5], cltrans.ArgumentError, "'int amount' of 'add': 1.5 does not fit"),
        (
            lambda a: [a, 2**31],
            cltrans.ArgumentError,
            "'int amount' of 'add': 2147483648 does not fit",
        ),
        (
            lambda a: [a, np.int64(1)],
            cl.LogicError,
            "'int amount' of 'add': it cannot take this int64",
        ),
        (lambda a: [a, "1"], cl.LogicError, "'int amount' of 'add'"),
        (
            lambda a: [a.get(), 1],
            cl.LogicError,
            r"'__global int \*a' of 'add': it cannot take this ndarray",
        ),
        (
            lambda a: [a.view(np.float32), 1],
            cltrans.ArgumentError,
            r"\*a' of 'add': the array holds float32",
        ),
        (lambda a: [a[::2], 1], cltrans.ArgumentError, "not contiguous"),
        (lambda a: [a[1:], 1], cltrans.ArgumentError, "pass a copy"),
    ],
)
def test_a_wrong_argument_names_the_parameter(queue, program, arguments, error, message):
    with pytest.raises(error, match=message):
        program.add(queue, (8,), None, *arguments(zeros(queue)))


def test_a_number_that_pyopencl_would_misread_gets_a_warning(queue):
    program, a = cltrans.Program(queue.context, ADD).build(), zeros(queue)
    with pytest.warns(RuntimeWarning, match="'int amount'.*float32 is passed as it is"):
        program.add(queue, (N,), None, a, np.float32(1))
    assert set(a.get()) == {0x3F800000}


def test_pyopencls_own_kernels_pass_arrays_with_offsets(queue, launched, monkeypatch):
    monkeypatch.setattr(cl, "Program", lambda *given: cltrans.Program(*given, ["widen:width=4"]))
    scale = elementwise.ElementwiseKernel(queue.context, "int by, int *a", "a[i] = a[i] * by + 1")
    scale(3, (a := cla.to_device(queue, np.arange(256, dtype=np.int32)))[128:])
    assert list(a.get()) == [*range(128), *range(385, 769, 3)]
    assert launched == ["elwise_kernel_x4"]


def test_declared_integers_neither_wrap_nor_lose_a_fraction(program, queue):
    kernel, array = program.add, cla.zeros(queue, N, np.int32)
    kernel.set_scalar_arg_dtypes([None, np.int32])
    for number in (np.int64(1 << 40), np.float32(1.5)):
        with pytest.raises(cltrans.ArgumentError, match="int amount"):
            kernel(queue, (N,), None, array, number)


def test_a_slice_of_a_pooled_array_stays_an_argument(program, queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    kernel, array = program.add, cla.zeros(queue, 2048, np.int32, allocator=pool)
    kernel(queue, (N,), None, array[1024:], 1)
    gc.collect()
    cl.enqueue_nd_range_kernel(queue, kernel, (N,), None)
    assert list(np.flatnonzero(array.get() == 2)) == list(range(1024, 1024 + N))

"""What PyOpenCL programs rely on, and what they gain."""

import gc
import io
import os
import subprocess
import sys
import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from pyopencl import cltypes, elementwise
from pyopencl.tools import match_dtype_to_c_struct

import cltrans
from cltrans.runtime import launching

SOURCE = """
typedef struct { char tag; float weight; } item;
__kernel void add(__global int *a, int amount) { a[get_global_id(0)] += amount; }
__kernel void mixed(__global float *out, __global const float *maybe, item s, float3 v, uchar c, long big)
{
    int i = get_global_id(0);
    out[i] = (maybe ? maybe[i] : -1) + s.tag * s.weight + v.z + c + (big >> 40);
}
__kernel void turn(__global int *a, __local int *shared)
{
    shared[get_local_id(0)] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}
__kernel void sample(__read_only image2d_t image, sampler_t how, __global float *out)
{
    int i = get_global_id(0);
    out[i] = 2 * read_imagef(image, how, (int2)(i, 0)).x + i;
}"""
N, ONE = 24, np.int32(1)
ADD = SOURCE.splitlines()[2]


@pytest.fixture
def program(queue, built={}):  # noqa: B006
    if queue not in built:
        built[queue] = cltrans.Program(queue.context, SOURCE, ["widen:width=4"]).build()
    return built[queue]


@pytest.fixture
def launched(monkeypatch):
    """The new entries that ran."""
    names, enqueue = [], launching.plain_enqueue

    def watching(queue, entry, *rest):
        names.append(entry.function_name)
        return enqueue(queue, entry, *rest)

    monkeypatch.setattr(launching, "plain_enqueue", watching)
    return names


def zeros(queue, dtype=np.int32, count=N):
    return cla.to_device(queue, np.zeros(count, dtype))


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
    assert launched == ["turn_x4"] * 3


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


def test_pyopencls_own_kernels_pass_arrays_with_offsets(queue, launched, monkeypatch):
    monkeypatch.setattr(cl, "Program", lambda *given: cltrans.Program(*given, ["widen:width=4"]))
    scale = elementwise.ElementwiseKernel(queue.context, "int by, int *a", "a[i] = a[i] * by + 1")
    scale(3, (a := cla.to_device(queue, np.arange(256, dtype=np.int32)))[128:])
    assert list(a.get()) == [*range(128), *range(385, 769, 3)]
    assert launched == ["elwise_kernel_x4"]


def test_binaries_hold_the_originals(queue, program):
    again = cltrans.Program(queue.context, [queue.device], program.binaries).build()
    again.add(queue, (N,), None, a := zeros(queue), ONE)
    assert set(a.get()) == {1}


@pytest.mark.filterwarnings("ignore:Pre-build")
def test_compile_and_link(queue):
    texts = "int step(void);" + ADD.replace("amount;", "step();"), "int step(void) { return 9; }"
    parts = [
        cltrans.Program(queue.context, text.replace("step", "nine")).compile() for text in texts
    ]
    cl.link_program(queue.context, parts).add(queue, (N,), None, (a := zeros(queue)).data, ONE)
    assert set(a.get()) == {9}


def test_without_passes_it_takes_the_standard_ones(queue):
    assert len(cltrans.Program(queue.context, ADD).build().result.plans["add"].variants) == 2
    assert cltrans.Program(queue.context, ADD, []).build().result.source == ADD


def test_unreadable_source_is_built_as_it_is(queue):
    source = ADD.replace("{", "<%")
    with pytest.warns(cltrans.FallbackWarning, match="cannot read this source") as caught:
        program = cltrans.Program(queue.context, source).build()
    program.add(queue, (N,), None, a := zeros(queue), ONE)
    ours = [each.filename for each in caught if each.category is cltrans.FallbackWarning]
    assert (set(a.get()), ours) == ({1}, [__file__])
    with pytest.raises(cltrans.SourceError, match="<source>:1:"):
        cltrans.Program(queue.context, source, strict=True).build()
    with pytest.raises(cl.RuntimeError, match="BUILD_PROGRAM_FAILURE"):
        cltrans.Program(queue.context, ADD + "oops").build()


SEVERAL_DEVICES = """
import numpy as np, pyopencl as cl, pyopencl.array as cla, cltrans
found = next(p for p in cl.get_platforms() if p.name == "Portable Computing Language").get_devices()
context = cl.Context(found)
source = "kernel void k(global int *a, int n) { int t[n], i = get_global_id(0); t[i % n] = i; a[i] += t[i % n]; }"
kernel = cltrans.Program(context, source, ["pool", "widen:width=4"], strict=True).build().k
for device in found:
    a = cla.to_device(queue := cl.CommandQueue(context, device), np.ones(100, np.int32))
    kernel(queue, (100,), None, a, 70)
    print(list(a.get()) == list(range(1, 101)))
"""


def test_a_context_with_several_devices():
    settings = os.environ | {"POCL_DEVICES": "basic pthread"}
    done = subprocess.run(
        [sys.executable, "-c", SEVERAL_DEVICES], env=settings, capture_output=True, text=True
    )
    assert done.stdout == "True\nTrue\n", done.stderr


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


def test_a_header_that_drivers_would_look_up_differently(queue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "include").mkdir()
    for folder, step in ((".", 1), ("include", 2)):
        (tmp_path / folder / "step.h").write_text(f"#define STEP {step}")
    source = '#include "step.h"\n' + ADD.replace("+= amount", "+= STEP")
    with pytest.raises(cltrans.SourceError, match="drivers differ"):
        cltrans.Program(queue.context, source, ["widen:width=4"], strict=True).build("-I include")


def test_a_broken_project_file_that_is_not_ours_does_no_harm(queue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").write_text("[project")
    assert cltrans.Program(queue.context, ADD).build().kernel_names == "add"

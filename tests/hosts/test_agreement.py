"""One table of launches, for which Python and the C header must make the same choice."""

import ctypes
import subprocess
from ctypes import c_char_p, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyopencl as cl
import pytest
from pyopencl import tools
from pyopencl.array import Array

import cltrans
from cltrans import toolkit as tk
from cltrans.hosts.builds import Build
from cltrans.hosts.header import header_text
from cltrans.runtime.sub_buffers import Hold
from cltrans.toolkit import HiddenArgument, Stage, formula

FLAGS = cl.mem_flags
SIDE_LIMITS = [1024, 1024, 64]  # NVIDIA's; both hosts are told that the device has them


class Memory:
    """Makes the buffers of a case. Offsets count in steps of the device's alignment."""

    def __init__(self, context):
        self.context, self.step = context, context.devices[0].mem_base_addr_align // 8
        self.a, self.b = self.new(), self.new()
        block = np.zeros(8192, np.uint8)
        self._host = block[-block.ctypes.data % 128 :]
        self._shared, self._holds = None, []

    def new(self):
        return cl.Buffer(self.context, FLAGS.READ_WRITE, 4096)

    def part(self, whole, steps, more_bytes=0, is_held=True):
        part = whole.get_sub_region(steps * self.step, self.step + more_bytes)
        if is_held:  # NVIDIA minds the order in which they go
            self._holds.append(Hold(part))
            return self._holds[-1].buffer
        return part

    def host(self, start, end):
        return cl.Buffer(self.context, FLAGS.USE_HOST_PTR, hostbuf=self._host[start:end])

    def over_shared(self, start, end):
        """A buffer over part of one allocation of shared virtual memory."""
        if self._shared is None:
            self._shared = shared_memory(self.context)
        return cl.Buffer(self.context, FLAGS.USE_HOST_PTR, hostbuf=self._shared[start:end])

    def image(self, buffer):
        return self._image(FLAGS.READ_ONLY, (16,), buffer=buffer)

    def plane(self, in_host_memory):
        if not in_host_memory:
            return self._image(FLAGS.READ_ONLY, (4, 4))
        return self._image(FLAGS.USE_HOST_PTR, (4, 4), hostbuf=self._host[:64])

    def _image(self, flags, shape, **memory):
        if not self.context.devices[0].image_support:
            pytest.skip("the device has no images")
        kind = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
        return cl.create_image(self.context, flags, kind, shape, **memory)


def shared_memory(context):
    if "OpenCL 1." in context.devices[0].version or not context.devices[0].svm_capabilities:
        pytest.skip("the device has no shared virtual memory")
    return cl.csvm_empty(context, 1024, np.int8, alignment=128)


# The two arguments, whether they are apart, and the alignment of the first.
BUFFERS = {
    "two buffers": (lambda m: (m.a, m.b), True, 128),
    "one buffer twice": (lambda m: (m.a, m.a), False, 128),
    "two objects for one handle": (lambda m: (m.a, m.a.from_int_ptr(m.a.int_ptr)), False, 128),
    "a buffer and its part": (lambda m: (m.a, m.part(m.a, 1)), False, 128),
    "a part and another buffer": (lambda m: (m.part(m.a, 1), m.b), True, 128),
    "parts that touch": (lambda m: (m.part(m.a, 1), m.part(m.a, 2)), True, 128),
    "parts that share a byte": (lambda m: (m.part(m.a, 2), m.part(m.a, 1, 1)), False, 128),
    "like parts of two buffers": (lambda m: (m.part(m.a, 1), m.part(m.b, 1)), True, 128),
    "one host memory twice": (lambda m: (m.host(0, 512), m.host(0, 512)), False, 128),
    "host ranges that touch": (lambda m: (m.host(16, 512), m.host(512, 600)), True, 16),
    "host ranges that share a byte": (lambda m: (m.host(4, 513), m.host(512, 600)), False, 4),
    "host memory and a buffer": (lambda m: (m.host(1, 512), m.a), True, 1),
    "a part of host memory": (
        lambda m: (m.part(m.host(32, 4096), 1), m.host(m.step + 32, m.step + 33)),
        False,
        32,
    ),
    "a null": (lambda m: (m.a, None), True, 128),
    "two nulls": (lambda m: (None, None), True, 128),
    "an image made from the buffer": (lambda m: (m.a, m.image(m.a)), False, 128),
    "an image made from its parent": (lambda m: (m.part(m.a, 1), m.image(m.a)), False, 128),
    "an image made from another": (lambda m: (m.a, m.image(m.b)), True, 128),
    "an image with memory of its own": (lambda m: (m.a, m.plane(False)), True, 128),
    "an image over host memory, of unknown extent": (lambda m: (m.a, m.plane(True)), False, 128),
    "shared virtual memory that touches": (
        lambda m: (m.over_shared(0, 512), m.over_shared(512, 1024)),
        True,
        128,
    ),
    "shared virtual memory that overlaps": (
        lambda m: (m.over_shared(0, 640), m.over_shared(512, 1024)),
        False,
        128,
    ),
}


def permuted(*order, **more):
    keys = "global_size", "local_size", "global_offset"
    return Stage(**{key: tuple(formula(key, d) for d in order) for key in keys}, **more)


X, Y = formula("global_size", 0), formula("global_size", 1)
LOCAL = [formula("local_size", d) for d in range(3)]
STAGES = {
    "swap": [permuted(1, 0, 2)],
    "swap_twice": [permuted(1, 0, 2), permuted(1, 0, 2)],
    "cycle": [permuted(1, 2, 0)],
    "only_2d": [Stage(requires=(formula("==", formula("rank"), 2),))],
    "split": [Stage(global_size=(8, X // 8, 1), local_size=(4, 2, 1), rank=2)],
    "flatten": [Stage(global_size=(X * Y, 1, formula("global_size", 2)), rank=1)],
    "raise_rank": [Stage(rank=formula("rank") + 1)],
    "three_sides": [Stage(local_size=(32, 8, 1))],
    "halve_group": [Stage(local_size=(LOCAL[0] // 2, LOCAL[1], LOCAL[2]))],
    "value_size": [Stage(requires=(formula("select", 1, 1, formula("buffer_size", 0)),))],
}
# The stages; the global size, local size and offset; and the same for the entry, or None where the
# original must run.
GRIDS = [
    ("swap", ((6, 4), (3, 2), (7, 9)), ((4, 6), (2, 3), (9, 7))),
    ("swap", ((6, 4), None, None), ((4, 6), None, (0, 0))),
    ("swap", ((1000,), None, None), ((1, 1000), None, (0, 0))),
    ("swap", ((1000,), (10,), None), ((1, 1000), (1, 10), (0, 0))),
    ("swap", ((1,), None, (5,)), ((1, 1), None, (0, 5))),
    ("swap", ((6, 4), (4, 2), None), None),
    ("swap", ((2, 2, 128), (1, 1, 128), None), None),
    ("swap_twice", ((1000,), None, None), ((1000, 1), None, (0, 0))),
    ("cycle", ((128, 2), (64, 2), None), ((2, 1, 128), (2, 1, 64), (0, 0, 0))),
    ("cycle", ((128, 2), (128, 2), None), None),
    ("only_2d", ((5, 1), None, None), ((5, 1), None, (0, 0))),
    ("only_2d", ((5,), None, None), None),
    ("split", ((48,), None, None), ((8, 6), (4, 2), (0, 0))),
    ("split", ((40,), None, None), None),
    ("split", ((4,), None, None), None),
    ("flatten", ((6, 4), (3, 1), None), ((24,), (3,), (0,))),
    ("flatten", ((6, 4), (3, 2), None), None),
    ("flatten", ((6, 4), None, (0, 1)), None),
    ("flatten", ((6, 4, 2), None, None), None),
    ("raise_rank", ((6,), (3,), (2,)), ((6, 1), (3, 1), (2, 0))),
    ("raise_rank", ((6, 4, 2), None, None), None),
    ("three_sides", ((64,), None, None), ((64,), (32,), (0,))),
    ("three_sides", ((64, 8), None, None), ((64, 8), (32, 8), (0, 0))),
    ("three_sides", ((64, 3), None, None), None),
    ("halve_group", ((8,), (4,), None), ((8,), (2,), (0,))),
    ("halve_group", ((8,), (1,), None), None),
    ("halve_group", ((8,), None, None), ((8,), None, (0,))),
    ("value_size", ((8,), None, None), None),
]
SECOND = {
    "pair": "global char *b",
    "with_image": "read_only image1d_buffer_t b",
    "with_plane": "read_only image2d_t b",
}
IMAGE_KERNELS = {
    cl.mem_object_type.IMAGE1D_BUFFER: "with_image",
    cl.mem_object_type.IMAGE2D: "with_plane",
}
SOURCE = "\n".join(
    [
        *(
            f"kernel void {k}(global long *out, global char *a, {b}) {{}}"
            for k, b in SECOND.items()
        ),
        *(f"kernel void {name}(void) {{}}" for name in STAGES),
    ]
)
WRAPPER = """
#include "k.h"
cl_program build(cl_context c) { return k_build(c, NULL, NULL, NULL); }
cltrans_kernel *create(cl_program p, const char *name) { CREATE return NULL; }
cl_int set(cltrans_kernel *k, cl_uint at, cl_mem m) { return cltrans_set_arg(k, at, sizeof m, &m); }
cl_int launch(cl_command_queue q, cltrans_kernel *k)
{
    size_t one = 1;
    return cltrans_enqueue(q, k, 1, NULL, &one, &one, 0, NULL, NULL);
}
int choose(cl_command_queue q, cltrans_kernel *k, const size_t *limits, cl_uint rank,
           const size_t *size, const size_t *group, const size_t *offset, cltrans_grid *real)
{
    cltrans_grid given;
    cltrans_learn_limits(k, q);
    memcpy(k->device.side_limits, limits, 3 * sizeof *limits);
    return !cltrans_next(k, 0, cltrans_read_grid(k, &given, rank, offset, size, group) ? &given : NULL, real);
}
"""


@dataclass(frozen=True)
class Probe(tk.Transformation):
    """Gives a kernel its `STAGES`, or two entries that write down what the plan told them."""

    name = "probe"

    def transform_kernel(self, kernel, context):
        if kernel.name in STAGES:
            context.add_variant(kernel, kernel.name, *STAGES[kernel.name])
            return kernel
        facts = tuple(HiddenArgument(op, formula(op, 1)) for op in ("alignment", "buffer_size"))
        entries = []
        for is_apart, requires in ((1, (formula("apart", 1, 2),)), (0, ())):
            name = f"{kernel.name}_{is_apart}"
            text = f"""kernel void {name}(global long *out, global char *a, {SECOND[kernel.name]},
                ulong alignment, ulong size) {{
                out[0] = {is_apart}; out[1] = alignment; out[2] = size; out[3] = (ulong)a % alignment;
            }}"""
            entries.append(tk.function(text))
            context.add_variant(kernel, name, Stage(requires, facts))
        return kernel, *entries


class PythonHost:
    def __init__(self, queue):
        self.queue, self.program = queue, cltrans.Program(queue.context, SOURCE, [Probe()]).build()
        self.kernels = {name: getattr(self.program, name) for name in [*SECOND, *STAGES]}

    def launch(self, name, *args):
        self.kernels[name](self.queue, (1,), (1,), *args)

    def choose(self, name, size, group, offset):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cl.Device, "max_work_item_sizes", SIDE_LIMITS)
            real = self.kernels[name].choose(self.queue, size, group, (), offset).real
        return real and (
            real.global_size,
            real.local_size,
            real.global_offset or (0,) * len(real.global_size),
        )


class CHost:
    def __init__(self, queue):
        self.temporary = TemporaryDirectory()
        folder = Path(self.temporary.name)
        (folder / "k.h").write_text(
            header_text([Build.of(cltrans.transform(SOURCE, [Probe()]))], "k")
        )
        names = [*SECOND, *STAGES]
        create = "".join(f'if (!strcmp(name, "{n}")) return k_create_{n}(p, NULL);' for n in names)
        (folder / "k.c").write_text(WRAPPER.replace("CREATE", create))
        subprocess.run("gcc -shared -fPIC k.c -o k.so -lOpenCL".split(), cwd=folder, check=True)
        self.c, self.queue = ctypes.CDLL(str(folder / "k.so")), c_void_p(queue.int_ptr)
        self.c.build.restype = self.c.create.restype = c_void_p
        program = c_void_p(self.c.build(c_void_p(queue.context.int_ptr)))
        self.kernels = {n: c_void_p(self.c.create(program, c_char_p(n.encode()))) for n in names}

    def launch(self, name, *args):
        for at, each in enumerate(args):
            assert self.c.set(self.kernels[name], at, c_void_p(each and each.int_ptr)) == 0
        assert self.c.launch(self.queue, self.kernels[name]) == 0

    def choose(self, name, *grid):
        limits, *sizes = (each and (c_size_t * 3)(*each) for each in (SIDE_LIMITS, *grid))
        real = (c_int64 * 11)()
        if not self.c.choose(self.queue, self.kernels[name], limits, len(grid[0]), *sizes, real):
            return None
        size, group, offset = (tuple(real[at : at + real[0]]) for at in (1, 4, 7))
        return size, group if real[10] & 1 else None, offset


@cache
def built(kind, queue):
    return kind(queue)


@pytest.fixture
def python_host(queue):
    return built(PythonHost, queue)


@pytest.fixture
def c_host(queue, opencl_headers):
    return built(CHost, queue)


@pytest.fixture(params=["python_host", "c_host"])
def host(request, queue):
    return request.getfixturevalue(request.param)


def told(queue, host, a, b):
    """Whether the entry for buffers apart ran, and the alignment and size of `a` that it was given."""
    out = cl.Buffer(queue.context, FLAGS.COPY_HOST_PTR, hostbuf=(found := np.full(4, -1)))
    host.launch(IMAGE_KERNELS[b.type] if isinstance(b, cl.Image) else "pair", out, a, b)
    cl.enqueue_copy(queue, found, out)
    assert found[3] == 0, "the address that the kernel saw is less aligned"
    return tuple(found[:3])


@pytest.mark.parametrize("case", BUFFERS)
def test_buffers(queue, host, case):
    make, is_apart, alignment = BUFFERS[case]
    a, b = make(memory := Memory(queue.context))
    assert told(queue, host, a, b) == (is_apart, min(alignment, memory.step), a.size if a else 0)


def test_buffers_swapped_between_launches_with_the_same_sizes(queue, host):
    m = Memory(queue.context)
    pairs = [(m.a, m.b), (m.a, m.a), (m.b, m.a), (m.b, m.b)] * 2
    assert [told(queue, host, *pair)[0] for pair in pairs] == [1, 0] * 4


def test_handles_that_are_freed_and_reused(queue, host):
    m = Memory(queue.context)
    for whole in [m.a, m.b] * 10:
        part = m.part(whole, 1, is_held=False)
        assert told(queue, host, m.a, part)[0] == (whole is m.b)
        queue.finish()
        part.release()


@pytest.mark.parametrize(("stages", "given", "expected"), GRIDS, ids=str)
def test_grids(host, stages, given, expected):
    assert host.choose(stages, *given) == expected


@pytest.mark.on_a_cpu  # NVIDIA crashes as the test's own overlapping parts go
def test_array_slices(queue, python_host):
    step = (m := Memory(queue.context)).step
    whole = Array(queue, 3 * step, np.int8, data=m.a.get_sub_region(step, 3 * step))
    pairs = [
        (whole[step : 2 * step], whole[2 * step :]),
        (whole[step : 2 * step + 1], whole[2 * step :]),
        (whole[step:], m.part(m.a, 1)),
        (whole[step:], m.part(m.a, 2)),
        (whole[:step], whole[step:]),  # the first is passed as its whole buffer
    ]
    assert [told(queue, python_host, *pair)[0] for pair in pairs] == [1, 0, 1, 0, 0]


@pytest.mark.parametrize("is_shared", [False, True])
def test_memory_from_a_pool(queue, python_host, is_shared):
    if is_shared:
        shared_memory(queue.context)
        pool = tools.SVMPool(tools.SVMAllocator(queue.context, 128, queue=queue))
    else:
        pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    a, b = pool(1024), pool(1024)
    assert [told(queue, python_host, a, other)[0] for other in (b, a)] == [1, 0]


@pytest.mark.on_a_cpu  # NVIDIA launches no kernel with both a buffer and such a pointer
def test_shared_virtual_memory(queue, python_host):
    x, y = shared_memory(queue.context), shared_memory(queue.context)
    over_x = cl.Buffer(queue.context, FLAGS.USE_HOST_PTR, hostbuf=x)
    pairs = [
        (cl.SVM(x), cl.SVM(y)),
        (cl.SVM(x), Memory(queue.context).a),
        (cl.SVM(x), cl.SVM(x)),
        (cl.SVM(x[:512]), cl.SVM(x[512:])),  # a kernel may read beyond a view
        (cl.SVM(x), over_x),
    ]
    assert [told(queue, python_host, *pair)[0] for pair in pairs] == [1, 1, 0, 0, 0]
    out = Memory(queue.context).a
    choice = python_host.kernels["pair"].choose(queue, (1,), None, (out, cl.SVM(x[512:]), None))
    assert choice.real is None, "both entries need the size of a view, which is unknown"

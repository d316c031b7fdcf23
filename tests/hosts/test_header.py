"""The header's C does what the Python runtime does. It is loaded here as a shared library."""

import ctypes
import itertools
import subprocess
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pyopencl as cl
import pytest
from pyopencl import cltypes

import cltrans
from cltrans.hosts.builds import Build
from cltrans.hosts.embedding import self_contained
from cltrans.hosts.header import header_text, prefix_for
from cltrans.plan.formula import Formula, Launch, evaluate
from cltrans.plan.operations import ARITHMETIC

SOURCE = r"""
#include "inner/outer.h"
#include "inner/once.h"
// ??/ */ "\ caf\u00e9 %s LONG
typedef struct { long pad[2]; short lengths[2]; int length; } shape;
__kernel void sums(__global int *class, shape s, int4 v)
{
    int t[s.length + v.w], i = get_global_id(0), n = s.length + v.w;
    for (int j = 0; j < n; j++)
        t[j] = i + j;
    class[i] = t[i % n] + STEP + __LINE__;
}
__kernel void grows(__global int *a)
{
    int i = get_global_id(0), n = a[i], t[n];
    for (int j = 0; j < n; j++)
        t[j] = j;
    a[i] = t[n - 1];
}
__kernel void add(__global int *a, uchar by) { a[get_global_id(1) * 50 + get_global_id(0)] += by * STEP; }
""".replace(r"\u00e9", "\u00e9").replace("LONG", "x" * 5000)
PASSES = {
    "grows": ["pool:stack_bytes=400"],
    "add": ["widen:width=4,rows=2", "group:size=1x2"],
    "*": ["pool"],
}
WRAPPER = """
#include "k.h"
#include "k.h"
#define EXPORT extern "C" __attribute__((visibility("default")))
EXPORT cl_program build(cl_context c, const char *options) { return k_build(c, NULL, options, NULL); }
EXPORT cltrans_kernel *create(cl_program p, int n)
{
#ifdef ONLY_ADD
    return (void)n, k_create_add(p, NULL);
#else
    return (n == 0 ? k_create_add : n == 1 ? k_create_sums : k_create_grows)(p, NULL);
#endif
}
EXPORT cl_int set(cltrans_kernel *k, cl_uint at, size_t size, const void *p) { return cltrans_set_arg(k, at, size, p); }
EXPORT cl_int enqueue(cl_command_queue q, cltrans_kernel *k, cl_uint rank, size_t *offset, size_t *size, size_t *group)
{
    return cltrans_enqueue(q, k, rank, offset, size, group, 0, NULL, NULL);
}
EXPORT void release(cltrans_kernel *k) { cltrans_release_kernel(k); }
EXPORT int64_t compute(int n, int64_t a, int64_t b)
{
    static const cltrans_op ops[] = {OPS};
    return cltrans_compute(ops[n], a, b, 7);
}
"""
UNKNOWN = -(2**63)


class Report(ctypes.Structure):
    _fields_ = [
        ("entry", c_char_p),
        ("is_fallback", c_int),
        ("scratch", c_size_t),
        ("overflow", c_size_t),
    ]


def library(folder, source, passes, *flags):
    (folder / "inner").mkdir()
    (folder / "inner" / "once.h").write_text("#pragma once\nenum { STEP = BASE + 1 };")
    (folder / "inner" / "outer.h").write_text('\ufeff#include "once.h" /* two\nlines */\n')
    (path := folder / "k.cl").write_text(source)
    result = cltrans.transform(path, passes, options=["-D", 'BASE="1 + 1"'])
    (folder / "k.h").write_text(header_text([Build.of(result)], "k"), "ascii")
    ops = ", ".join(f"CLTRANS_{each.c_name}" for each in ARITHMETIC.values())
    (folder / "wrapper.cpp").write_text(WRAPPER.replace("OPS", ops))
    strict = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror"]
    subprocess.run(
        ["gcc", "-std=c99", *strict, "-fsyntax-only", "-xc", "-"],
        input=b'#include "k.h"',
        cwd=folder,
        check=True,
    )
    command = [
        "g++",
        "-std=c++11",
        *strict,
        *flags,
        "-shared",
        "-fPIC",
        "wrapper.cpp",
        "-o",
        "k.so",
        "-lOpenCL",
    ]
    subprocess.run(command, cwd=folder, check=True)
    for header in (folder / "inner").iterdir():
        header.unlink()  # the embedded source needs none
    loaded = ctypes.CDLL(str(folder / "k.so"))
    loaded.build.restype = loaded.create.restype = c_void_p
    loaded.compute.restype = c_int64
    return loaded


@pytest.fixture(scope="module")
def c(tmp_path_factory, opencl_headers):
    return library(tmp_path_factory.mktemp("header"), SOURCE, PASSES)


class Host:
    """Launches through C on pyopencl's objects."""

    def __init__(self, c, queue, number, options=None):
        self.c, self.queue = c, queue
        self.kernel = c_void_p(
            c.create(c_void_p(c.build(c_void_p(queue.context.int_ptr), options)), number)
        )
        self.last = ctypes.cast(self.kernel, ctypes.POINTER(Report)).contents

    def launch(self, array, values, grid, group=None, offset=None):
        buffer = cl.Buffer(self.queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
        for at, value in enumerate([np.uintp(buffer.int_ptr), *values]):
            assert self.c.set(self.kernel, at, c_size_t(value.nbytes), value.tobytes()) == 0
        sizes = [each and byref((c_size_t * len(each))(*each)) for each in (offset, grid, group)]
        status = self.c.enqueue(c_void_p(self.queue.int_ptr), self.kernel, len(grid), *sizes)
        cl.enqueue_copy(self.queue, found := np.empty_like(array), buffer)
        return status, found


def test_each_operation_agrees_with_python_or_says_that_it_cannot(c):
    edges = [0, 1, 2, 7, 32, 63, 64, 65, 2**31, 2**32 + 5, 2**62, 2**63 - 1]
    numbers = [*edges, *(-each for each in edges)]
    for (n, op), a, b in itertools.product(enumerate(ARITHMETIC), numbers, numbers):
        if op in ("signed", "unsigned") and not 0 < b <= 64:
            continue
        operands = {"floor_pow2": (a,), "select": (a, b, 7)}.get(op, (a, b))
        exact = evaluate(Formula(op, operands), Launch((1,)))
        assert c.compute(n, c_int64(a), c_int64(b)) == (exact if abs(exact) < 2**63 else UNKNOWN), (
            op,
            a,
            b,
        )


@pytest.mark.parametrize(
    ("grid", "group", "offset"),
    [((47, 7), None, (3, 1)), ((48, 5), (8, 1), None), ((5,), None, None)],
)
def test_stages_follow_one_another(c, queue, grid, group, offset):
    host, expected = Host(c, queue, 0), np.zeros((8, 50), np.int32)
    status, found = host.launch(expected.copy(), [np.uint8(2)], grid, group, offset)
    (x, y), (width, height) = offset or (0, 0), (*grid, 1)[:2]
    expected[y : y + height, x : x + width] = 6
    np.testing.assert_array_equal(found, expected)
    assert (status, host.last.entry, host.last.is_fallback) == (0, b"add_x4x2", grid != (47, 7))
    c.release(host.kernel)


def test_a_bad_grid_gets_the_drivers_error(c, queue):
    status, _ = Host(c, queue, 0).launch(np.zeros(400, np.int32), [np.uint8(2)], (48, 5), (7, 1))
    assert status == cl.status_code.INVALID_WORK_GROUP_SIZE


def test_sizes_come_from_members_beyond_64_bits(c, queue):
    host, items = Host(c, queue, 1), np.arange(300, dtype=np.int32)
    for length, entry in ((12, b"sums_local"), (3000, b"sums_global"), (5000, b"sums_global")):
        values = [np.int32([-1] * 5 + [length]), cltypes.make_int4(-1, -1, -1, -2)]
        status, found = host.launch(items, values, (300,))
        assert (status, host.last.entry) == (0, entry)
        assert (host.last.scratch >= 4 * (length - 2)) == (entry == b"sums_global")
        np.testing.assert_array_equal(found, items + items % (length - 2) + 3 + 11)
    values = [np.int32([0] * 5 + [2**30]), cltypes.make_int4(0, 0, 0, 0)]
    assert host.launch(items, values, (300,))[0] == -9002
    c.release(host.kernel)


def test_an_overflow_is_reported(c, queue):
    host = Host(c, queue, 2)
    status, found = host.launch(np.full(64, 100, np.int32), [], (64,))
    assert (status, set(found)) == (0, {99})
    status, _ = host.launch(np.full(64, 101, np.int32), [], (64,))
    assert (status, host.last.overflow) == (-9001, 404)


def test_other_macros_get_the_original(queue, tmp_path, opencl_headers):
    source = "#ifndef STEP\n#define STEP 1\n#endif\n" + SOURCE.splitlines()[-1]
    c = library(tmp_path, source, ["widen:width=4"], "-DONLY_ADD")
    for options, entry, step in ((None, b"add_x4", 1), (b"-DSTEP=5", b"add", 5)):
        host = Host(c, queue, 0, options)
        status, found = host.launch(np.zeros(50, np.int32), [np.uint8(2)], (50,))
        assert (status, host.last.entry, set(found)) == (0, entry, {2 * step})


def test_options_from_a_drivers_variable_get_the_original(
    queue, tmp_path, opencl_headers, monkeypatch
):
    c = library(
        tmp_path, "#define STEP 1\n" + SOURCE.splitlines()[-1], ["widen:width=4"], "-DONLY_ADD"
    )
    monkeypatch.setenv("AMD_OCL_BUILD_OPTIONS_APPEND", "-DUNUSED")
    host = Host(c, queue, 0, None)
    status, _ = host.launch(np.zeros(50, np.int32), [np.uint8(2)], (50,))
    assert (status, host.last.entry) == (0, b"add")


FAILING_BUILDS = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
static int builds, failures;
static const char *text;
static cl_int log_of(size_t size, void *to, size_t *length)
{
    if (length) *length = strlen(text) + 1;
    if (to) memcpy(to, text, size);
    return CL_SUCCESS;
}
#define clBuildProgram(...) (++builds <= failures ? CL_BUILD_PROGRAM_FAILURE : clBuildProgram(__VA_ARGS__))
#define clGetProgramBuildInfo(program, device, name, size, to, length) log_of(size, to, length)
#include "k.h"
int count_builds(cl_context context, const char *log, int failing, cl_int *status)
{
    builds = 0, failures = failing, text = log;
    clReleaseProgram(k_build(context, NULL, NULL, status));
    return builds;
}
"""


def test_a_build_that_loses_the_race_for_pocls_cache_is_tried_again(
    queue, tmp_path, opencl_headers
):
    (tmp_path / "k.h").write_text(
        header_text([Build.of(cltrans.transform("kernel void k(void) {}", []))], "k")
    )
    (tmp_path / "k.c").write_text(FAILING_BUILDS)
    subprocess.run("gcc -shared -fPIC k.c -o k.so -lOpenCL".split(), cwd=tmp_path, check=True)
    count_builds = ctypes.CDLL(str(tmp_path / "k.so")).count_builds

    def outcome(log, failures):
        count = count_builds(
            c_void_p(queue.context.int_ptr), log, failures, byref(status := c_int())
        )
        return count, status.value

    lost, failed = b"Device cpu failed to build the program", cl.status_code.BUILD_PROGRAM_FAILURE
    assert outcome(lost, 2) == (3, 0)
    assert outcome(lost, 99) == (8, failed)
    assert outcome(b"error: k.cl:1:1: no\n" + lost, 99) == (1, failed)


def test_a_files_name_gives_a_name_for_c():
    names = ["image-ops.cl.h", "3d */ x.h", "cltrans.h", ".h"]
    assert list(map(prefix_for, names)) == [
        "image_ops",
        "kernels_3d_x",
        "kernels_cltrans",
        "kernels",
    ]


def test_other_macros_cannot_change_a_launchers_types(queue):
    source = "typedef REAL real;\n__kernel void k(__global float *a, real by) { a[0] = by + MORE; }"
    text = self_contained(cltrans.transform(source, options="-DREAL=int -DMORE=1").trees().unit)
    cl.Program(queue.context, text).build("-DREAL=int -DMORE=2")
    with pytest.raises(cl.RuntimeError, match="conflicting types"):
        cl.Program(queue.context, text).build("-DREAL=float -DMORE=1")


def test_has_include_keeps_its_answer(tmp_path):
    (tmp_path / "more.h").write_text("")
    lines = [
        '#if __has_include("more.h")',
        "__kernel void yes(void) {}",
        "#else",
        "#error",
        "#endif",
    ]
    (path := tmp_path / "k.cl").write_text("\n".join(lines))
    assert list(cltrans.transform(self_contained(cltrans.transform(path).trees().unit)).plans) == [
        "yes"
    ]


def test_two_headers_with_one_prefix_clash(tmp_path, opencl_headers):
    results = (cltrans.transform(f"__kernel void k(__global int *a) {{ *a = {n}; }}") for n in "12")
    text = "".join(header_text([Build.of(each)], "k") for each in results)
    done = subprocess.run(
        ["gcc", "-fsyntax-only", "-xc", "-"], input=text, text=True, capture_output=True
    )
    assert "redefinition" in done.stderr


WAITING = """
__kernel void add(__global int *a, int n)
{
    int i = get_global_id(0), own[3];
    BODY
}
__kernel void sums(__global int *a, int n)
{
    int i = get_global_id(0), own[n];
    BODY
}
__kernel void grows(__global int *a) { a[get_global_id(0)] += 2; }
""".replace(
    "BODY",
    """for (int j = 0; j < 3; j++) own[j] = i + j;
    if (get_group_id(0) == 1) return;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i % 3 == 0) return;
    a[i] = own[i % n];""",
)


def test_output_for_a_gpu_keeps_clear_of_the_faults_of_the_driver_that_it_meets(
    queue, tmp_path, opencl_headers
):
    passes = {"grows": ["widen:width=2"], "*": ["pool:min_bytes=0,placement=local"]}
    c, ids = library(tmp_path, WAITING, passes), np.arange(48, dtype=np.int32)
    is_pocl = "Portable" in queue.device.platform.name
    entries = [b"add", b"sums_local_phased"] if is_pocl else [b"add_local", b"sums_local"]
    for number, entry in enumerate(entries):
        host = Host(c, queue, number)
        status, found = host.launch(0 * ids, [np.int32(3)], (48,), (16,))
        assert (status, host.last.entry) == (0, entry)
        if entry != b"add":
            np.testing.assert_array_equal(found, (ids + ids % 3) * (ids % 3 > 0) * (ids // 16 != 1))
    host = Host(c, queue, 2)
    assert (host.launch(ids, [], (48,))[0], host.last.entry) == (0, b"grows_x2")

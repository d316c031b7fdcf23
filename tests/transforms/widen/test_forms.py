"""Runs of clamped subscripts, members, rows of a work-item's own, stragglers and geometry."""

import subprocess
import sys
from dataclasses import replace

import form_cases
import numpy as np
import pyopencl as cl
import pytest
from harness import Pair, assert_clean, launch

import cltrans
import cltrans.toolkit
from cltrans.target.faults import NO_FAULTS


@pytest.mark.parametrize("name", form_cases.CASES)
def test_the_same_bits(queue, name):
    form_cases.check(queue, name, 16 if len(name) % 2 else 8)


def test_clean_under_oclgrind(tool):
    assert_clean(
        tool("oclgrind"), form_cases.__file__, *form_cases.CASES, options="-cl-opt-disable"
    )


GEOMETRY = """__kernel void k(__global const float4 *a, __global const float4 *b, __global float4 *o)
{
    int i = get_global_id(0);
    o[3 * i] = (float4)(dot(a[i].xyz, b[i].xyz), length(a[i]), distance(a[i].xy, b[i].xy), fast_length(b[i].xyz));
    o[3 * i + 1] = normalize(a[i]);
    o[3 * i + 2] = cross(a[i], -b[i].yxzw * (float4)(1, -1, 1, 1) * 0 + (float4)(0, 0, 2, 5));
}"""


def test_geometry_keeps_what_the_driver_gives_for_extremes(queue):
    rng = np.random.default_rng(1)
    a, b = (rng.random((64, 4), "f4") + 0.5 for _ in "ab")
    b += 2
    for at, scale in enumerate([0, 1e-30, 1e-20, 1e19, 1e30, np.inf, np.nan]):
        a[7 * at + 1] *= scale
    pair = Pair(queue, GEOMETRY, ["widen:width=8"], target="cpu")
    assert "sqrt(" in pair.result.source
    kernels = cl.Kernel(pair.original, "k"), pair.program.k
    want, got = (launch(queue, k, (64,), [a, b, np.zeros((192, 4), "f4")])[2] for k in kernels)
    np.testing.assert_allclose(got, want, rtol=4 * np.finfo("f4").eps)


def test_geometry_rounds_as_pocl_does(queue):
    if "Portable" not in queue.device.platform.name:
        pytest.skip("other drivers may round otherwise")
    source = GEOMETRY.replace("normalize(a[i])", "dot(a[i], b[i]) + dot(a[i].lo, b[i].hi)")
    source = source.replace("fast_length", "length").replace("(1, -1, 1, 1) * 0", "(1, -1, 1, 1)")
    a, b = np.random.default_rng(1).random((2, 4096, 4), "f4")
    pair = Pair(queue, source, ["widen:width=8"], target="cpu")
    pair.check("k", (4096,), [a, b, np.zeros((3 * 4096, 4), "f4")])


def test_a_component_that_is_never_set_is_stored_as_zero(queue):
    source = """__kernel void k(__global float4 *a) {
        int i = get_global_id(0);
        float4 v;
        v.x = a[i].w, v.y = a[i].x * 2, v.z = exp(a[i].y);
        a[i] = v;
    }"""
    kernel = cltrans.Program(queue.context, source, ["widen:width=8"], target="cpu").build().k
    assert not launch(queue, kernel, (64,), [np.ones((64, 4), "f4")])[0][:, 3].any()


def test_exact_keeps_every_bit(queue):
    source = GEOMETRY.replace(
        "normalize(a[i])", "normalize(a[i]) + exp(a[i].x) * sin(b[i].y) + pow(a[i].z, b[i].w)"
    )
    a, b = np.random.default_rng(1).random((2, 4096, 4), "f4")
    pair = Pair(queue, source, ["widen:width=8,exact=true"], target="cpu")
    pair.check("k", (4096,), [a, b, np.zeros((3 * 4096, 4), "f4")])


def test_a_few_trips_along_a_row_run_the_original():
    body = form_cases.CASES["own row"][1]
    plan = cltrans.transform(f"{form_cases.HEAD}{body}\n}}", ["widen"], target="cpu").plans["k"]
    launches = (cltrans.toolkit.Launch((4096,), arguments=(0, 0, 0, 4096, m)) for m in (3, 500))
    assert [plan.choose(each)[0].entry for each in launches] == ["k", "k_x8"]


def test_a_subscript_that_wraps_is_no_row(queue):
    body = "for (int j = 0; j < 256; j++) o[i * 256 + (uchar)(m + j)] = a[i * 256 + (uchar)(n + j)] + j;"
    pair = Pair(queue, f"{form_cases.HEAD}{body}\n}}", ["promote", "widen:width=8"], target="cpu")
    a = np.random.default_rng(1).random(17 * 256, "f4")
    pair.check("k", (16,), [a, -a, np.zeros(1, "i4"), np.int32(16), np.int32(251)])


@pytest.mark.parametrize("width", [8, 32])
def test_stragglers_return_from_a_helper(queue, width):
    source = """int escape(float c, int most) {
        float z = 0;
        for (int j = 0; j < most; j++) { z = z * z + c; if (z > 2) return j; }
        return -1;
    }
    __kernel void k(__global const float *a, __global int *o) {
        int i = get_global_id(0), j = 0;
        while (a[i + j] < 0.9f && j < 9) j++;
        if (j != 3) o[i] = escape(a[i] + 0.2f, 50) + j;
    }"""
    pair = Pair(queue, source, [f"widen:width={width}"], target="cpu")
    assert "stays" in pair.result.source
    pair.check("k", (512,), [np.random.default_rng(1).random(600, "f4"), np.zeros(512, "i4")])


def test_vectors_wider_than_the_registers_build_without_a_warning(queue):
    source = "kernel void k(global float *a) { int i = get_global_id(0); a[i] = exp(a[i]); }"
    program = cltrans.Program(queue.context, source, ["widen:width=16"], strict=True)
    assert "k_x16" in program.build(["-Werror"]).result.source


BEHIND_A_GUARD_PAGE = """
import ctypes, mmap, sys
import numpy as np, pyopencl as cl, cltrans

context, name, size = cl.create_some_context(interactive=False), sys.argv[1], 1 << 16
memory = np.frombuffer(mmap.mmap(-1, mmap.PAGESIZE + size), np.uint8)
assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data), mmap.PAGESIZE, 0) == 0
given = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=memory[mmap.PAGESIZE :])
source = f'''kernel void k(global const {name} *a, global {name} *o) {{
    int i = get_global_id(0), s = a[i]; if (i > 0) s += a[i - 1]; o[i] = s / 2; }}'''
queue, program = cl.CommandQueue(context), cltrans.Program(context, source, ["widen:width=8"])
program.build().k(queue, (size // 4,), None, given, cl.Buffer(context, 0, size)).wait()
"""


@pytest.mark.parametrize("element", ["uchar", "float"])
def test_an_inactive_first_lane_loads_nothing(element):
    """A result would not show it, but a page that cannot be read does."""
    subprocess.run([sys.executable, "-c", BEHIND_A_GUARD_PAGE, element], check=True)


@pytest.mark.parametrize(
    ("element", "faults", "is_forced"),
    [("float", NO_FAULTS, True), ("uchar", NO_FAULTS, False), ("float", None, False)],
)
def test_a_masked_load_is_forced_onto_vectors_only_where_that_is_safe(element, faults, is_forced):
    source = f"""kernel void k(global const {element} *a, global int *o) {{
        int i = get_global_id(0), s = 0; if (o[i]) s = a[i] > 1; o[i] = s; }}"""
    target = replace(cltrans.Target.of("cpu"), driver_faults=faults)
    output = cltrans.transform(source, ["widen:width=8"], target=target).source
    assert ("vectorize_width" in output) == is_forced

"""A lane gives the original's result, whatever it and its neighbours hold."""

import builtin_sweep
import numpy as np
import pyopencl as cl
import pytest
from harness import Pair, launch

import cltrans
from cltrans.toolkit import Fault

i32, f32 = np.int32, np.float32
# The operations that have failed the whole sweep on some driver, and their nearest kin.
SUSPECTS = {
    "float": r"(sin|cos|tan|sincos|clamp|min|sign)\(|\(u?(char|short|int)\)|uchar(_rt.)?\(|_short_sat\(|\+=",
    "double": r"fmod|pown?\(|= sin\(|\(u(char|int)\)|convert_uint_rte",
    "int": r"a [/%] b|<<|mul24|clamp",
}


@pytest.mark.parametrize(
    ("element", "width", "target"),
    [("float", 8, None), ("float", 4, "nvidia"), ("double", 8, None), ("int", 8, None)],
)
def test_a_part_of_the_sweep(queue, element, width, target):
    chosen = builtin_sweep.operations(element, SUSPECTS[element])
    assert len(chosen) > 3
    lines = builtin_sweep.sweep(queue, element, chosen, width, target)
    if cltrans.Target.of(queue.device).faults & (Fault.ZERO_DIVISOR | Fault.WIDE_BYTES):
        lines = [each for each in lines if builtin_sweep.LEFT_ALONE not in each]
    assert lines == []


def kernel(body, guard="if (i >= 1 << 20) return;"):
    return f"""
    float unit(float v) {{ return clamp(v, 0.0f, 1.0f); }}
    uchar byte(float v) {{ return v; }}
    kernel void k(global const float *x, global const uchar *in, global uchar *out, int n)
    {{ int i = get_global_id(0); {guard} float v = x[i] * 255 + 0.5f; {body} }}"""


SUM = "float s = 0; for (int j = 0; j < n; j++) s += v * j;"


def pixels(count=4096):
    x = np.linspace(-0.3, 1.3, count).astype(f32)
    x[::97], x[5::101] = np.nan, 1e20
    return [x, np.arange(count).astype(np.uint8), np.zeros(4 * count, np.uint8), i32(3)]


def test_output_for_a_gpu_is_right_on_a_driver_that_it_was_not_made_for(queue):
    source = "kernel void k(global float *x) { x[get_global_id(0)] = sin(x[get_global_id(0)]); }"
    made = cltrans.transform(source, ["widen:width=4"], target="nvidia").source
    program, x = cl.Program(queue.context, made).build(), np.array([1e-4, 1e20, 1e-6, 1], f32)
    (result,) = launch(queue, program.k_x4, (1,), [x, np.uint64(0), np.uint64(4)])
    np.testing.assert_allclose(result, np.sin(x.astype(float)), rtol=1e-6)


@pytest.mark.parametrize(
    "body",
    [
        "out[i] = v;",
        "if (i < 1000 * n) out[i] = convert_uchar(v);",
        "out[i] = byte(v);",
        "uchar sum = in[i]; sum += v; out[i] = sum;",
        "out[i] = (uint)v >> 24;",
        "out[i] = fmin(v, 255.0f);",
        "out[i] = unit(v) * 256;",
        "out[i] = convert_uchar_rte(unit(v) * 255.9f);",
        "out[i] = (char)(v < 0 ? 0 : v > 9 ? 9 : v);",
        "float u = unit(v); if (n) u = v; out[i] = u;",
        "float u = 0; for (int j = 0; j < 3; j++) { out[i] = u; u = v; }",
        "for (int j = i - 1; j <= i + 1; j++) v *= 1.1f; out[i] = v;",
        "for (int j = 0; j < n; j++) out[n * i + j] = v * j;",
        f"{SUM} out[2 * i] = s; out[2 * i + 1] = -s;",
        f"{SUM} for (int j = 0; j < 4; j++) out[4 * i + j] = s * j;",
        "float u = n; if (in[i]) u = -n; out[i] = u;",
        # The driver drops an unused loop, and has a copy of the kernel for a loop with no trips.
        f"{SUM} out[i] = v;",
        "for (int j = 0; j < n; j++) v *= 1.1f; out[i] = v;",
        "int s = 0; for (int j = 0; j < n; j++) s += i; out[i] = s * 0.5f;",
        "float s = 0; for (uint j = 0; j < 3; j++) s += v * j; out[i] = s;",
        "float s = 0; for (int j = 8; j; j >>= 1) s += v * j; out[i] = s;",
        "float s = 0; for (int j = 0; j < (n & 3); j++) s += v * j; out[i] = s;",
        "float s = 0; for (int j = 0; j < n; j++) s = v * (j + 1); out[i] = s;",
        "float s = 0, t = 0; for (int j = 0; j < n; j++) s = v * j, s *= s, t += v; out[i] = s;",
        "float s = 0; for (int j = 0; j < n; j++) if (n > 5) s = x[i + j]; out[i] = s;",
        "float s = 0; for (int j = 0; j < n; j++) { s += v * j; if (n > 5) break; } out[i] = s;",
        "float s = 0; for (int j = 0; j < n; j++) s = n > 5 ? v : s + v * j; out[i] = s;",
        "int s = 0; for (int j = 0; j < n; j++) s += in[i] * j; out[i] = s * 1.5f;",
    ],
)
def test_a_conversion_that_the_driver_may_vectorise_is_left_to_it(body):
    cpu, gpu = (
        cltrans.transform(kernel(body), ["widen:width=4"], target=target).remarks[0]
        for target in ("cpu", "gpu")
    )
    assert not cpu.applied and "may not fit its integer type" in cpu.message
    assert cpu.location.line in (3, 5)
    assert gpu.applied == ("byte(v)" not in body and "uchar sum" not in body)  # stray bits there


BOUNDED_OR_SCALAR = [
    "out[i] = unit(x[i]) * 255 + 0.5f;",
    "v = fmin(fmax(v, 0.0f), 255.0f); out[i] = v;",
    "if (v < 0) v = 0; if (v > 255) v = 255; out[i] = v;",
    "out[i] = v > 0 && v < 256 ? v : 7;",
    "out[i] = 0.299f * in[i] + 0.701f * (255 - in[i]);",
    "out[i] = convert_uchar_sat(v) + (uchar)(n * 2.5f);",
    f"{SUM} out[i] = s / n;",
    "float s = 0, d; for (int j = 0; j < n; j++) { d = v * j; s += d * d; } out[i] = s;",
    "float e; int j = 0; do e = v * v * 0.5f + 1, v = e; while (++j < n); out[i] = e * 99;",
    "int s = 0; for (int j = 0; j < n; j++) s += in[(i + j) & 4095]; out[i] = s * 1.5f;",
    f"{SUM} out[i] = byte(s) + ((uint)s >> 24);",
    "int j = 0; while (j < n && v < 300) v *= 1.1f, j++; out[i] = j * 99.0f;",
]


@pytest.mark.parametrize("body", BOUNDED_OR_SCALAR)
@pytest.mark.on_a_cpu
def test_other_conversions_are_widened_by_default(queue, body):
    pair = Pair(queue, kernel(body), ["widen"], target="cpu")
    pair.check("k", (1 << 18,), pixels(1 << 18), local=(16,))


@pytest.mark.parametrize(
    "guard",
    ["", "if (n < 0) return;", "if (get_group_id(0) > 9000) return;", "if (i < n) out[0] = 1;"],
)
def test_a_conversion_after_a_loop_that_a_group_runs_alike_is_left_to_a_driver_that_cuts_there(
    guard,
):
    def is_widened(faults):
        target = cltrans.Target(name="cpu", is_gpu=False, driver_faults=faults)
        source = kernel(f"{SUM} out[i] = s;", guard)
        return cltrans.transform(source, ["widen:width=4"], target=target).remarks[0].applied

    assert is_widened(Fault.VECTOR_CONVERSIONS)
    assert not is_widened(Fault.VECTOR_CONVERSIONS | Fault.UNIFORM_LOOPS)


@pytest.mark.parametrize("guard", ["", "if (i >= 4000) return;"])
@pytest.mark.parametrize("trip", ["s += x[i] * (j + 1)", "s = x[i] * (j + 1)"])
def test_a_float_from_a_loop_converts_as_in_the_original_whether_widened_or_not(queue, guard, trip):
    """With so wide a store, PoCL finds vectors worth it wherever it can use them."""
    source = f"""kernel void k(global const float *x, global long *out, int n) {{
        int i = get_global_id(0); {guard} float s = 0;
        for (int j = 0; j < n; j++) {trip};
        out[i] = (ushort)s; }}"""
    pair = Pair(queue, source, ["widen:width=8"])
    arguments = [np.linspace(-9e4, 9e4, 4096, dtype=f32), np.zeros(4096, "i8"), i32(3)]
    theirs, ours = (
        launch(queue, x.k, (4096,), arguments, (64,)) for x in (pair.original, pair.program)
    )
    np.testing.assert_array_equal(ours[1], theirs[1])


def test_a_private_volatile_still_rounds_between_a_product_and_a_sum(queue):
    source = """
    float squared(float v) { volatile float product = v * v; return product; }
    kernel void k(global float *x, global float *y, global float *z, int n)
    {
        int i = get_global_id(0);
        volatile float product = x[i] * x[i], both[2];
        both[n] = y[i] * y[i];
        x[i] = product - 1;
        y[i] = both[n] - 1;
        z[i] = squared(z[i]) - 1;
    }"""
    near_one = 1 + np.arange(64, dtype=f32) * f32(2**-16)
    pair = Pair(queue, source, ["widen:width=4"], ["-cl-fast-relaxed-math"])
    # NVIDIA fuses them in the original all the same, so that is no reference.
    results = launch(queue, pair.program.k, (64,), [*(near_one.copy() for _ in range(3)), i32(1)])
    assert all((result == near_one * near_one - 1).all() for result in results)
    assert pair.result.source.count("volatile float4") == 3


@pytest.mark.declined_with(Fault.ZERO_DIVISOR)
@pytest.mark.parametrize("width", [4, 32])
def test_an_inactive_lane_evaluates_no_initialiser(queue, width):
    source = """
    typedef struct { int a, b; } Pair;
    kernel void k(global int *x, global const Pair *pairs, int n)
    {
        int i = get_global_id(0);
        x[i] -= 1;
        if (x[i] % 3 == 1) {
            int far = (x[i] % 3 - 1) << 28;
            int w[2][2] = {{x[i], pairs[far].a}, [1] = {99 / (x[i] % 3), pairs[n].b}};
            Pair p[2] = {pairs[far + i % 2], {x[i], 5}};
            x[i] = w[i & 1][i >> 1 & 1] + p[i >> 2 & 1].a;
        }
    }"""
    args = [np.arange(1, 71, dtype=i32), np.arange(4, dtype=i32), i32(1)]
    Pair(queue, source, [f"widen:width={width}"]).check("k", (70,), args)


@pytest.mark.parametrize(
    ("body", "spec", "target", "conditions"),
    [
        ("x[i] *= 2;", "widen", "cpu", "work-items, 128+ in dimension 0, groups too short"),
        ("x[(uint)i + n] = 1;", "widen:width=4", "cpu", "INT_MAX, buffers under 16 GiB"),
        ("x[i] = get_local_id(0);", "widen:width=4", "gpu", "groups a multiple of 4 wide"),
        (
            "float s = 0; for (int j = 0; j < n; j++) s += x[j * n + i]; x[i] = s;",
            "widen",
            "gpu",
            "a multiple of 4 in dimension 0",
        ),
    ],
)
def test_the_remark_states_each_condition_of_the_plan(body, spec, target, conditions):
    source = f"kernel void k(global float *x, int n) {{ int i = get_global_id(0); {body} }}"
    assert conditions in cltrans.transform(source, [spec], target=target).remarks[0].message

"""With AVX-512, LLVM mixes up the operands where a test chooses between a merge and its part."""

import numpy as np
import pytest
from harness import Pair

import cltrans
from cltrans.analysis import Analyses
from cltrans.workarounds.merges import merges_bits

SOURCE = """uint put(uint to, uint from, uint mask) { return (to & ~mask) | (from & mask); }

__kernel void k(__global uint *out, __global const uint *in, int n)
{
    int i = get_global_id(0);
    uint a = in[i] + 1, b = out[i] + 1;
    if (in[i + 64] & 4) { BODY }
    out[i] = b;
}"""
RISKY = [
    "b = (a & 0x0ff00f0f) | (b & ~0x0ff00f0f);",
    "b = (b & 0x0ff00f0f) | (a & ~0x0ff00f0f);",
    "b = (b & 0xffffff0f) + (a & 0xf0);",
    "b = (a & 0xf0) ^ (b & ~0xf0);",
    "b &= ~0x70; b |= a & 0x70;",
    "b ^= (a ^ b) & 0x1234;",
    "uint d = a ^ b; d &= 0x1234; b ^= d;",
    "b = (b & ~255) | (uchar)a;",
    "uint high = b >> 5; b = high << 5 | a % 32;",
    "b = b / 8 * 8 + a % 8;",
    "b = b - (b & 7) + (a & 7);",
    "b = (b & 0x55555555) | (a & 0x55555555) << 1;",
    "b = ((b | 7) - 7) + (a ^ (a & ~7));",
    "uint t = (b | 7) ^ 7; b = a * 3 & 7; b += t;",
    "b = ~(~b | ~7) | (a & ~7);",
    "b = (b | 7) & (a | ~7);",
    "b = min(a & 7, 7u) | (b & ~7);",
    "b += (a & 7) - (b & 7);",
    "b = put(b, a, 0x3c);",
    "b = put(b, a, 0x3c); out[i + 64] = put(b, a, in[i]);",
    "for (int j = 3; j < 4; j++) b = (a & 1u << j) | (b & ~(1u << j));",
    "b = bitselect(b, a, 0x3cu);",
    "b = bitselect(a, b, 0x3cu);",
    "b = as_uint(bitselect(as_float(b), as_float(a), -0.0f));",
    "b = as_uint(copysign(as_float(b), as_float(a)));",
    "b = as_uint(copysign(as_float(a), as_float(b)));",
    "b = as_uint(fabs(as_float(a))) | (b & 0x80000000);",
]
HARMLESS = [
    "b = (a & b) | (~a & in[i + 1]);",
    "b = (a & n) | (b & ~n);",
    "b = (a & 255) + (b & 255);",
    "b = (a & 255) << 8 | (b & 255);",
    "b *= 0x9e3779b1; b ^= b >> 15; b *= 0x85ebca6b; b ^= b >> 13;",
    "for (uint left = a & 255; left; left &= left - 1) b++;",
    "b = a << 7 | a >> 25;",
    "out[i + 64] = a ^ (b & 31);",
    "b = a / 3 * 3 + b % 3;",
    "b = bitselect(a, b, in[i + 1]);",
]


def widened(body, target):
    result = cltrans.transform(SOURCE.replace("BODY", body), ["widen:width=8"], target=target)
    assert result.remarks[0].applied
    return result.source


@pytest.mark.parametrize("body", RISKY)
def test_a_merge_keeps_its_result(queue, body):
    random = np.random.default_rng(0)
    args = [random.integers(0, 2**32, 128, np.uint32) & 0xBFFFFFFF for _ in range(2)]
    pair = Pair(queue, SOURCE.replace("BODY", body), ["widen:width=8"])
    pair.check("k", (64,), [*args, np.int32(3)], local=(1,))


@pytest.mark.parametrize("body", RISKY)
def test_only_a_target_with_the_fault_is_cured(body):
    assert "int zero" in widened(body, "cpu")
    assert "int zero" not in widened(body, "nvidia")


@pytest.mark.parametrize("body", RISKY)
def test_a_cured_entry_has_the_shape_no_more(body):
    result = cltrans.transform(SOURCE.replace("BODY", body), ["widen:width=8"], target="cpu")
    analyses = Analyses(result.trees().module)
    entry = analyses.module.functions["k_x8"]
    assert not merges_bits(analyses.call_graph.reachable(entry), analyses)


@pytest.mark.parametrize("body", HARMLESS)
def test_other_bits_stay_as_they_are(body):
    assert "int zero" not in widened(body, "cpu")


@pytest.mark.parametrize("type_", ["float", "double"])
@pytest.mark.parametrize("width", [2, 4])
def test_copysign_keeps_zeros_and_infinities(queue, type_, width):
    source = f"""__kernel void k(__global {type_} *x, __global const {type_} *y) {{
        int i = get_global_id(0);
        if (y[i] != 1) x[i] = copysign(x[i], y[i]); else x[i] = copysign(2, x[i]); }}"""
    values = np.array([0, -0.0, np.inf, -np.inf, 1, -1, 2.5, -1e-30], type_[0])
    args = [np.repeat(values, 8), np.tile(values, 8)]
    Pair(queue, source, [f"widen:width={width}"]).check("k", (64,), args)


@pytest.mark.parametrize(
    "rounded",
    ["convert_ushort_sat_rte(v)", "convert_ushort_sat_rtn(v)", "convert_ushort_sat(round(v))"],
)
def test_two_floats_are_rounded_as_four(queue, rounded):
    source = f"""__kernel void k(__global uchar *out, __global const float *in, int n) {{
        long i = get_global_id(0);
        float v = in[i * 4];
        for (int j = 0; j < n; j++)
            if ({rounded} < i) out[i * 40 + j] += out[i * 40 + j + 9]; }}"""
    floats = np.random.default_rng(0).integers(-9, 200, 256).astype("f") / 2
    pair = Pair(queue, source, ["widen:width=2"])
    pair.check("k", (64,), [np.ones(64 * 40, np.uint8), floats, np.int32(2)], local=(1,))
    assert ".xyxy" in cltrans.transform(source, ["widen:width=2"], target="cpu").source

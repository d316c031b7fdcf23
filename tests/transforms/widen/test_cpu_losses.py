"""Kernels that a CPU runs best as they are, beside like ones that gain."""

from dataclasses import replace

import pytest

import cltrans

CPU = replace(cltrans.Target.of("cpu"), max_vector_bits=1024)
SOURCE = """
#define at (i * w + x)
int digit(int v, int base) { return v % base; }
kernel void k(global const T *a, global const T *b, global T *o, int w, int h, int mode)
{
    int i = get_global_id(0);
    if (i >= h) return;
    BODY
}"""
ROW = "for (int x = 0; x < w; x++)"


def transformed(element, body, spec="widen"):
    source = f"typedef {element} T;" + SOURCE.replace("BODY", body)
    return cltrans.transform(source, [spec], target=CPU)


@pytest.mark.parametrize(
    ("element", "body", "pays"),
    [
        ("float", f"{ROW} o[at] = log(a[at]);", True),
        ("float", f"{ROW} o[at] = exp(a[at]);", False),
        ("float", f"{ROW} o[at] = a[at] * log((float)mode);", False),
        ("float4", "T v = a[i]; v.x = log(v.y); v.y = log(v.z); o[i] = v;", True),
        ("float4", "T v = a[i]; if (v.w > 99) v.x = log(v.y); o[i] = v;", False),
        ("float4", "T v = a[i]; float s = v.x * .2f + v.y * .7f + v.z * .1f; if (s < 5) v.w *= 1 - exp(-s); o[i] = v;", False),
        ("float4", "T v = a[i]; v.x *= log((float)mode); o[i] = v;", False),
        ("int", f"T p = 0, q = 0; {ROW} if (a[at] == 1) p++; else if (a[at] == 2) q++; o[i] = p * q;", True),
        ("int", f"T p = 0; {ROW} if (mode == 1) p += a[at]; else if (mode == 2) p ^= a[at]; o[i] = p;", False),
    ],
)  # fmt: skip
def test_the_original_is_priced_as_its_compiler_leaves_it(element, body, pays):
    assert transformed(element, body).remarks[0].applied == pays


def test_a_gain_after_a_loop_does_not_hide_a_loss_in_it():
    body = """int first = max(i - w, 0), last = min(i + w, h - 1), sum = 0;
        for (int k = first; k <= last; k++) sum += a[k];
        o[i] = convert_short_sat(sum / (last - first + 1));"""
    assert not transformed("short", body).remarks[0].applied


@pytest.mark.parametrize(
    ("body", "is_on_doubles"),
    [
        ("o[i] = digit(a[i], w);", True),
        ("o[i] = a[i]; o[i] /= b[i];", True),
        ("if (b[i] != 0) o[i] = a[i] / b[i];", True),
        ("o[i] = b[i] ? a[i] % b[i] : 0;", True),
        ("o[i] = digit(a[i], 2);", False),
        ("int channels = 4; o[i] = a[i] / channels;", False),
        ("o[i] = a[i] % (1u << mode);", False),
    ],
)
def test_a_division_that_the_compiler_can_avoid_stays_one_of_integers(body, is_on_doubles):
    assert ("double8" in transformed("int", body, "widen:width=8").source) == is_on_doubles

"""Kernels for the forms that only a CPU's vectors have. As a script, it runs them on Oclgrind."""

import sys

import numpy as np
from harness import Pair, oclgrind_queue

HEAD = """
typedef struct { float x, y; } point;
typedef struct { float mass; int kind; float age; } body;
int mirrored(int i, int n) { if (i < 0) return -i; return i < n ? i : 2 * n - 2 - i; }
__kernel void k(__global const float *restrict a, __global float *o, __global const int *restrict steps, int n, int m)
{ int i = get_global_id(0);
"""
A = "(__global const %s *)a"
# Each with a word that its output must have. `n` work-items have `m` floats each, and no more.
CASES = {
    "clamped": ("_at(", "o[i] = a[clamp(i - 3, 0, n * m - 1)] + a[min(i + n * m - n + 2, n * m - 1)];"),
    "wrapped": ("_at(", "o[i] = a[(i + 5) % n] - a[mirrored(i - 2, n)] + a[(uint)(i + n - 1) % n];"),
    "clamped if": ("_at_if(", "if (steps[i] < 3) o[i] = a[max(i - 1, 0)];"),
    "gather if": ("_each_if(", "int at = steps[i] > 0 ? i * 7 % n : INT_MAX - i; if (steps[i] > 0) o[i] = a[at];"),
    "gather if, long": ("_each_if(", "long at = steps[i] ? -(i * 7 % n) : 1L << 40; __global const float *end = a + n; if (steps[i]) o[i] = end[at];"),
    "gather if, bytes": ("_each_if(", f"uint at = steps[i] ? i * 7 % n : ~0u; if (steps[i]) o[i] = ({A % 'uchar'})[at];"),
    "bytes": ("load_float", "o[i] = *(__global const float *)((__global const uchar *)a + mad24(i, 4, 8));"),
    "members": ("every_2", f"point p = ({A % 'point'})[i]; o[i] = p.x - p.y;"),
    "mixed members": ("every_3", f"__global const body *b = {A % 'body'} + i; o[i] = b->age * b->mass;"),
    "members if": ("every_4_if", f"if (steps[i] != 1) o[i] = ({A % 'float4'})[i].w;"),
    "vload3": ("every_3", "float3 v = vload3(i, a); o[i] = v.x - v.y * v.z;"),
    "vstore3": ("interleave_3", "vstore3((float3)(a[i], 1, i) * 2, i, o);"),
    "swap in place": ("store_float", "__global float2 *p = (__global float2 *)o; p[i] = p[i].yx + a[i];"),
    "own row": ("_rows(", "float s = 0; for (int j = 0; j < m; j++) s = s * 0.5f + a[i * m + j]; o[i] = s;"),
    "row, both ways": ("store_float", "float s = 0; for (uint j = 1; j < m; j++) { s += a[i * m + j]; o[i * m + j] = s; }"),
    "row in place": ("lane", "for (int j = 1; j < m; j++) o[i * m + j] += o[i * m + j - 1];"),
    "row, overwritten": ("lane", "for (int j = 0; j < m - 1; j++) { o[i * m + j + 1] = j; o[i * m + j] += 1; }"),
    "row with a branch": ("_rows(", "int j; float s = 0; for (j = 0; j < m; ++j) if (a[i * m + j] > s) s += 1; o[i] = s + j;"),
    "uneven": ("bits_of", "float s = a[i]; int j; for (j = 0; j < steps[i]; j++) { if (j == 7) continue; s = s * 0.5f + j; } o[i] = s + j;"),
    "uneven, stepping": ("bits_of", "int at = i; for (int j = 0; j < steps[i]; j++) { o[at] += j; at += n; }"),
    "rare": ("bits_of", "float t[3] = {1, 2, a[i]}, s = 1; if (steps[i] > 20) for (int j = 0; j < m; j++) { t[j % 3] += s; s += t[1]; } o[i] = s + t[2];"),
    "guard": ("bits_of", "if (steps[i] < 20) { o[i] = 1; return; } int u = 0; for (int j = 0; j < m; j++) { if (a[i * m + j] > 0.97f) return; u += j; } o[i] = u;"),
    "guard in a block": ("any", "int u = 0; { if (steps[i] < 20) return; for (int j = 0; j < m; j++) u += j; } o[i] = u;"),
    "guard of a trip": ("bits_of", "float s = 0; for (int j = 0; j < m; j++) { if (a[i * m + j] < 0.9f) continue; for (int u = 0; u < j; u++) s += u; } o[i] = s;"),
    "breaks": ("bits_of", "int j, bad = 0; for (j = 0; j < m; j++) if (a[i * m + j] > 0.8f && ++bad > 1) break; o[i] = j + bad;"),
    "returns": ("bits_of", "for (int j = 0; j < m; j++) if (a[i * m + j] > 0.9f) { o[i] = j; return; } o[i] = -1;"),
    "counts down": ("any", "int left = m; while (left--) if (a[i * m + left] > 0.9f) break; o[i] = left;"),
    "shared array": ("store_float", "if (steps[i] > 20) { int t[2]; for (int j = 0; j < 2; j++) t[j] = j + m; o[i] = t[n & 1]; }"),
    "narrowed id": ("interleave_3", "int at = 3 * get_global_id(0); float r = a[at], b = a[at + 2]; o[at] = b; o[at + 1] = 1; o[at + 2] = r;"),
    "unsigned, reversed": ("_reversed", "o[i] = a[n * m - 1u - i] + a[4u * i + 3];"),
    "unsigned stride if": ("_each_if(", "if (i >= 5 && steps[i] < 3) o[i] = a[2u * i - 10];"),
    "unsigned shorts": ("convert_ushort", f"__global const uchar *b = {A % 'uchar'}; o[i] = (b[i] * b[i + 1] + 127) / 255 + 1.0f * ((b[i] | 0x8000) >> 3 ^ b[i + 2]);"),
    "both signs": ("convert_int", f"__global const uchar *b = {A % 'uchar'}; o[i] = (b[i] * b[i + 1] - b[i + 2] * 3) & 0xfff0;"),
    "absolute": ("abs_diff_int", "int v = i % 3 ? as_int(a[i]) << i : INT_MIN; o[i] = (abs(v) ^ abs_diff(v, m - i) ^ abs((char)v) ^ abs_diff((short)v, (short)-m)) % 65521;"),
    "hash": ("uint", "long h = mad24(i + 524650, 4093, m); o[i] = h >> 8;"),
    "rare else": ("bits_of", "bool is = false; if (steps[i] < 20) o[i] = 1; else { int j = 0; do is = !is; while (++j < m); } o[i] += is;"),
}  # fmt: skip


def check(queue, name, width):
    word, body = CASES[name]
    pair = Pair(queue, f"{HEAD}{body}\n}}", [f"widen:width={width}"], target="cpu")
    assert word in pair.result.source or (word, width) == ("bits_of", 16)
    for n, m, share in (67, 37, 0.06), (32, 40, 0.6), (40, 4, 0):
        rng = np.random.default_rng(n)
        steps = np.where(rng.random(n) < share, m, rng.integers(0, 2, n) * (share > 0)).astype("i4")
        arrays = [rng.random(n * m, "f4") for _ in "ao"]
        pair.check("k", (n,), [*arrays, steps, np.int32(n), np.int32(m)])


if __name__ == "__main__":
    for each in sys.argv[1:]:
        check(oclgrind_queue(), each, 8)
    print("checked")

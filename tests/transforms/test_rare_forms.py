"""Valid code that the random kernels seldom or never hold, with the passes that it could mislead."""

from typing import NamedTuple

import numpy as np
import pytest
from harness import Pair, launch

import cltrans
from cltrans.toolkit import declared

SOURCE = """{helpers}
kernel void k(global int *out, global int *a, global int *b, int n, int zero)
{{
    int x = get_global_id(0), y = get_global_id(1), i = y * 37 + x, s = 0;
    {body}
}}"""
PRODUCT = "for (int t = 0; t < n; t++) s += a[y * n + t] * b[t * 37 + x];"
SUM = "for (int t = 0; t < n; t++) out[i] += b[t];"
ROOT = "int root(int v) { for (int q = 0;; q++) if (q * q >= v) return q; }"
HOLDER = "typedef struct { int *p; } Holder; Holder hold(int *p) { Holder h = {p}; return h; }"
NEXT = "int next(int *s) { *s = *s * 5 + 1 & 255; return *s; }"
SCRATCH = "for (int j = 0; j < 40; j++) t[j] = a[i + j]; out[i] = t[a[i] & 31];"
POOL = "pool:min_bytes=0,placement=global"
TILE, PROMOTE, WIDEN = "tile:force=true", "promote:force=true", "widen:width=8"


class Form(NamedTuple):
    spec: str
    body: str
    helpers: str = ""
    declines: str = ""  # words from the remark, if the pass must leave it alone
    target: str | None = None


FORMS = {
    "an address that is assigned to a member": Form(
        TILE, f"Holder h; h.p = &s; Holder copy = h; {PRODUCT} out[i] = *copy.p;", HOLDER
    ),
    "an address that a helper wraps": Form(
        TILE, f"Holder h; h = hold(&s); Holder copy = h; {PRODUCT} out[i] = *copy.p;", HOLDER
    ),
    "an address that is assigned to an integer": Form(
        TILE, f"size_t u; u = (size_t)&s; size_t v = u; {PRODUCT} out[i] = *(int *)v;"
    ),
    "a pragma that names a variable": Form(
        TILE,
        f"const int U = 2; {PRODUCT}\n#pragma unroll U\nfor (int j = 0; j < 4; j++) s += j * s;"
        "out[i] = s;",
    ),
    "a helper's pragma that names a variable": Form(
        PROMOTE,
        "add(out + i, b, n);",
        "void add(global int *p, global int *b, int n) { const int s = 2;\n#pragma unroll s\n"
        "for (int t = 0; t < n; t++) *p += b[t]; }",
    ),
    "a label that names a variable": Form(
        TILE,
        f"const int B = sizeof s; {PRODUCT} switch (x) {{ case B: s = 1; }} out[i] = s;",
        declines="'B' could not be kept",
    ),
    "a helper that returns from an endless loop": Form(
        TILE, f"int r = root(x); {PRODUCT} out[i] = s + r;", ROOT
    ),
    "a helper whose later return decides an earlier one": Form(
        TILE,
        f"int r = f(x); {PRODUCT} out[i] = s + r;",
        "int f(int v) { for (int q = 0;; q++) { if (q == 9) return 1; if (q == v) return 2; } }",
    ),
    "a helper whose inner break decides its return": Form(
        TILE,
        f"int r = f(x); {PRODUCT} out[i] = s + r;",
        "int f(int v) { for (int k = 0; k < 8; k++) for (int j = 0; j < 8; j++)"
        "{ if (k + j >= 7) return k; if (j == v) break; } return -1; }",
    ),
    "a subscript from such a helper": Form(
        PROMOTE,
        "for (int t = 1; t < n; t++) { int j = i * 64 + t + root(t); a[j] = a[j - 1] + b[t]; }",
        ROOT,
        declines="keep nothing in memory",
    ),
    "nested loops on one counter": Form(
        TILE,
        f"int k; for (k = 0; k < 1; k++) for (k = 0; k < 3; k++) s++; {PRODUCT}"
        "out[i] = s + k + k * k;",
    ),
    "a literal that outlives its statement": Form(
        TILE,
        f"int *p; p = (private int[]){{x, y}}; {PRODUCT} out[i] = s + p[0] * 100 + p[1];",
        declines="this temporary",
    ),
    "a union that is written through an array": Form(
        PROMOTE,
        "union { int w; int h[1]; } u; u.w = 2 * i; int p = u.w; u.h[0] = 2 * i + 1; int q = u.w;"
        "for (int t = 0; t < n; t++) { a[p] += b[t]; a[q] += 1; }",
        target="nvidia",
    ),
    "a struct that is written through an array, and copied": Form(
        TILE,
        f"Row u = {{{{0}}}}; u.v[0] = x; Row copy = u; {PRODUCT} out[i] = s + copy.v[0];",
        "typedef struct { int v[1]; } Row;",
    ),
    "a pointer that is aimed anew before a break": Form(
        PROMOTE,
        "global int *p = a; for (int t = 0; t < n; t++) { if (t == zero) { p = b; break; } p++; }"
        "for (int t = 0; t < n; t++) { p[i] += 1; out[i] += b[i]; }",
        declines="may be to the same element",
    ),
    "a pointer that moves to another buffer on each trip": Form(
        PROMOTE,
        "global char *from = (global char *)a, *to = (global char *)b, *p = from + i;"
        "for (int r = 0; r < n; r++) {"
        "for (int t = 0; t < n; t++) { *p += 1; out[i] += ((global char *)b)[i]; }"
        "p = to + (p - from); global char *old = from; from = to; to = old; }",
        declines="may be to the same element",
    ),
    "a pointer that moves between untraced buffers": Form(
        PROMOTE,
        "global char *both[2] = {(global char *)a, (global char *)b}, *p = (global char *)a + i;"
        "global char *from = both[zero], *to = both[zero + 1]; for (int r = 0;; r++) {"
        "for (int t = 0; t < n; t++) { *p += 1; out[i] += ((global char *)b)[i]; }"
        "if (r) break; p = to + (p - from); }",
        declines="may be to the same element",
    ),
    "a bool that fills a vector with -1": Form(
        PROMOTE,
        "bool f = !zero; int2 v = f;"
        "for (int t = 0; t < n; t++) { a[i * 8 + 4 + v.x] += b[t]; a[i * 8 + 3] *= 3; }",
        target="nvidia",
    ),
    "a label inside a loop that declares an array": Form(
        POOL, f"switch (zero) {{ case 1: for (int t[40];;) {{ case 0: {SCRATCH} break; }} }}"
    ),
    "null pointers with casts": Form(
        POOL,
        f"int t[40]; {SCRATCH} int *p = i & 1 ? t : 0;"
        "b[i] = (p != (int *)(void *)0) + 2 * (p == (const void *)0);",
    ),
    "a pointer with less alignment than a pooled type": Form(
        POOL,
        "int t[44]; int4 z[8]; for (int j = 0; j < 8; j++) z[j] = j; b[i] = z[a[i] & 7].x;"
        f"{SCRATCH} *(Loose *)(t + 5 + zero) = (int4)i; out[i] += t[a[i] & 7];",
        "typedef int4 __attribute__((aligned(4))) Loose;",
    ),
    "a jump past an array of the kernel's own struct": Form(
        POOL,
        "struct S { int v; }; struct S t[40]; if (zero) goto end;"
        "for (int j = 0; j < 40; j++) t[j].v = j; out[i] = t[a[i] & 31].v; end:;",
        declines="define it at file scope",
    ),
    "two elements that differ only under a test": Form(
        PROMOTE,
        "int j = i + zero; for (int t = 0; t < 4; t++) a[i] += b[t];"
        "if (j > i) a[j] += 1; if (j > i) a[i] += 2; for (int t = 0; t < 4; t++) a[j] += b[t];",
    ),
    "a vector's subscript that writes": Form(
        PROMOTE, f"{SUM} s = i; ((global int4 *)a)[i][next(&s) & 3] = 7;", NEXT, "of a vector"
    ),
    "a nested initialiser before a call that writes": Form(
        PROMOTE,
        f"{SUM} int z[2][2] = {{{{s, 2}}, {{next(&s), 3}}}}; a[i] = z[0][0] + z[1][0];",
        NEXT,
    ),
    "a bool beside a vector in a choice": Form(
        WIDEN,
        "bool t = i & 1; int4 v = i & 2 ? t : ((global int4 *)b)[i]; out[i] = v.x;",
        declines="cast it to int",
    ),
    "a helper's struct that the kernel hides with a union": Form(
        PROMOTE,
        f"{SUM} typedef union {{ int x, y; }} R; a[i] = f(b, i);",
        "typedef struct { int x, y; } R;"
        "int f(global int *b, int i) { R r; r.x = i; r.y = 7; return r.x; }",
        "another declaration",
    ),
    "a helper's struct whose inner struct the kernel hides": Form(
        PROMOTE,
        f"{SUM} typedef struct {{ struct {{ short v; }} in; }} R; a[i] = f(b, i);",
        "typedef struct { struct { int v; } in; } R;"
        "int f(global int *b, int i) { return ((global R *)b)[i].in.v; }",
        "another declaration",
    ),
    "a choice between structs with a const member": Form(
        PROMOTE,
        f"{SUM} S p = {{1}}, q = {{b[i]}}; S u = i & 1 ? (s++, p) : q; a[i] = u.x + s;",
        "typedef struct { const int x; } S;",
        "read-only",
    ),
    "a label that rests on a division of constants": Form(
        WIDEN,
        "const int D = 2, K = 8 / D > 2 ? 8 / D : 1; a[i] *= 3;"
        "switch (b[i] & 7) { case K: out[i] = 1; case 1: out[i] += 2; }",
    ),
    "a helper's pragma that names what the kernel hides": Form(
        PROMOTE,
        f"{SUM} int U = b[i]; f(a, i); a[i] += U;",
        "enum { U = 2 }; void f(global int *a, int i) {\n#pragma unroll U\n"
        "for (int t = 0; t < 4; t++) a[i] += t; }",
    ),
    "a very long subscript": Form(
        PROMOTE,
        f"int t = 0; while (t < n) {{ t++; s += b[({'t ^ ' * 40}i) & 255]; }} out[i] = s;",
        declines="too long",
        target="nvidia",
    ),
    **{
        f"a shared variable that lives on past `else {jump}`": Form(
            WIDEN,
            "for (int r = 0; r < 4; r++) { int u = 1;"
            f"if (a[i + r] < 9) {{ u = 5; for (int t = 0; t < n; t++) s += b[i + t]; }} else {jump};"
            "out[i] = s + u; }",
        )
        for jump in ("return", "continue", "break")
    },
    "a store that moves its own address": Form(
        WIDEN, "if (i == 0) vstore2((int2)(5, a[i]), i, out + out[0]); b[i] = a[i] * 3;"
    ),
    "a store that changes a subscript of its value": Form(
        "widen:width=32", "if (i == 0) out[i] = a[out[0]] + i + (1 << 30); b[i] = a[i] / 3;"
    ),
    "a store that changes a subscript in a helper": Form(
        "widen:width=32",
        "if (i == 3) out[0] = far(a, out, i); b[i] = a[i] / 3;",
        "int far(global int *a, global int *at, int i) { return a[at[0]] + i + (1 << 30); }",
    ),
    "a helper that changes a subscript of its argument": Form(
        "widen:width=32",
        "if (i == 3) { int r = put(b, a[b[0]], i); out[i] = r; }",
        "int put(global int *b, int v, int i) { b[0] = v; return v + i; }",
        "may write what its arguments read",
    ),
    "a guard's variable that changes between returns": Form(
        "widen:width=4,rows=2",
        "if (x >= n) return;"
        "if (a[i] > 9) { if (b[i] > 9) { if (a[i] > 30) return; out[i] = 1; } x++; out[i] += x; }",
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_result_stays_the_same(queue, name):
    form = FORMS[name]
    source = SOURCE.format(helpers=form.helpers, body=form.body)
    if form.declines:
        (remark,) = cltrans.transform(source, [form.spec], target=form.target or "cpu").remarks
        assert not remark.applied and form.declines in remark.message
        return
    a, b = np.random.default_rng(1).integers(0, 50, (2, 1 << 14), "i4")
    args = [np.zeros(1 << 14, "i4"), a, b, np.int32(19), np.int32(0)]
    Pair(queue, source, [form.spec], target=form.target).check("k", (37, 5), args)


@pytest.mark.parametrize("later", ["unroll", PROMOTE, WIDEN])
@pytest.mark.parametrize("n", [3, 4])
def test_a_constant_of_one_version_is_none_in_the_others(queue, later, n):
    body = "const int m = n + 2; for (int t = 0; t < m; t++) out[i] += a[i + t] * m;"
    pair = Pair(queue, SOURCE.format(helpers="", body=body), ["constants:n=3", later])
    a = np.arange(999, dtype="i4")
    args = [0 * a, a, a + 1, np.int32(n), np.int32(0)]
    expected, found = (launch(queue, x.k, (37, 5), args) for x in (pair.original, pair.program))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("first", ["unroll", "widen:width=2", PROMOTE])
def test_the_next_pass_can_tell_apart_the_copies_of_a_declaration(first):
    seen = []

    class Probe(cltrans.Transformation):
        name = "probe"

        def apply(self, module, context):
            seen.extend(map(declared, module.functions.values()))
            return module

    body = (
        f"for (int r = 0; r < 2; r++) {{ const int j = r + 1; {PRODUCT} {SUM} out[i] += s * j; }}"
    )
    result = cltrans.transform(SOURCE.format(helpers="", body=body), [first, Probe()], target="gpu")
    assert result.remarks[0].applied
    assert [len(each) for each in seen] == [len(set(each)) for each in seen]


def test_unroll_writes_no_name_that_the_body_hides(queue):
    body = "typedef short T; for (T k = 0; k < 2; k++) { int T = 3; out[i] += k + T; }"
    pair = Pair(queue, SOURCE.format(helpers="", body=body), ["unroll"])
    assert pair.result.remarks[0].applied
    args = [*np.zeros((3, 37), "i4"), np.int32(0), np.int32(0)]
    assert set(launch(queue, pair.program.k, (37,), args)[0]) == {7}


IN_ROWS = """
kernel __attribute__((reqd_work_group_size(32, 1, 1))) void k(global int *a, global int *out)
{
    local int t[1024];
    int x = get_local_id(0);
    for (int j = 0; j < 32; j++) t[x * 32 + j] = a[x * 32 + j];
    barrier(CLK_LOCAL_MEM_FENCE);
    BODY
}"""


@pytest.mark.parametrize(
    "body, is_padded",
    [
        ("uint h = (uint)a[x] << 27 | x; out[x] = t[h * 32 + 3];", True),
        ("out[x] = vload4(x * 0.5f, t).y;", False),
        (
            "t[x * 32] = 0; vstore4((int4)(1, 2, 3, 4), vload2(0, t + x * 32).x, t + x * 32);"
            "out[x] = t[x * 32 + 1];",
            False,
        ),
    ],
)
def test_pad_keeps_what_a_subscript_means(queue, body, is_padded):
    pair = Pair(queue, IN_ROWS.replace("BODY", body), ["pad:banks=32"], target="nvidia")
    assert pair.result.remarks[0].applied == is_padded
    args = [np.arange(1024, dtype="i4"), np.zeros(32, "i4")]
    expected, found = (
        launch(queue, x.k, (32,), args, (32,)) for x in (pair.original, pair.program)
    )
    np.testing.assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize(
    "body",
    [
        "for (int t = 0; t < 4; t++) { barrier(CLK_LOCAL_MEM_FENCE);"
        "if (t == zero + 1) { int *p = (private int[]){0}; p[0] += x; a[i] = p[0]; break; } }",
        "ulong p = (ulong)(private int[]){x}; barrier(CLK_LOCAL_MEM_FENCE); a[i] = *(int *)p;",
    ],
)
def test_work_items_never_share_a_literal_across_a_barrier(body):
    source = SOURCE.format(helpers="", body=SUM + body)
    (remark,) = cltrans.transform(source, [PROMOTE], target="cpu").remarks
    assert not remark.applied and "may outlive a barrier" in remark.message

"""Tidying. Each case is the body that a pass makes, and the text that is printed for it."""

from dataclasses import replace

import pytest
from rewriting import text_of

import cltrans
from cltrans import toolkit as tk
from cltrans.toolkit import tree

HEAD = """#define SIDE 16
__kernel void k(__global int *a, __global float *f, volatile __global int *v, int n, char c, uint u)"""


def tidied(body):
    def change(kernel, context):
        holes = {each.symbol.name: each.symbol for each in kernel.parameters}
        return replace(kernel, body=tree.Block(tuple(tk.statements(body, **holes))))

    return text_of(HEAD + "{}", change).split("uint u)")[1].strip("{ ").removesuffix("}").strip()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("$a[$n - 1 + 8] = $n + 0;", "a[n + 7] = n;"),
        ("*($a + $n + 2 - 2) = 1 * $n + 0 * $n;", "*(a + n) = n;"),
        ("$a[2 * 3] = $u - 1 - 2u;", "a[6] = u - 3;"),
        ("if (1 && $n < 2) *$a = 4 > 3 ? $n : 0;", "if (n < 2) *a = n;"),
        ("if (0) *$a = 1; else { *$a = 2; } if (2 < 1) *$a = 3;", "*a = 2;"),
        ("__local int tile[4]; if (4 & 1) *$a = tile[$n]; *$f = 0;", "*f = 0;"),
        ("__local int tile[4]; $a[tile - tile] = 1;", "a[0L] = 1;"),
        ("int m = $n; *$a = m * m;", "*a = n * n;"),
        (
            "float p = $f[0] * $f[1]; float q = p; *$f = q + q;",
            "float q = f[0] * f[1]; *f = q + q;",
        ),
        # `x` stays a variable: compilers fold a constant's product, and so do not fuse it.
        ("const float w = 0.1f; float x = w; *$f += x * 3.0f;", "float x = 0.1f; *f += x * 3.0f;"),
        ("int x = $a[1], y = x + 1; if ($n) y += 2; *$a = 0;", "*a = 0;"),
        (
            "int s = $a[$n] + 1; s *= $a[$n]; $a[$n] = $a[$n] + s; $a[1] = $a[$n];",
            "int a_0 = a[n]; int s = a_0 + 1; s *= a_0; a[n] = a_0 + s; a[1] = a[n];",
        ),
        ("*$f = $f[$a[0]] * $f[$a[0]];", "float f_0 = f[a[0]]; *f = f_0 * f_0;"),
    ],
)
def test_new_code_is_tidied(body, expected):
    assert tidied(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        "*$f = *$f * 1 + 0;",  # -0.0f, and fusing
        "float p = $f[0] * $f[1]; *$f = p + $f[2];",
        "*$a = abs($c + 0);",  # another overload
        "*$a = $n - 2147483647 - 2;",
        "*$a = $n + 1 + 2L;",
        "*$a = $n + 1 + $a[1] + 2;",  # `n + a[1]` may overflow
        "*$a = 1 && $n;",
        "int x = *$v; *$a = $v[1] + $v[1];",
        "int x = atomic_inc($a);",
        "int m = $n; $n++; *$a = m + $n;",
        "int x = $a[1]; $a[1] = 0; long y = x; *$a = y * y;",
        "*$a = ($n ? $a[$n] : 0) + ($c && $a[$n]);",
        "int x = $a[$n]; $n++; x += $a[$n]; *$a = x;",
        "int x = 1; int *p = &x; int y = *p; x = 2; y += *p; *$a = y;",
        "int x = $a[0]; barrier(CLK_GLOBAL_MEM_FENCE); $a[1] = x + $a[0];",
        "switch ($n) { if (0) { case 1: *$a = 1; } }",
    ],
)
def test_what_could_change_a_result_stays(body):
    assert tidied(body) == body.replace("$", "")


def test_the_users_text_and_macros_stay():
    kept = "int idle = a[2], m = n; a[m + 0] = a[1] * a[1] + 2 * 3; if (0) a[1] = 1;"

    def change(kernel, context):
        is_u = lambda node: isinstance(node, tree.Name) and node.symbol.name == "u"  # noqa: E731
        return tk.rewrite(kernel, lambda node: tk.expression("4") if is_u(node) else node)

    text = text_of(f"{HEAD} {{ {kept} a[u + 1] = u + SIDE; }}", change)
    assert f"{kept} a[5] = 4 + SIDE;" in text


def test_a_comment_is_printed_once_in_a_function():
    source = """__kernel void k(__global int *a)
    {
        for (int i = 0; i < 4; i++) {
            // above
            a[i] += i; // behind
        }
    }"""
    text = cltrans.transform(source, ["unroll:factor=4"]).source
    assert (text.count("+="), text.count("above"), text.count("behind")) == (4, 1, 1)

"""Removing `return`."""

from dataclasses import replace

import pytest
from rewriting import assert_same_results, text_of

from cltrans import toolkit as tk
from cltrans.toolkit import tree


def removed(kernel, context):
    statements = tk.without_returns(kernel.body.statements, context.names)
    return replace(kernel, body=tree.Block(tuple(statements)))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (n < 0 || n > 9) return; *a = 1;", "if (n >= 0 && n <= 9) { *a = 1; }"),
        ("if (*a < 0) return; *a = 1;", "if (!(*a < 0)) { *a = 1; }"),  # it may be a NaN
        ("if (n) { *a = 2; return; } *a = 1;", "if (n) { *a = 2; } else { *a = 1; }"),
    ],
)
def test_guards_become_branches(body, expected):
    assert expected in text_of(f"__kernel void k(__global float *a, int n) {{ {body} }}", removed)


@pytest.mark.parametrize(
    "body",
    [
        "if (i == 3) return; else { int i = 7; a[99] = i; } a[i] = -1;",
        """if (i == 1) goto late;
           for (int n = 0; n < 9; n++) {
               switch (n * i % 7) { case 3: return; case 4: continue; default: break; }
               while (a[i] < 40) if ((a[i] += 9) % 5 == 0) return;
           }
           return;
           late: a[i] = -1;""",
    ],
)
def test_results_stay(queue, body):
    source = f"__kernel void k(__global int *a) {{ int i = get_global_id(0); {body} }}"
    new = text_of(source, removed)
    assert "return;" not in new
    assert_same_results(queue, source, new)

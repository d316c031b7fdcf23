"""New kernels, and copies of helpers."""

import pytest
from rewriting import rewritten, text_of

from cltrans import toolkit as tk
from cltrans.toolkit import symbols, tree, types

SOURCE = """
__kernel __attribute__((reqd_work_group_size(8, (2, 4), 1))) void k(__global int *a);
__kernel __attribute__((vec_type_hint(int), work_group_size_hint(8, 4, 1))) void k(__global int *a)
{
    #pragma OPENCL FP_CONTRACT OFF
    a[0] = 1;
}
"""


def entry_text(**options):
    def change(kernel, context):
        return kernel, tk.new_entry(kernel, "fresh", "The mark.", **options)

    return text_of(SOURCE, change).split("The mark.")[1]


def test_attributes_follow_the_dimensions_and_a_prototypes_count():
    text = entry_text(dimensions=(1, 0, 2)).replace(" ", "")
    assert "reqd_work_group_size((2,4),8,1)" in text
    assert "work_group_size_hint(4,8,1)" in text
    assert "vec_type_hint(int)" in text


def test_attributes_can_be_dropped_or_replaced():
    assert "attribute" not in entry_text(dimensions=None, vec_type_hint=False)
    text = entry_text(group_size=(16, 16))
    assert text.count("work_group_size") == text.count("reqd_work_group_size(16, 16, 1)") == 1


def test_hidden_parameters_come_last_and_the_prologue_after_the_pragmas():
    count = symbols.Variable("count", types.ULONG)
    text = entry_text(hidden=[count], prologue=tk.statements("if (!$n) return;", n=count))
    assert "fresh(__global int *a, ulong count)" in text
    assert "FP_CONTRACT OFF if (!count) return; a[0] = 1;" in text


def test_a_clone_gets_the_variables_that_it_uses_under_names_that_are_free():
    def change(kernel, context):
        n, unused = (each.symbol for each in kernel.parameters[1:])
        helper = tk.rewrite(
            context.definition("f"),
            lambda node: tk.expression("$n", n=n) if isinstance(node, tree.Literal) else node,
        )
        clone = tk.clone_helper(helper, "g", [n, unused])
        new = tk.rewrite(kernel, lambda x: clone.redirect(x) if isinstance(x, tree.Call) else x)
        return clone.function, new

    source = """inline int f(int n) { return n + 1; }
    __kernel void k(__global int *a, int n, int unused) { *a = f(*a); }"""
    text = text_of(source, change)
    assert "} int g(int n, int n2) { return n + n2; }" in text
    assert "*a = g(*a, n);" in text


@pytest.mark.parametrize(
    ("body", "reason"),
    [("__local int t[4];", "called as a helper"), ("static __constant int c = 1;", "not share")],
)
def test_what_a_copy_would_change_is_refused(body, reason):
    result = rewritten(f"__kernel void k(void) {{ {body} }}", lambda k, _: tk.clone_helper(k, "g"))
    assert reason in result.remarks[0].message

"""The normal form, and writing helpers in."""

import pytest
from rewriting import assert_same_results, rewritten, text_of

from cltrans import toolkit as tk
from cltrans.toolkit import tree

HELPERS = """
__constant int bias = 3;
int next(int *state) { return *state = *state * 5 % 17 + bias; }
int find(__global int *a, int wanted)
{
    for (int row = 0; row < 4; row++)
        for (int n = 0; n < 4; n++)
            if (a[512 + 4 * row + n] == wanted) return 4 * row + n;
    return -1;
}
"""
BUSY = """
__kernel void k(__global int *a)
{
    int i = get_global_id(0), seed = i + 1, at = 16 * i, bias = 2;
    __global int *none = 0;
    a[at++] = next(&seed) + bias;
    a[at++] = (none ? *none : 4) + next(&seed) + sizeof(atomic_inc(a));
    while (next(&seed) % 4 && at < 16 * i + 8)
        a[at++] = i > 3 ? next(&seed) : find(a, i);
    switch (next(&seed) % 3) {
    case 0: a[at++] = 1;
    case 1: a[at++] = find(a, seed); break;
    default: goto end;
    }
    a[at] = seed;
end: ;
}
"""


def normal(inline=lambda call, helper: False):
    return lambda k, context: tk.normalised(k, context.analyses.effects, context.names, inline)


@pytest.mark.parametrize("inlined", [(), ("next", "find")])
def test_only_statements_have_effects_and_results_stay(queue, inlined):
    def change(kernel, context):
        new = normal(lambda call, helper: helper.name in inlined)(kernel, context)
        assert not {call.name for call in tk.find(new, tree.Call)} & set(inlined)
        changes = tk.Effect.ASSIGNS | tk.Effect.WRITES
        for node in tk.find(new, tree.Assign):
            parts = node.target, node.value
            assert not any(context.analyses.effects.of(each) & changes for each in parts)
        return new

    result = rewritten(HELPERS + BUSY, change)
    assert [each.applied for each in result.remarks] == [True]
    assert_same_results(queue, HELPERS + BUSY, result.source)


def test_normal_code_is_left_as_it_is():
    source = """__kernel void k(__global int *a, int n) {
        for (int i = 0; i < n && a[i]; i++) if (i > 2) a[i] += n ? a[0] : 1; else if (n) break;
    }"""

    def change(kernel, context):
        assert normal()(kernel, context) is kernel
        return kernel

    assert rewritten(source, change).source == source


def test_the_caller_chooses_the_calls():
    source = HELPERS + "__kernel void k(__global int *a) { int s = 1; *a = find(a, next(&s)); }"
    kernel = text_of(source, normal(lambda call, helper: helper.name == "next")).split("void k")[1]
    assert "s = s * 5 % 17 + bias;" in kernel
    assert "find(a, next_result)" in kernel


def test_a_helper_under_another_pragma_stays_a_call():
    source = """float f(float x) { return x * x + x; }
    #pragma OPENCL FP_CONTRACT OFF
    __kernel void k(__global float *a) { a[0] = f(a[1]); }"""
    assert rewritten(source, normal(lambda *_: True)).source == source


def test_a_first_value_that_names_its_own_variable_is_declined():
    source = HELPERS + "kernel void k(global int *a) { int own = find(a, sizeof own); *a = own; }"
    (remark,) = rewritten(source, normal(lambda call, helper: True)).remarks
    assert not remark.applied and "a statement of its own" in remark.message

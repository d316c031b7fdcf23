"""The hooks, as a pass from outside sees them."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from cltrans.transforms import BankPadding, Unroll, Widen

import cltrans
from cltrans import toolkit as tk
from cltrans.testing import check_pass

SOURCE = """
int leaf(int x) { return x * 2; }
int unused(int x) { return x * 2; }
int middle(int x) { return leaf(x) + 1; }
__kernel void first(__global int *a) { a[get_global_id(0)] += middle(3) + leaf(1); }
__kernel void second(__global int *a) { a[get_global_id(0)] += leaf(4); }
__kernel void third(__global int *a) { a[get_global_id(0)] += 1; }
"""
LAUNCH = {"global_size": (8,), "args": [np.arange(8, dtype=np.int32)]}


@dataclass(frozen=True)
class Hooked(tk.Transformation):
    name = "hooked"
    hook: object = field(repr=False)

    def transform_function(self, function, context):
        return self.hook(function, context)


def doubled_by_adding(function, _):
    def change(node):
        is_it = isinstance(node, tk.tree.Binary) and node.op == "*"
        return tk.expression("$x + $x", x=node.left) if is_it else node

    return tk.rewrite(function, change)


def told(result):
    return [(each.kernel, each.applied, each.message) for each in result.remarks]


@pytest.mark.parametrize("order", ["callee-first", "caller-first"])
def test_each_function_is_visited_once_and_in_order(order):
    seen = []
    kind = type("Ordered", (Hooked,), {"order": order})
    cltrans.transform(SOURCE, [kind(lambda function, _: seen.append(function.name) or function)])
    expected = ["leaf", "middle", "first", "second", "third"]
    assert seen == (expected if order == "callee-first" else expected[::-1])


def test_a_change_to_a_helper_counts_for_the_kernels_that_reach_it(queue):
    result = check_pass([Hooked(doubled_by_adding)], SOURCE, "first", **LAUNCH, queue=queue)
    assert result.source == SOURCE.replace("x * 2", "x + x", 1)
    assert told(result) == [
        ("first", True, "rewritten"),
        ("second", True, "rewritten"),
        ("third", False, "nothing to change"),
    ]


def test_a_caller_sees_its_callee_as_rewritten():
    operators = []

    def hook(function, context):
        if function.name == "middle":
            operators.extend(
                each.op for each in tk.find(context.definition("leaf"), tk.tree.Binary)
            )
        return doubled_by_adding(function, context)

    cltrans.transform(SOURCE, [Hooked(hook)])
    assert operators == ["+"]


def test_a_helper_of_a_kernel_with_other_passes_stays():
    result = cltrans.transform(SOURCE, {"first": [Hooked(doubled_by_adding)]})
    assert result.source == SOURCE
    assert told(result) == [("first", False, "'leaf' also serves a kernel with other passes")]


def test_a_hook_that_declines_leaves_nothing_behind():
    def hook(function, context):
        if not function.is_kernel:
            return function
        entry = tk.copy_of(function, context.names.fresh(f"{function.name}_copy"))
        context.add_variant(function, entry.name, tk.Stage())
        context.remark(function, "copied", applied=True)
        if function.name != "second":
            raise tk.Obstacle("not this one")
        return function, entry

    result = cltrans.transform(SOURCE, [Hooked(hook)])
    assert [plan.variants[0].entry for plan in result.plans.values()] == [
        "first",
        "second_copy",
        "third",
    ]
    assert [message for _, _, message in told(result)] == ["not this one", "copied", "not this one"]


def test_a_hook_that_returns_nothing_is_named():
    with pytest.raises(cltrans.PassError, match="'hooked' returned None"):
        cltrans.transform(SOURCE, [Hooked(lambda *_: None)])


def test_a_helper_must_stand_before_its_caller():
    def hook(function, _):
        if function.name != "third":
            return function
        late = tk.function("int late(void) { return 1; }")
        body = tk.tree.Block((tk.statement("$call;", call=tk.call(late)),))
        return tk.update(function, body=body), late

    with pytest.raises(cltrans.PassError, match="calls 'late' before it is declared"):
        cltrans.transform(SOURCE, [Hooked(hook)])


@pytest.mark.parametrize(
    ("kernel", "change", "complaint"),
    [("first", "$x + 5", "results differ"), ("third", "$x + $x", "no pass applied")],
)
def test_check_pass_fails_where_nothing_is_shown(queue, kernel, change, complaint):
    def hook(function, _):
        def edit(node):
            is_it = isinstance(node, tk.tree.Binary) and node.op == "*"
            return tk.expression(change, x=node.left) if is_it else node

        return tk.rewrite(function, edit)

    with pytest.raises(AssertionError, match=complaint):
        check_pass([Hooked(hook)], SOURCE, kernel, **LAUNCH, queue=queue)


def test_options_take_numpys_integers_and_no_floats():
    assert str(Widen(width=np.int64(4))) == "widen:width=4"
    for make in (lambda: Unroll(factor=4.0), lambda: BankPadding(banks=32.0), lambda: Unroll(None)):
        with pytest.raises(cltrans.UsageError, match=r" is (from|one of) "):
            make()


def test_a_dump_names_each_node_and_its_role():
    lines = tk.dump(tk.expression("1 + 2.0f")).splitlines()
    assert [line.split()[:2] for line in lines[:2]] == [
        ["Binary", "type=float"],
        ["left:", "Convert"],
    ]

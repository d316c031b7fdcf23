"""How the variants of one pass combine with those of the next."""

from dataclasses import dataclass

import numpy as np
import pytest
from harness import Pair, launch

import cltrans
from cltrans import toolkit as tk
from cltrans.toolkit import formula

SOURCE = """
__kernel void k(__global const float *in, __global float *out, int n)
{
    int i = get_global_id(0);
    out[i] = in[i] * n + 1.0f;
}
"""
N, SIZE, APART = formula("argument", 2), formula("global_size", 0), formula("apart", 0, 1)


@dataclass(frozen=True)
class Copy(tk.Transformation):
    """A copy of each kernel for the launches that meet a condition."""

    name = "copy"
    suffix: str
    condition: object
    keep_general: bool | None = None
    local_size: tuple | None = None

    def transform_kernel(self, kernel, context):
        entry = tk.copy_of(kernel, f"{kernel.name}_{self.suffix}")
        stage = tk.Stage((self.condition,), local_size=self.local_size)
        context.add_variant(kernel, entry.name, stage, keep_general=self.keep_general)
        context.remark(kernel, "copied", applied=True)
        return kernel, entry


def n_is(value, suffix=None):
    return Copy(suffix or str(value), formula("==", N, value))


def entries(result):
    """Those of the plan, which must be the kernels of the source."""
    listed = [variant.entry for variant in result.plans["k"].variants]
    assert set(cltrans.transform(result.source).plans) == set(listed)
    return " ".join(listed)


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        ([n_is(64), n_is(128)], "k_64 k_128 k"),
        ([n_is(64), n_is(128), "widen:width=4"], "k_64_x4 k_64 k_128_x4 k_128 k_x4 k"),
        ([n_is(64), n_is(64, "again")], "k_64_again k"),
        ([Copy("a", APART), "widen:width=4"], "k_a_x4 k_a k_x4 k"),
        ([Copy("a", APART), Copy("b", formula("apart", 1, 0))], "k_a_b k"),
        ([Copy("a", APART), Copy("b", formula("==", APART, 0))], "k_a k_b k"),
        ([Copy("a", APART), n_is(3)], "k_a_3 k_a k_3 k"),
        (["widen:width=4", Copy("a", APART)], "k_x4_a k_x4 k"),
        ([n_is(64), "widen:width=4", n_is(128)], "k_64_x4 k_64 k_x4_128 k_x4 k"),
        ([Copy("a", APART, False), "widen:width=4"], "k_a_x4 k_a k"),
        ([Copy("big", formula("<", 9, SIZE)), "widen:width=4"], "k_big_x4 k_big k"),
        ([Copy("big", formula("<", 9, SIZE), True), "widen:width=4"], "k_big_x4 k_big k_x4 k"),
        ([Copy("few", formula("<", N, 10)), n_is(10)], "k_few k_10 k"),
        ([Copy("few", formula("<", N, 10)), n_is(9)], "k_few_9 k_few k"),
        ([n_is(64), Copy("odd", formula("&", N, 1))], "k_64 k_odd k"),
        # The device may refuse the group, and then the launch needs the variant behind.
        ([n_is(64), Copy("g", 1, local_size=(8, 1, 1))], "k_64_g k_64 k_g k"),
    ],
)
def test_every_variant_can_be_reached(passes, expected):
    assert entries(cltrans.transform(SOURCE, passes)) == expected


def test_a_size_after_widening_is_another_size():
    passes = [
        Copy("a", formula("==", SIZE, 64)),
        "widen:width=4",
        Copy("b", formula("==", SIZE, 16)),
    ]
    assert entries(cltrans.transform(SOURCE, passes)) == "k_a_x4_b k_a_x4 k_a k"


def test_a_launch_in_place_is_still_widened(queue):
    pair, x = Pair(queue, SOURCE, [Copy("a", APART), "widen:width=4"]), np.arange(37, dtype="f4")
    for out, entry in ((np.zeros_like(x), "k_a_x4"), (x, "k_x4")):
        args = [x, out, np.int32(3)]
        assert pair.program.k.choose(queue, (37,), None, args).variant.entry == entry
        np.testing.assert_array_equal(launch(queue, pair.program.k, (37,), args)[-1], x * 3 + 1)


def test_siblings_that_fare_alike_share_a_remark():
    result = cltrans.transform(SOURCE, [n_is(64), n_is(128), "widen:width=4", "unroll"])
    assert [each.transformation for each in result.remarks] == ["copy", "copy", "widen", "unroll"]
    assert not any("(in " in each.message for each in result.remarks)


def test_siblings_that_fare_differently_are_named():
    @dataclass(frozen=True)
    class Picky(Copy):
        def transform_kernel(self, kernel, context):
            if not context.is_original(kernel):
                raise tk.Obstacle("not this one")
            return super().transform_kernel(kernel, context)

    result = cltrans.transform(SOURCE, [n_is(1), n_is(2), Picky("a", APART)])
    messages = [each.message for each in result.remarks[2:]]
    assert messages == ["not this one (in k_1, k_2)", "copied (in k)"]


def test_a_pass_that_no_launch_would_reach_says_so():
    result = cltrans.transform(
        SOURCE, [Copy("a", APART, False), Copy("b", formula("==", APART, 0))]
    )
    assert entries(result) == "k_a k"
    last = result.remarks[-1]
    assert (last.applied, last.message) == (False, "no launch would reach the new kernel")


def test_the_helpers_of_an_unreachable_entry_go_with_it():
    @dataclass(frozen=True)
    class WithHelper(Copy):
        def transform_kernel(self, kernel, context):
            helper = tk.function(f"void help_{kernel.name}(void) {{}}")
            _, entry = super().transform_kernel(kernel, context)
            statements = (tk.statement("$call;", call=tk.call(helper)), *entry.body.statements)
            return kernel, helper, tk.update(entry, body=tk.tree.Block(statements))

    source = cltrans.transform(SOURCE, [n_is(1), WithHelper("2", formula("==", N, 2))]).source
    assert ("help_k(" in source, "help_k_1(" in source) == (True, False)


def test_siblings_stop_doubling():
    passes = [Copy(f"b{bit}", formula("&", N, 1 << bit)) for bit in range(6)]
    listed = entries(cltrans.transform(SOURCE, passes)).split()
    assert len(listed) == 8 + 3 * 8
    assert listed[-2:] == ["k_b5", "k"]


def test_pool_replaces_every_variant_of_an_unbuildable_kernel(queue):
    source = SOURCE.replace("out[i] =", "float t[n]; t[i % n] = in[i]; out[i] = t[i % n] +")

    @dataclass(frozen=True)
    class Grouped(tk.Transformation):
        name = "grouped"

        def transform_kernel(self, kernel, context):
            context.add_variant(kernel, kernel.name, tk.Stage((APART,), local_size=(4, 1, 1)))
            return kernel

    kernel = cltrans.Program(queue.context, source, [Grouped(), "pool"]).build().k
    x = np.arange(8, dtype="f4")
    for out in (np.zeros_like(x), x):
        found = launch(queue, kernel, (8,), [x, out, np.int32(3)])[-1]
        np.testing.assert_array_equal(found, x * 4 + 1)

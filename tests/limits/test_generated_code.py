"""Long, deep and branching code, as generators write it, is transformed and stays right."""

from functools import partial
from itertools import permutations

import generated
import numpy as np
import pytest
from generated import GROUP, plain_kernel
from harness import Pair

import cltrans

FULL_SIZE = {
    "sum": partial(generated.long_sum, 5000),
    "varying arms": partial(generated.arms, 1000),
    "uniform arms": partial(generated.arms, 1000, "n"),
    "chain": partial(generated.call_chain, 200),
    "diamonds": partial(generated.diamonds, 40),
}
CHAINS = {
    "loaded arms": partial(generated.arms, subject="x[i]", around=plain_kernel),
    "choices": generated.choices,
    "conditions": generated.conditions,
}
ORDERS = list(permutations(["pool", "pad", "widen:width=4"]))


def check(queue, source, passes, target):
    """Gives the passes that were applied."""
    pair = Pair(queue, source, passes, target=target)
    x = np.random.default_rng(0).integers(0, 2**32, 4 * GROUP, np.uint32)
    for n in (0, 33, 2**32 - 5):
        pair.check("k", x.shape, [x, np.zeros_like(x), np.uint32(n)], local=(GROUP,))
    return {remark.transformation for remark in pair.result.remarks if remark.applied}


@pytest.mark.parametrize("count", [40, pytest.param(260, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", CHAINS)
def test_a_long_chain_stays_right(queue, name, count):
    assert check(queue, CHAINS[name](count), ["widen:width=2"], "nvidia") == {"widen"}


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_past_the_depth_that_compilers_allow_is_widened(name):
    assert cltrans.transform(CHAINS[name](260), "widen:width=2").remarks[0].applied


@pytest.mark.parametrize("subject", ["v", "n"])
def test_arms_may_leave_a_loop_from_any_run(queue, subject):
    ends = ("v += j;", "break;", "{ v ^= 5; continue; }", "{ y[i] = v; return; }", "v *= 3;")
    arms = " else ".join(f"if (({subject} + j) % 71 == {k}) {ends[k % 5]}" for k in range(70))
    source = plain_kernel(f"for (int j = 0; j < 3; j++) {{ {arms} v++; }}")
    assert check(queue, source, ["widen:width=2"], "nvidia") == {"widen"}


@pytest.mark.slow
@pytest.mark.thorough
def test_arrays_go_down_forty_diamonds(queue):
    passes = ["pool:placement=global", "pad", "widen:width=2"]
    assert check(queue, generated.diamonds(40), passes, "nvidia") == {"pool", "pad", "widen"}


def test_a_helper_that_is_called_in_ever_more_ways_is_cloned_only_so_often():
    source = "int f0(int a, int b) { return a + b; }\n" + "".join(
        f"int f{k + 1}(int a, int b) {{ return f{k}(a + b, b) + f{k}(a, b + a); }}\n"
        for k in range(7)
    )
    result = cltrans.transform(source + plain_kernel("v *= f7(i, i) + f7(v, i);"), "widen:width=2")
    assert result.remarks[0].applied
    assert result.source.count("// f0, for") == 64


def test_a_helper_that_needs_too_many_versions_is_named():
    parameters = ", ".join(f"uint *p{k}" for k in range(7))
    calls = "".join(
        f"f({', '.join('large' if bits >> k & 1 else 'small' for k in range(7))});"
        for bits in range(65)
    )
    source = f"void f({parameters}) {{ {''.join(f'*p{k} = 1;' for k in range(7))} }}"
    source += plain_kernel(f"uint small[2], large[99]; {calls} v = large[v & 1];")
    (remark,) = cltrans.transform(source, "pool").remarks
    assert remark.message.startswith("'f' would need over 64 versions")
    assert (remark.applied, remark.location.line) == (False, 1)


def test_output_that_would_nest_too_deeply_is_declined():
    source = plain_kernel("v = " + "(char)(v < 9 ? " * 130 + "v" + " : v * 2)" * 130 + ";")
    (remark,) = cltrans.transform(source, "widen:width=2").remarks
    assert not remark.applied
    assert "deeper than compilers allow" in remark.message


@pytest.mark.slow
@pytest.mark.parametrize("order", ORDERS, ids=" ".join)
@pytest.mark.parametrize("name", FULL_SIZE)
def test_all_passes_in_any_order(queue, name, order):
    assert {"pool", "widen"} <= check(queue, FULL_SIZE[name](), order, "nvidia")


@pytest.mark.slow
@pytest.mark.parametrize("name", FULL_SIZE)
def test_default_choices_on_a_cpu(queue, name):
    assert "pool" in check(queue, FULL_SIZE[name](), ["pool", "pad", "widen"], "cpu")

"""Passes from outside, alone and around a built-in one."""

import subprocess
from dataclasses import dataclass, replace

import numpy as np
import pytest
from cltrans.transforms import Widen
from harness import Pair, launch

import cltrans
from cltrans.rewrite.templates import expression, statement
from cltrans.syntax import tree
from cltrans.syntax.visit import rewrite

SOURCE = """\
// Doubles in place.
__kernel void twice(__global float *a)
{
    int i = get_global_id(0);
    a[i] = a[i] * 2.0f; // here
}

__kernel void other(__global float *a) { a[get_global_id(0)] *= 2.0f; }
"""


@dataclass(frozen=True)
class Rescale(cltrans.Transformation):
    """Changes results on purpose, so that a test can see where it ran."""

    name = "rescale"
    factor: int = 2

    def apply(self, module, context):
        def change(node):
            if isinstance(node, tree.Literal) and node.text == "2.0f":
                return expression(f"$x * {self.factor}", x=node)
            return node

        for kernel in context.kernels:
            context.remark(kernel, f"by {self.factor}", applied=True)
        return rewrite(module, change)


def doing(change):
    @dataclass(frozen=True)
    class Custom(cltrans.Transformation):
        name = "custom"

        def apply(self, module, context):
            return change(module)

    return Custom()


@pytest.mark.parametrize(
    ("passes", "factor"),
    [
        ([Rescale(3), "widen:width=4"], 6),
        ([Widen(width=4), Rescale(3)], 6),
        ([Rescale(3), Widen(4), Rescale(5)], 30),
    ],
)
def test_a_pass_of_ones_own_runs_before_and_after_widen(queue, passes, factor):
    program = Pair(queue, SOURCE, passes).program
    assert program.twice.choose(queue, (11,), None, ())[0].entry == "twice_x4"
    (result,) = launch(queue, program.twice, (11,), [np.arange(11, dtype=np.float32)])
    assert list(result) == [factor * n for n in range(11)]
    assert {remark.kernel for remark in program.result.remarks} == {"twice", "other"}


def test_no_pass_changes_nothing():
    result = cltrans.transform(SOURCE, [])
    assert (result.source, result.diff(), result.remarks) == (SOURCE, "", [])
    assert [variant.entry for variant in result.plans["twice"].variants] == ["twice"]


def test_patterns_choose_kernels_and_the_first_match_wins():
    result = cltrans.transform(SOURCE, {"tw*": [Rescale(3)], "*": "widen:width=2"})
    assert result.source.startswith(SOURCE.replace("* 2.0f;", "* (2.0f * 3);").rstrip())
    assert [(r.transformation, r.kernel) for r in result.remarks] == [
        ("rescale", "twice"),
        ("widen", "other"),
    ]


def test_a_helper_that_another_kernel_shares_is_spared():
    source = "float h(float x) { return x * 2.0f; }\n" + SOURCE.replace("*= 2.0f", "= h(1)")
    assert "return x * 2.0f;" in cltrans.transform(source, {"twice": [Rescale(3)]}).source


def test_a_pattern_that_matches_nothing_gets_a_remark():
    (remark,) = cltrans.transform(SOURCE, {"twise": ["widen"]}).remarks
    assert (remark.kernel, remark.applied) == ("twise", False)


def test_types_are_derived_again_between_passes(queue):
    source = "__kernel void k(__global int *a) { int i = get_global_id(0); a[i] = a[i] / 2 * 4; }"

    def to_float(node):
        return expression("2.0f") if isinstance(node, tree.Literal) and node.value == 2 else node

    passes = [doing(lambda module: rewrite(module, to_float)), "widen:width=4"]
    kernel = Pair(queue, source, passes).program.k
    assert list(launch(queue, kernel, (4,), [np.arange(4, dtype=np.int32)])[0]) == [0, 2, 4, 6]


def _without(kind):
    def drop(node):
        if not isinstance(node, tree.Block):
            return node
        return replace(node, statements=tuple(s for s in node.statements if type(s) is not kind))

    return lambda module: rewrite(module, drop)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda module: None, "returned None"),
        (lambda module: replace(module, items=module.items[1:]), "no kernel called 'twice'"),
        (_without(tree.Declaration), "'i' is not declared"),
    ],
)
def test_a_broken_pass_is_named(change, message):
    with pytest.raises(cltrans.PassError, match=f"(?s)'custom'.*{message}"):
        cltrans.transform(SOURCE, [doing(change)])


def test_a_template_for_one_statement_says_when_it_holds_two():
    with pytest.raises(cltrans.PassError, match="holds 2 statements"):
        statement("barrier(0); barrier(0);")


def test_the_diff_applies(tool, tmp_path):
    for passes in (["widen:width=4"], [Rescale()]):
        path = tmp_path / "k.cl"
        path.write_text(SOURCE.rstrip())
        result = cltrans.transform(path, passes)
        subprocess.run([tool("patch"), "-s", path], input=result.diff(), text=True, check=True)
        assert path.read_text() == result.source


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"passes": ["widden"]}, "did you mean 'widen'"),
        ({"passes": ["widen:wide=4"]}, "did you mean 'width'"),
        ({"passes": ["widen:width=four"]}, "takes int, not 'four'"),
        ({"passes": ["widen:width=3"]}, "one of 2, 4, 8"),
        ({"passes": ["widen:width"]}, "width=VALUE"),
        ({"passes": "widen,unroll"}, "several passes"),
        ({"passes": "widen:8"}, "as in width=8"),
        ({"passes": [Widen]}, "Transformation object"),
        ({"target": "nvida"}, "did you mean 'nvidia'"),
        ({"target": 3}, "a target is a name"),
        ({"options": "-D"}, "needs a value"),
        ({"options": '-I "open'}, "cannot read the build options"),
    ],
)
def test_bad_usage(arguments, message):
    with pytest.raises(cltrans.UsageError, match=message):
        cltrans.transform(SOURCE, **arguments)

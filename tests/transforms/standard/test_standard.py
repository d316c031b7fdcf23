from dataclasses import dataclass

import numpy as np
import pytest
from harness import Pair

import cltrans
from cltrans import toolkit as tk
from cltrans.presets import standard_passes

SOURCE = """kernel void k(global float *x, global float *y, int n) {
    int i = get_global_id(0), own[256];
    if (i >= n) return;
    own[n & 255] = i;
    for (int j = 0; j < 3; j++) y[i] += exp(x[i] * j);
    x[i] = own[n & 255]; }"""


@pytest.mark.parametrize("name", ["cpu", "nvidia"])
def test_it_stands_for_the_standard_passes_of_the_target(name):
    named, listed = (
        cltrans.transform(SOURCE, passes, target=name)
        for passes in (["standard"], standard_passes(cltrans.Target.of(name)))
    )
    assert named.source == listed.source != SOURCE
    assert [*map(str, named.remarks)] == [*map(str, listed.remarks)]


def test_it_runs_between_other_passes():
    remarks = cltrans.transform(SOURCE, ["unroll", "standard", "group"], target="cpu").remarks
    names = list(dict.fromkeys(each.transformation for each in remarks))
    assert (names[:2], names[-2:]) == (["unroll", "reorder"], ["widen", "group"])


@pytest.mark.on_a_cpu
def test_exact_keeps_every_bit(queue):
    x = np.random.default_rng(1).random(1 << 16, np.float32)
    pair = Pair(queue, SOURCE, ["standard:exact=true"])
    pair.check("k", x.shape, [x, np.zeros_like(x), np.int32(x.size)])


def test_a_pass_of_your_own_may_stand_for_it():
    @dataclass(frozen=True)
    class Mine(tk.Transformation):
        name = "mine"
        steps: int = 2

        def stands_for(self, target):
            return ["unroll", "standard"]

    mine, spelled = (cltrans.transform(SOURCE, x) for x in ([Mine()], ["unroll", "standard"]))
    assert mine.source == spelled.source != SOURCE

import numpy as np
import pytest
from harness import Pair

import cltrans

SOURCE = """
__kernel void k(__global float *a, int radius, char step, float gain, ulong mask) {
    int i = get_global_id(0);
    while (radius-- > 0) a[i] = a[i] * gain + step * (int)(mask >> 62) + sizeof(step);
}"""
SPEC = f"constants:radius=3,step=-2,gain=0.1,mask={2**64 - 1}"


def arguments(radius=3, step=-2, gain=0.1):
    numbers = np.int32(radius), np.int8(step), np.float32(gain), np.uint64(2**64 - 1)
    return [np.arange(8, dtype=np.float32), *numbers]


def test_only_launches_with_every_value_take_the_copy(queue):
    pair = Pair(queue, SOURCE, [SPEC])
    pair.check("k", (8,), arguments())
    for other in {"radius": 4}, {"step": 2}, {"gain": np.nextafter(np.float32(0.1), 1)}:
        pair.check("k", (8,), arguments(**other), falls_back=True)


def test_the_two_zeros_are_different_values(queue):
    pair = Pair(queue, SOURCE, ["constants:gain=0"])
    pair.check("k", (8,), arguments(gain=0.0))
    pair.check("k", (8,), arguments(gain=-0.0), falls_back=True)


def test_two_sets_of_values_are_both_widened():
    passes = ["constants:radius=1", "constants:radius=2", "widen:width=4"]
    variants = cltrans.transform(SOURCE, passes).plans["k"].variants
    assert sum(each.entry.endswith("_x4") for each in variants) == 3


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("constants", "name the values"),
        ("constants:raduis=3", "no argument 'raduis'"),
        ("constants:step=200", "no plain number that can be 200"),
        ("constants:radius=1.5", "no plain number that can be 1.5"),
        ("constants:gain=1e60", "no plain number"),
        ("constants:a=0", "no plain number"),
    ],
)
def test_it_says_why_not(spec, reason):
    (remark,) = cltrans.transform(SOURCE, [spec]).remarks
    assert (remark.applied, reason in remark.message) == (False, True), remark


def test_a_value_must_be_a_number():
    with pytest.raises(cltrans.UsageError, match="takes int or float"):
        cltrans.transform(SOURCE, ["constants:radius=three"])

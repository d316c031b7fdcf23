"""A result holds while its kernel means the same, and each shape of launch has its own."""

import pytest

import cltrans
from cltrans.frontend.unit import load
from cltrans.pipeline import read
from cltrans.plan.launch import Launch
from cltrans.plan.shapes import LaunchShape
from cltrans.storage.selection import select
from cltrans.storage.tuning_file import Entry, Key, Tuning

SOURCE = """#define GAIN 3
typedef struct { int x; } cell;
int scaled(int x) { return x * GAIN; }
__kernel void other(__global int *a) { a[0] = 1; }
__kernel void k(__global int *a, int n)
{
    for (int j = 0; j < n; j++)
        a[get_global_id(0)] += scaled(j) * sizeof(cell);
}
"""
TARGET = cltrans.Target.of("cpu")


def applied(text, *winners, options=None):
    key, tuning = Key.of(read(load(SOURCE), None, TARGET), "k", "cpu"), Tuning()
    for spec, shape in winners or [("widen:width=2", LaunchShape())]:
        tuning = tuning.with_entry(Entry("k", key, tuple(spec.split()), shape), TARGET)
    return select(None, tuning, "cpu", TARGET).apply(read(load(text), options, TARGET), TARGET)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("__kernel void k", "// A comment.\n__kernel void k"),
        ("{ return x * GAIN; }", "{\n\treturn x*GAIN ;\n}"),
        ("a[0] = 1", "a[1] = 2"),
        ("#define GAIN 3", "#define UNUSED\n#define THREE 3\n#define GAIN THREE"),
    ],
)
def test_an_edit_that_keeps_the_meaning_keeps_the_result(old, new):
    result = applied(SOURCE.replace(old, new), options="-DUNUSED_TOO")
    assert (result.tuning_warnings, result.plans["k"].variants[0].entry) == ((), "k_x2")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x * GAIN", "x + GAIN"),
        ("GAIN 3", "GAIN 4"),
        ("{ int x; }", "{ short x; }"),
        ("j < n", "j <= n"),
    ],
)
def test_a_stale_kernel_gets_the_standard_passes(old, new):
    result = applied(SOURCE.replace(old, new))
    assert "'k' was tuned for another text" in result.tuning_warnings[0]
    assert {"promote", "widen"} <= {r.transformation for r in result.remarks if r.kernel == "k"}
    assert not any(r.applied for r in result.remarks if r.kernel == "other")


def test_each_launch_takes_the_winner_of_the_likest_one():
    shapes = [
        LaunchShape(4096, (("n", 2),)),
        LaunchShape(4096, (("n", 200),)),
        LaunchShape(1 << 24, (("n", 200),)),
    ]
    plan = applied(SOURCE, *zip(["widen:width=2", "", "widen:width=8"], shapes, strict=True)).plans[
        "k"
    ]
    for items, n, ending in (4096, 3, "x2"), (4096, 90, "k"), (1 << 22, 300, "x8"):
        assert plan.choose(Launch((items,), None, arguments=(0, n)))[0].entry.endswith(ending)

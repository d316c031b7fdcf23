from dataclasses import dataclass

import numpy as np
import pytest
from pyopencl import cltypes

import cltrans
from cltrans.frontend.templates import expression
from cltrans.syntax import tree
from cltrans.syntax.visit import rewrite
from cltrans.tuning.bench.verify import mismatch
from cltrans.tuning.timing import median_interval, time_in_turns

SOURCE = "__kernel void build(__global int *a) { int i = get_global_id(0); a[i] += i > 40; }"


@dataclass(frozen=True)
class OffByTwo(cltrans.Transformation):
    name = "off-by-two"

    def apply(self, module, context):
        def change(node):
            return expression("42") if isinstance(node, tree.Literal) and node.value == 40 else node

        return rewrite(module, change)


def test_a_right_pass_matches_and_the_arrays_stay_as_they_were(queue):
    data = np.arange(64, dtype=np.int32)
    report = cltrans.compare(
        SOURCE, "build", ["widen:width=4"], global_size=(64,), args=[data], queue=queue
    )
    assert report.matches
    assert report.entry == "build_x4"
    assert report.interval[0] <= report.speedup <= report.interval[1]
    assert list(data) == list(range(64))


def test_a_wrong_pass_is_caught(queue):
    data = np.zeros((8, 8), np.int32)
    report = cltrans.compare(
        SOURCE, "build", [OffByTwo()], global_size=(64,), args=[data], queue=queue
    )
    assert not report.matches
    assert "a[5, 1] is 0, not 1; 2 elements differ" in str(report)


def test_a_vector_value_is_passed_by_value(queue):
    source = SOURCE.replace("*a)", "*a, int2 by)").replace("i > 40", "by.y == 2 && i > 40")
    args = [np.zeros(64, np.int32), cltypes.make_int2(1, 2)]
    report = cltrans.compare(
        source, "build", [OffByTwo()], global_size=(64,), args=args, queue=queue
    )
    assert report.mismatches[0].count == 2


def test_what_cannot_be_compared_is_refused(queue):
    for kernel, args, message in [
        ("built", [], "did you mean 'build'"),
        ("build", [], r"takes 1 arguments \(a\), not 0"),
        ("build", [None], "nothing to compare"),
    ]:
        with pytest.raises(cltrans.UsageError, match=message):
            cltrans.compare(SOURCE, kernel, [], global_size=(64,), args=args, queue=queue)


@pytest.mark.parametrize(
    ("expected", "actual", "same"),
    [
        ([1, np.nan, np.inf], [1 + 1e-6, np.nan, np.inf], True),
        ([1, 1, 1e-9], [1, 1, 1e-6], True),
        ([1, 1, 1], [1, 1, 1.001], False),
        ([1e30, 1, 1], [1e30, 1, 2], False),
        ([1, 1, np.nan], [1, 1, 1], False),
        ([1, 1, np.inf], [1, 1, -np.inf], False),
        ([0, 0, 0], [0, 0, 1e-30], False),
    ],
)
def test_float_tolerance(expected, actual, same):
    assert (mismatch("a", np.float32(expected), np.float32(actual)) is None) == same


def test_integers_have_no_tolerance_even_inside_structs():
    expected = np.array([(2**30, 1.0)], [("count", "i4"), ("weight", "f4")])
    assert mismatch("a", expected, np.array([(2**30, 1.000001)], expected.dtype)) is None
    assert mismatch("a", expected, np.array([(2**30 + 1, 1.0)], expected.dtype)).count == 1


def test_the_interval_has_the_order_statistics_of_the_sign_test():
    assert median_interval(list(range(1, 8))) == (1, 7)
    assert median_interval(list(range(1, 21))) == (6, 15)
    assert median_interval(list(range(1, 101))) == (40, 61)


def test_the_speedup_is_the_original_over_the_transformed():
    fast, slow = time_in_turns(lambda: 6.0, [lambda: 2.0, lambda: 12.0], budget=1)
    assert (fast.speedup, fast.interval, slow.speedup) == (3, (3 / 1.01, 3 * 1.01), 0.5)

import json

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from bad_passes import Recount, Sabotage
from pyopencl import cltypes

import cltrans
from cltrans.frontend.unit import load
from cltrans.reports.timing import median_interval
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.tuning.bench.memory import Memory
from cltrans.tuning.bench.process import InProcessWorker
from cltrans.tuning.contender import Contender
from cltrans.tuning.inputs import host_launch
from cltrans.tuning.session import Session
from cltrans.tuning.timing import one_round, time_in_turns
from cltrans.tuning.verify.elements import mismatch

SOURCE = "__kernel void build(__global int *a) { int i = get_global_id(0); a[i] += i > 40; }"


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
        SOURCE, "build", [Recount()], global_size=(64,), args=[data], queue=queue
    )
    assert not report.matches
    assert "a[5, 1] is 0, not 1; 2 elements differ" in str(report)


def test_a_vector_value_is_passed_by_value(queue):
    source = SOURCE.replace("*a)", "*a, int2 by)").replace("i > 40", "by.y == 2 && i > 40")
    args = [np.zeros(64, np.int32), cltypes.make_int2(1, 2)]
    report = cltrans.compare(
        source, "build", [Recount()], global_size=(64,), args=args, queue=queue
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
        ([1, 2, 1e-9], [1, 2, 1e-6], False),
        ([1, 1, 1], [1, 1, 1.001], False),
        ([1e30, 1, 1], [1e30, 1, 2], False),
        ([1, 1, np.nan], [1, 1, 1], False),
        ([1, 1, np.inf], [1, 1, -np.inf], False),
        ([0, 0, 0], [0, 0, 1e-30], False),
        ([0, 1e9, 1e9], [1, 1e9, 1e9], False),
        ([1, 3e38, 1e30], [1e20, 3e38, 1e30], False),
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


def test_the_order_of_the_versions_keeps_changing():
    calls = []
    timers = [lambda n=n: calls.append(n) or n + 1.0 for n in range(3)]
    assert all(one_round(timers, number) == [1, 2, 3] for number in range(6))
    assert len({tuple(calls[at : at + 3]) for at in range(0, 18, 3)}) == 6


def test_noise_is_seldom_called_a_difference_and_a_fifth_is_found():
    random = np.random.default_rng(0)

    def is_different(factor):
        def noisy(scale):
            return lambda: scale * random.lognormal(0, 0.15) * (3 if random.random() < 0.05 else 1)

        low, high = time_in_turns(noisy(1), [noisy(factor)], budget=60)[0].interval
        return not low <= 1 <= high

    assert sum(is_different(1) for _ in range(40)) <= 2
    assert sum(is_different(1.2) for _ in range(40)) == 40


def test_several_pipelines_of_which_some_fail():
    pipelines = [["widen:width=4"], [Sabotage("crash")], [Recount()], []]
    found = cltrans.compare(
        SOURCE, "build", pipelines, global_size=(64,), args=[np.zeros(64, "i4")], budget=0
    )
    assert [report.matches for report in found] == [True, False, False, True]
    assert "crashed" in found[1].failure or "failed" in found[1].failure  # a GPU's driver survives
    assert "sabotage:how=crash  build" in str(found)
    assert json.loads(found.json())["reports"][2]["mismatches"][0]["index"] == [41]


def test_two_sources_and_fast_math():
    old = "__kernel void k(__global float *a, float by) { a[get_global_id(0)] += by; }"
    launch = {"global_size": (8,), "args": [np.ones(8, "f4"), 2], "budget": 0}
    report = cltrans.compare(
        old, "k", other=old.replace("+= by", "-= -by"), fast_math=True, **launch
    )
    assert report.matches
    assert "only the new version is built with -cl-fast-relaxed-math" in str(report)
    report = cltrans.compare(old, "k", other=old.replace("+= by", "+= by + 1e-3f"), **launch)
    assert (report.matches, report.fast_math) == (False, ())
    with pytest.raises(cltrans.UsageError, match="different arguments"):
        cltrans.compare(old, "k", other=old.replace("float by", "double by"), **launch)


def test_images_and_device_memory_are_verified_and_left_as_they_were(queue):
    source = """__kernel void k(__read_only image2d_t from, sampler_t how, __write_only image2d_t to, __global int *a)
    {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, read_imagef(from, how, at) + (at.y == 1 && at.x == 2 ? 40 : 0));
        a[at.y * 4 + at.x] += 1;
    }"""
    pixels, counts = np.ones((2, 4, 4), "f4"), cl.array.zeros(queue, 8, "i4")
    how = cl.Sampler(queue.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    args = [cl.image_from_array(queue.context, pixels, 4), how, pixels * 0, counts.data]
    report = cltrans.compare(
        source, "k", [Recount()], global_size=(4, 2), args=args, queue=queue, budget=0
    )
    assert [str(each) for each in report.mismatches] == [
        "to[1, 2, 0] is 43.0, not 41.0; 4 elements differ"
    ]
    assert not counts.get().any()


def test_an_original_that_disagrees_with_itself_is_reported(queue, monkeypatch):
    source = SourceOnDevices(load(SOURCE), None, queue.context, [queue.device])
    baseline = Contender.of("original", cltrans.transform(SOURCE), "build", None)
    launch = host_launch(queue, baseline.version, ((64,), None, None), [np.zeros(64, "i4")])
    worker = InProcessWorker(queue, launch, None)
    worker.take_as_reference(baseline.version)
    # With its input no longer restored, each run gives another result, as a race might.
    monkeypatch.setattr(Memory, "load", lambda *_: None)
    (doubt,) = Session(worker, source, baseline).doubts.values()
    assert "disagrees with itself from run to run: a[41] is 3, not 2; 23 elements" in doubt


def test_a_sentinel_does_not_widen_the_tolerance():
    expected = np.float32([1, 2, *[np.finfo("f4").max] * 50])
    assert mismatch("a", expected, np.float32([1, 3, *expected[2:]])).index == (1,)


def test_only_a_three_vectors_padding_is_skipped():
    vectors, own = np.zeros(2, cltypes.int3), np.zeros(2, [("x", "i4"), ("padding0", "i4")])
    changed = [each.copy() for each in (vectors, own)]
    for each in changed:
        each["padding0"] = 1
    assert (mismatch("a", vectors, changed[0]), mismatch("a", own, changed[1]).count) == (None, 2)


def test_integers_in_an_array_of_floats_get_no_tolerance(queue):
    launch = {"global_size": (64,), "args": [np.ones(64, np.float32)], "queue": queue, "budget": 0}
    assert cltrans.compare(SOURCE, "build", [Recount()], **launch).mismatches[0].count == 2


def test_writing_past_a_buffers_end_is_caught(queue):
    launch = {"args": [np.zeros(64, np.int32)], "queue": queue, "budget": 0}
    with pytest.raises(cltrans.LaunchError, match="original writes past the end of the buffer 'a'"):
        cltrans.compare(SOURCE, "build", ["widen"], global_size=(65,), **launch)
    other = SOURCE.replace("40;", "40; a[64] = 0;")
    report = cltrans.compare(SOURCE, "build", other=other, global_size=(64,), **launch)
    assert report.failure == "it writes past the end of the buffer 'a'"


def test_a_match_on_doubles_or_nans_comes_with_a_doubt(queue):
    source = "__kernel void k(__global float *a) { a[get_global_id(0)] = NAN; }"
    with pytest.warns(RuntimeWarning, match="float64 is passed as it is"):
        report = cltrans.compare(
            source, "k", global_size=(8,), args=[np.ones(8)], queue=queue, budget=0
        )
    assert "only NaN" in report.notes[0]


def test_a_grid_with_too_few_dimensions_comes_with_a_doubt(queue):
    source = SOURCE.replace("i > 40", "1 + get_global_id(1)")
    launch = {"args": [np.zeros(8, np.int32)], "queue": queue, "budget": 0}
    flat, whole = (
        cltrans.compare(source, "build", global_size=g, **launch) for g in ((8,), (8, 1))
    )
    assert ("ids in 2 dimensions and the grid has 1" in flat.notes[0], whole.notes) == (True, ())

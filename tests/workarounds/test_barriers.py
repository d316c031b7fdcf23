"""On a driver that gets barriers wrong, a launch runs the original or code without any."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from differential import runs
from differential.worker import Worker, devices
from harness import Pair, launch

import cltrans
from cltrans.pipeline import for_any_driver
from cltrans.target.faults import NO_FAULTS, Fault
from cltrans.workarounds.workaround import Workaround

SOURCE = (Path(__file__).parent / "barriers.cl").read_text()
WAIT = "#define WAIT barrier(CLK_LOCAL_MEM_FENCE)\n"
FAULTY = replace(cltrans.Target.of("nvidia"), driver_faults=Fault.BARRIERS)
COPYING = """
__kernel void k(__global int *a, int n)
{
    __local int tile[8];
    int own[LENGTH], i = get_global_id(0);
    event_t done = async_work_group_copy(tile, a + 8 * get_group_id(0), 8, 0);
    wait_group_events(1, &done);
    for (int j = 0; j < 3; j++)
        own[j] = tile[7 - i % 8] + j;
    a[i] = own[n - 1];
}"""


def entries(result, kernel="k"):
    return [variant.entry for variant in result.plans[kernel].variants]


@pytest.mark.parametrize("spec", ["widen:width=4", "pool:min_bytes=0", "unroll:factor=2"])
def test_results_are_those_without_barriers(queue, spec):
    reference = cl.Program(queue.context, "#define WAIT\n" + SOURCE).build()
    program = cltrans.Program(queue.context, WAIT + SOURCE, [spec], target=FAULTY).build()
    changed = [each.kernel for each in program.result.remarks if each.applied]
    assert len(changed) >= (4 if "widen" in spec else 1)
    args = [np.arange(96, dtype=np.int32), np.arange(96, dtype=np.int32) // 8 % 4, np.int32(3)]
    for name in changed:
        kernel = getattr(program, name)
        assert kernel.choose(queue, (96,), (16,), args)[0].entry.endswith("_phased")
        expected = launch(queue, cl.Kernel(reference, name), (96,), args, (16,))[0]
        np.testing.assert_array_equal(launch(queue, kernel, (96,), args, (16,))[0], expected, name)


def test_random_kernels_give_their_known_answers(queue):
    failures = []
    tally = runs.run(
        lambda **given: Worker(devices()[queue.device], **given),
        seed=0,
        kernels=10,
        on_failure=lambda name, _, outcome: failures.append(f"{name}: {outcome}"),
        kind="barriers",
    )
    assert not failures
    assert tally.changed or queue.device.type & cl.device_type.GPU


def test_a_sound_driver_keeps_the_barriers():
    sound = replace(FAULTY, driver_faults=NO_FAULTS)
    assert "_phased" not in cltrans.transform(WAIT + SOURCE, ["widen:width=2"], target=sound).source


def test_a_kernel_changed_in_place_has_its_original_behind_it(queue):
    source = """
    int summed(__local int *s) { int sum = 0; for (int j = 0; j < 4; j++) sum += s[j]; return sum; }
    __kernel void k(__global int *a)
    {
        __local int s[8];
        s[get_local_id(0)] = a[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_global_id(0)] = summed(s);
    }"""
    pair = Pair(queue, source, ["unroll"], target=FAULTY)
    assert entries(pair.result) == ["k_changed_phased", "k"]
    assert all(line in pair.result.source for line in source.splitlines())
    args = [np.arange(32, dtype=np.int32)]
    pair.check("k", (32,), args, local=(8,))
    assert pair.program.k.choose(queue, (32,), None, args)[0].entry == "k"


def test_where_barriers_cannot_be_removed_the_original_runs():
    source = COPYING.replace("LENGTH", "3")
    result = cltrans.transform(source, ["pool:min_bytes=0"], target=FAULTY)
    (remark,) = result.remarks
    assert (result.source, entries(result), remark.applied) == (source, ["k"], False)
    assert "'async_work_group_copy' cannot be done by one work-item" in remark.message


def test_with_no_original_either_it_is_an_error():
    with pytest.raises(cltrans.SourceError, match=r"6:20: error: 'k' has no safe form.*barriers"):
        cltrans.transform(COPYING.replace("LENGTH", "n"), ["pool"], target=FAULTY)


def test_with_no_original_only_the_entries_at_risk_go(queue, monkeypatch):
    stumbles = Workaround(Fault.BARRIERS, "stumble", lambda found, _: "_x4" in found[-1].name)
    monkeypatch.setattr("cltrans.workarounds.step.WORKAROUNDS", [stumbles])
    source = """kernel void k(global int *out, int n) {
        int i = get_global_id(0), own[n];
        for (int j = 0; j < n; j++) own[j] = i * j;
        out[i] = own[i % 3]; }"""
    passes = ["pool:placement=global", "widen:width=4"]
    program = cltrans.Program(queue.context, source, passes, target=FAULTY).build()
    assert entries(program.result) == ["k_global"]
    assert program.result.remarks[0].applied and "stumble" in program.result.remarks[-1].message
    (out,) = launch(queue, program.k, (64,), [np.zeros(64, "i4"), np.int32(7)], (16,))
    np.testing.assert_array_equal(out, np.arange(64) * (np.arange(64) % 3))


def test_a_header_keeps_such_a_kernel_from_the_faulty_driver_alone():
    result = cltrans.transform(COPYING.replace("LENGTH", "n"), ["pool"], target="nvidia")
    _, work = for_any_driver(result)
    on_pocl = {entry: {"Portable Computing Language"} for entry in entries(result)}
    assert result.remarks[0].applied and work.unfit_for == on_pocl


def test_with_no_original_a_required_size_still_holds(queue):
    source = """__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(__global int *a, int n)
    { int own[n]; own[n - 1] = get_local_id(0); barrier(1); a[get_global_id(0)] = own[n - 1]; }"""
    program = cltrans.Program(queue.context, source, ["pool"], target=FAULTY).build()
    args = [np.zeros(16, np.int32), np.int32(2)]
    assert list(launch(queue, program.k, (16,), args, (8,))[0]) == [*range(8)] * 2
    with pytest.raises((cltrans.LaunchError, cl.Error)):
        launch(queue, program.k, (16,), args, (4,))


@pytest.mark.parametrize(
    "declared", ["struct Place { __global int *at; }; struct Place", "typedef __global int *P; P"]
)
def test_a_type_that_a_round_defines_cannot_be_kept_across_a_barrier(declared):
    source = f"""__kernel void k(__global int *a) {{
        int i = get_global_id(0), t[20];
        t[i % 20] = a[i];
        {declared} place = {{a + t[0]}};
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = **(__global int **)&place;
    }}"""
    (remark,) = cltrans.transform(source, ["pool:min_bytes=0"], target="cpu").remarks
    assert "no array can keep 'place'" in remark.message

"""A seeded minute of the campaign, and the failures that longer ones found."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pyopencl as cl
import pytest
from hypothesis import HealthCheck, given, settings

import cltrans
from differential import runs
from differential.case import Case
from differential.comparison import UNOPTIMISED, UNSTABLE_ORIGINAL, invalid, target_of
from differential.generator.cases import cases
from differential.worker import Worker, devices

_KERNELS = 40  # shared out among the devices
_REGRESSIONS = sorted((Path(__file__).parent / "regressions").glob("*.json"))
_HYPOTHESIS = settings(
    deadline=None, database=None, derandomize=True, suppress_health_check=list(HealthCheck)
)


def _failures(found):
    return [f"{each.kernel}: {each.fault}\n{each.detail}" for each in found if each.fault]


def test_random_kernels_keep_their_results(queue):
    known, failures = devices(), []
    make_worker, seed = partial(Worker, known[queue.device]), list(known).index(queue.device)

    def note(name, case, outcome):
        if outcome.fault == UNSTABLE_ORIGINAL:
            # The driver miscompiles the source as written, so only unoptimised code can be judged.
            with make_worker() as worker:
                if not _failures(worker.run(replace(case, options=[*case.options, UNOPTIMISED]))):
                    return
        failures.append(
            f"{name} under {case.passes}: {outcome.fault}\n{outcome.detail}\n{case.source}"
        )

    tally = runs.run(make_worker, seed, _KERNELS // len(known), note)
    assert not failures, "\n".join(failures)
    assert tally.changed > tally.kernels / 2, tally


def test_shrunk_failures_stay_fixed(queue):
    assert _REGRESSIONS
    with Worker(devices()[queue.device]) as worker:
        for path in _REGRESSIONS:
            found = worker.run(Case.load(path))
            assert not _failures(found), path.name
            # A GPU may decline one that was found on a CPU.
            if path.name.startswith("widen-any-") or not queue.device.type & cl.device_type.GPU:
                assert all(each.changed_by for each in found), path.name


@settings(_HYPOTHESIS, max_examples=12)
@given(cases())
def test_every_pass_writes_valid_code(case):
    target = target_of(case, "cpu")
    result = cltrans.transform(case.source, case.passes, options=case.options, target=target)
    assert not invalid(result, "kernel0")


@pytest.mark.slow
def test_kernels_that_hypothesis_draws_keep_their_results(queue):
    """Hypothesis draws other examples as the code changes, so a driver's fault could fail CI."""
    with Worker(devices()[queue.device]) as worker:

        @settings(_HYPOTHESIS, max_examples=100)
        @given(cases(**worker.limits))
        def check(case):
            assert not _failures(worker.run(case))

        check()

"""The comparison, the worker, the shrinker and the triage, on failures made for the purpose."""

from dataclasses import replace

import numpy as np
import pytest

from differential.case import Argument, Case, Kernel, Launch
from differential.comparison import Outcome, difference
from differential.generator.cases import numbered
from differential.shrinking import shrunk
from differential.triage import verdict
from differential.worker import Worker, devices


def _case(statement):
    source = f"__kernel void kernel0(__global volatile int *a) {{ {statement} }}"
    kernel = Kernel("kernel0", [Argument("data", "i4", 8)], [Launch([8], None, None, [], 0)])
    return Case(source, [kernel], [], None, None, [])


def test_floats_compare_by_their_bits_but_for_nans():
    assert difference([np.float32([np.nan, 1])], [np.float32([-np.nan, 1])]) is None
    assert difference([np.float32([0.0])], [np.float32([-0.0])])
    assert difference([np.float32([1])], [np.float32([np.nan])])


def test_a_worker_outlives_a_hang_and_a_crash(queue):
    if "Portable" not in queue.device.platform.name:
        pytest.skip("only a CPU driver is sure to recover")
    with Worker(devices()[queue.device]) as worker:
        assert worker.run(_case("a[1L << 50] = 1;"))[0].fault == "crash in the original"
        assert worker.run(_case("a[get_global_id(0)] = 1;"))[0].fault is None
        worker.patience = 0.5
        assert worker.run(_case("for (;;) a[0] = 1;"))[0].fault == "hang in the original"


def test_oclgrind_findings_are_failures(tool):
    tool("oclgrind")
    with Worker("oclgrind") as worker:
        for statement in ("a[get_global_id(0) + 1] = 1;", "a[0] += 1;"):
            assert worker.run(_case(statement))[0].fault == "undefined behaviour in the original"
        assert worker.run(_case("a[get_global_id(0)] = 1;"))[0].fault is None


def test_shrinking_keeps_only_what_the_failure_needs(tmp_path):
    case = numbered(0, 0, 3, with_pass="pad")
    case.save(tmp_path / "failure.json")
    saved = Case.load(tmp_path / "failure.json")
    assert saved == replace(case, source=case.source + "\n")

    def still_fails(each):
        return "kernel1(" in each.source and any(spec.startswith("pad") for spec in each.passes)

    small = shrunk(saved, still_fails)
    assert [(k.name, len(k.launches)) for k in small.kernels] == [("kernel1", 1)]
    assert small.passes == ["pad"]
    assert "sums[i]" not in small.source
    assert "// needed" in small.source


@pytest.mark.parametrize(
    ("driver", "oclgrind", "blamed"),
    [
        ("wrong result", "wrong result", "cltrans's"),
        (None, "undefined behaviour in the output", "cltrans's"),
        ("wrong result", None, "probably the driver's"),
        (None, "wrong result", "probably Oclgrind's"),
        ("wrong result", "undefined behaviour in the original", "the generator's"),
        ("crash in the original", None, "not cltrans's"),
        ("invalid code", None, "cltrans's"),
    ],
)
def test_triage(driver, oclgrind, blamed):
    faults = {"a driver": driver, "Oclgrind": oclgrind}
    found = {name: fault and Outcome("kernel0", [], fault) for name, fault in faults.items()}
    assert verdict(found).startswith(blamed)
